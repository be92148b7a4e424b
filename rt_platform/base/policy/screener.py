"""The screener's year levels and probes."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from rt_platform.base.policy.section import Name, Section, Text

Timing = Literal["timed", "untimed", "anchor", "deferred"]


class YearLevel(Section):
    aliases: list[Text] = []
    """Other spellings in the exports."""
    pat_mean: float | None = None
    """The national PAT norm's mean. It has no default, and the packs need it."""
    pat_sd: float | None = Field(None, gt=0)
    """The national PAT norm's standard deviation. No default."""


class Probe(Section):
    family: Name
    """The task family; a family's probes share a speed."""
    timing: Timing
    """timed, untimed, anchor or deferred: only timed probes enter the speed models."""
    items: int | None = Field(None, gt=0)
    """The probe's length. Without it, not-reached items cannot be counted."""
    cap_sec: float | None = Field(None, gt=0)
    """The longest time that the platform records; omit where times are not capped."""
    time_limit_sec: float | None = Field(None, gt=0)
    """The time allowed for the whole probe, whereas cap_sec is for one item; omit if unlimited."""
    scoring: Literal["binary", "continuous"] | None = None
    """binary (0 or 1) or continuous (0 to 1); if omitted, continuous for number_line alone."""
    aliases: list[Text] = []
    """Other spellings in the exports. A year suffix, as in AADD_2025, needs none."""

    @property
    def continuous(self) -> bool:
        return self.scoring == "continuous" if self.scoring else self.family == "number_line"

    @field_validator("family")
    @classmethod
    def _family_is_no_other_trait(cls, family: str) -> str:
        if family in ("theta", "pooled"):
            raise ValueError("theta and pooled name other traits in the fits; choose another name")
        return family

    @model_validator(mode="after")
    def _timed_probes_are_binary(self) -> Self:
        if self.timing == "timed" and self.continuous:
            raise ValueError(
                'a timed probe must be scored 0 or 1: set scoring = "binary" or timing = "untimed"'
            )
        return self


def _timed(family: str) -> Probe:
    return Probe(family=family, timing="timed", items=30, cap_sec=60)


DEFAULT_YEAR_LEVELS = {
    "foundation": YearLevel(aliases=["F", "Prep"]),
    "year1": YearLevel(aliases=["1", "Y1", "Year 1"]),
}

DEFAULT_PROBES = {
    name: probe
    for names, probe in [
        (["MQ1-10", "MQ1-20"], _timed("match_quantity")),
        (["MNA0-20", "MNC0-20", "MNA0-100", "MNC0-100"], _timed("missing_number")),
        (["AADD", "ASDD"], _timed("arithmetic")),
        (["MC0-20", "MC0-100"], Probe(family="magnitude_comparison", timing="deferred", items=60)),
        (["DMT10"], Probe(family="decomposition", timing="deferred")),
        (["BNL0-20", "BNL0-100", "UNL0-20"], Probe(family="number_line", timing="untimed")),
        (["STPM", "STDD"], Probe(family="speed_anchor", timing="anchor")),
    ]
    for name in names
}
