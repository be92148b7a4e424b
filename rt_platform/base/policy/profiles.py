"""The cuts behind audit cohorts and profiles, and the evidence gates."""

import datetime
from typing import Literal, Self

from pydantic import Field, model_validator

from rt_platform.base.policy.section import Section, Share, Text

SpeedModel = Literal["t1c", "j4"]
GatedModel = Literal["t1b", "t1c", "j0", "j1", "j2a", "j2b", "j3", "j4", "profiles"]


class Profiles(Section):
    """Audit cohorts and profiles, for each family within a term and year level."""

    speeds_from: SpeedModel = "t1c"
    """The model whose speeds say who is slow. The profiles share its fit's evidence gates."""
    min_rows: int = Field(3, ge=1)
    """Evidence on a child is sufficient from this many clean rows. Assumed."""
    min_students: int = Field(10, ge=2)
    """A term and family with fewer children gets no speed or trailing cuts. Assumed."""
    high_accuracy: Share = 0.8
    """Reached accuracy is high from this share. Assumed."""
    low_accuracy: Share = 0.5
    """Reached accuracy is low up to this share. Assumed."""
    adverse_probability: Share = 0.85
    """An adverse label needs this probability that true accuracy is not high; with 0, the
    observed accuracy is enough. Assumed."""
    outer_speed_share: float = Field(0.2, gt=0, lt=0.5)
    """Slow and fast are this share at each end of speed. Assumed."""
    trailing_quantile: float = Field(0.8, gt=0, lt=1)
    """A trailing rate is high strictly above this quantile. Assumed."""
    rapid_min_rows: int = Field(2, ge=1)
    """A rapid pattern has at least this many rapid rows. Assumed."""
    rapid_min_share: Share = 0.3
    """A rapid pattern covers at least this share of the child's rows. Assumed."""
    rapid_max_accuracy: Share = 0.5
    """At most this share of a rapid pattern's rows are correct. Assumed."""

    @model_validator(mode="after")
    def _low_is_below_high(self) -> Self:
        if self.low_accuracy >= self.high_accuracy:
            raise ValueError("low_accuracy must be below high_accuracy")
        return self


class SignOff(Section):
    name: Text
    """Who approved the model's cut rules and the teacher action that follows from them."""
    date: datetime.date
    """When, such as 2025-11-30."""


class Evidence(Section):
    """The evidence gates. They promote nothing by themselves."""

    interval: float = Field(0.95, ge=0.5, lt=1)
    """The coverage of the intervals that the gates are judged on. Assumed."""
    min_students: int = Field(30, ge=4)
    """A comparison that rests on fewer children cannot meet a gate. Assumed."""
    at_risk_from: float = Field(0.5, gt=0, lt=1)
    """For min_per_outcome, a child is at risk from this Pack B p_below_p25. Assumed."""
    folds: int = Field(5, ge=2)
    """Cross-validation folds, and so the fewest schools that external validity needs. Assumed."""
    min_per_outcome: int = Field(10, ge=2)
    """It also needs this many children at risk, and this many not. Assumed."""
    max_adverse_ratio: float = Field(1.25, ge=1)
    """Each subgroup's adverse or at-risk rate must be shown to be within this times the rest's.
    Assumed."""
    min_stability: Share = 0.5
    """Speeds must correlate at least this much between terms. Assumed."""
    min_label_kappa: Share = 0.4
    """Each adverse label's own kappa between terms must be at least this. Assumed."""
    sign_off: dict[GatedModel, SignOff] = {}
    """Approvals by model, such as profiles = {name = "Assessment board", date = 2025-11-30}."""
