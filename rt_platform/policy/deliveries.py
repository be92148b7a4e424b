"""How delivered files are laid out, and the RT contract's limits."""

from typing import Literal

from pydantic import Field

from rt_platform.policy.section import Name, Section, Share, Term, Text

Rounding = Literal["nearest", "floor", "ceiling", "exact"]


class Layout(Section):
    """How one kind of file is read."""

    encoding: str = "utf-8"
    """The text encoding of .csv and .tsv files."""
    columns: dict[str, Text] = {}
    """Our column name = the export's header, such as student_id = "Identifier"."""
    constants: dict[str, str | int | float | bool] = {}
    """The value of a column that the export lacks, such as year_level = "foundation"."""


class SetAside(Section):
    file: Text
    """The file with its term's folder, such as "2025-T3/school-17.csv"."""
    reason: Text
    """Why the term proceeds without it."""
    approved_by: Text
    """Who decided so."""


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
    rt_unit: Literal["s", "ms"] = "s"
    """The unit of the time column: s or ms."""
    subgroups: list[Name] = []
    """Columns kept for fairness tables, such as sex, language, class or device."""
    blank_rows: Literal["not_reached", "timed_out"] = "not_reached"
    """What a delivered row with no score means: not_reached or timed_out."""
    practice_markers: list[Text] = ["TRANS_INTRO", "_Prac", "-Prac", "_Tch"]
    """An item id that contains one of these is a practice or instruction screen."""
    max_median_rt_sec: float = Field(300, gt=0)
    """A timed probe with a longer median time blocks the clean rows. Assumed."""
    max_lost_rt_share: Share = 0.2
    """So does one with more of its scorable rows lost to zero or missing times. Assumed."""
    set_aside: list[SetAside] = []
    """Files that a term proceeds without; their rows enter the ledger."""
    legacy_forms: list[LegacyForm] = [LegacyForm(probe="ASDD", year_level="year1", term="2025-T3")]
    """Forms whose times are left out of the speed models."""


class Rapid(Section):
    """The flags on rapid responses."""

    legacy_cut_sec: float = Field(2, gt=0)
    """The legacy flag, rapid_j2a, marks times up to this."""


class Monitoring(Section):
    """Changes from the term before that raise a warning."""
