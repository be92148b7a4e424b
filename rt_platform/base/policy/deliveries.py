"""The columns of each input, and the RT contract's limits."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, PositiveFloat, StringConstraints, field_validator, model_validator

from rt_platform.base.policy.decisions import AcceptableCheck, Acceptance, SetAside
from rt_platform.base.policy.layouts import Layout, ResponseLayout, TimeUnit
from rt_platform.base.policy.names import plain
from rt_platform.base.policy.section import Name, Section, Share, Term, Text

if TYPE_CHECKING:
    import pandas as pd

Rounding = Literal["nearest", "floor", "ceiling", "exact"]
TermOfYear = Annotated[str, StringConstraints(pattern=r"^T\d$")]

_STUDENT_COLUMNS = ("student_id", "school_id", "year_level")
REQUIRED_COLUMNS = {
    "responses": ("student_id", "year_level", "probe", "item_id", "score"),
    "pat": (*_STUDENT_COLUMNS, "scale_score", "tested_on"),
    "ratings": (*_STUDENT_COLUMNS, "rating"),
    "roster": _STUDENT_COLUMNS,
    "withdrawn": ("student_id",),
}
_OPTIONAL_COLUMNS = {
    # Without `rt` a term still has its live bands; only its clean rows are refused.
    "responses": ("rt", "school_id", "position", "is_attempted", "is_practice", "attempt"),
    "pat": ("pat_type", "percentile", "se"),
    "ratings": ("rated_on",),
    "roster": ("class_id", "enrolled_on", "left_on", "region"),
    "withdrawn": (),
}
INPUT_COLUMNS = {kind: (*REQUIRED_COLUMNS[kind], *rest) for kind, rest in _OPTIONAL_COLUMNS.items()}
_DERIVED_COLUMNS = (
    *("family", "rt_sec", "time_fault", "skipped_as", "source_file", "source_row"),
    *("term", "year", "cohort", "use", "n_rows", "source_column"),
)


class LegacyForm(Section):
    probe: Text
    """The probe."""
    year_level: Name
    """The year level that sat the form."""
    term: Term
    """The term in which it was sat."""


class Responses(Layout):
    """The screener's exports and the RT contract."""

    rounding: Rounding = "nearest"
    """How the platform rounds times to whole seconds: nearest, floor, ceiling, or exact."""
    rounding_confirmed: bool = False
    """Whether the platform's vendor has confirmed that convention."""
    rt_unit: TimeUnit = "s"
    """The unit of the time column: s or ms."""
    subgroups: list[Name] = []
    """Columns kept for fairness tables, such as sex, language, class or device."""
    blank_rows: Literal["not_reached", "timed_out"] = "not_reached"
    """What a delivered row with no score means: not_reached or timed_out."""
    practice_markers: list[Text] = ["TRANS_INTRO", "_Prac", "-Prac", "_Tch"]
    """An item id that contains one of these is a practice or instruction screen."""
    max_median_rt_sec: float = Field(300, gt=0)
    """A timed probe or a file with a longer median time blocks the clean rows. Assumed."""
    min_median_rt_sec: float = Field(0.1, ge=0)
    """So does one with a shorter median than this: seconds read as milliseconds. Assumed."""
    max_lost_rt_share: Share = 0.2
    """So does a probe with more of its scorable rows lost to zero or missing times. Assumed."""
    layouts: list[ResponseLayout] = []
    """Layouts of their own for some files. The first that matches a file applies."""
    set_aside: list[SetAside] = []
    """Files, schools, classes, probes or items to go on without; their rows enter the ledger."""
    accepted: list[Acceptance] = []
    """Sittings, items or ids that a check doubts, and that are known to be right."""
    legacy_forms: list[LegacyForm] = [LegacyForm(probe="ASDD", year_level="year1", term="2025-T3")]
    """Forms whose times are left out of the speed models."""

    @property
    def files_set_aside(self) -> dict[str, SetAside]:
        """The entries that take a whole file, which then need not be readable, by its name."""
        return {entry.file: entry for entry in self.set_aside if entry.file and not entry.parts}

    def accepts(self, check: AcceptableCheck, found: "pd.DataFrame", term: str) -> "pd.Series":
        """Which of a check's findings in a term are accepted."""
        accepted = found.assign(accepted=False)["accepted"]
        for entry in self.accepted:
            if entry.check == check:
                accepted |= entry.covers(found, term)
        return accepted

    @field_validator("subgroups")
    @classmethod
    def _subgroups_are_new_columns(cls, subgroups: list[str]) -> list[str]:
        stored = {*INPUT_COLUMNS["responses"], *_DERIVED_COLUMNS} - {"attempt"}
        taken = {plain(name) for name in stored}
        for name in subgroups:
            if plain(name) in taken:
                raise ValueError(
                    f"{name} is already a column; choose another name, and give the export's "
                    "header for it under [responses.columns]"
                )
            taken.add(plain(name))
        return subgroups

    @model_validator(mode="after")
    def _median_limits_are_in_order(self) -> Self:
        if self.min_median_rt_sec >= self.max_median_rt_sec:
            raise ValueError("min_median_rt_sec must be less than max_median_rt_sec")
        return self


class Rapid(Section):
    """The flags on rapid responses."""

    legacy_cut_sec: float = Field(2, gt=0)
    """The legacy flag, rapid_j2a, marks times up to this."""
    residual_cut: float = Field(-1.645, lt=0)
    """J3 flags a log time whose standardised residual under T1c is below this. Assumed."""
    time_bands_sec: list[PositiveFloat] = Field([1, 2, 3, 5, 10, 20, 40], min_length=1)
    """Upper ends of the time bands in which accuracy is shown; they define no flag."""

    @field_validator("time_bands_sec")
    @classmethod
    def _bands_rise(cls, ends: list[float]) -> list[float]:
        if ends != sorted(set(ends)):
            raise ValueError("must be in rising order")
        return ends


class Monitoring(Section):
    """Changes from the term before that raise a warning."""

    planned_probes: dict[Name, dict[TermOfYear, list[Text]]] = {}
    """Where forms change by term, such as foundation.T1 = ["MQ1-10"]; else the last term's."""
    max_exclusion_rise: Share = 0.15
    """Rise in the share of a probe's rows that are repeats, unscored or without a time. Assumed."""
    max_lost_rt_rise: Share = 0.05
    """Rise in the share of a timed probe's scorable rows with zero or missing times. Assumed."""
    max_accuracy_drift: float = Field(1.0, gt=0)
    """Change in an item's log odds of a right answer, beyond its probe's change. Assumed."""
    max_time_drift: float = Field(1.5, gt=1)
    """Factor by which an item's time changes, up or down, beyond its probe's change. Assumed."""
    min_rows: int = Field(30, ge=2)
    """Rows that an item or probe needs in both terms to be compared. Assumed."""
    min_z: float = Field(4, ge=0)
    """Standard errors that a change must also exceed, as hundreds are tested at once. Assumed."""
