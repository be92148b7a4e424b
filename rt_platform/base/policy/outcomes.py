"""The outcome packs and the anchor-truth policy."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from rt_platform.base.policy.section import Name, Section, Share, Text

MISSING_TYPE = "PAT type missing"

Probability = Annotated[float, Field(gt=0, lt=1)]


class PatType(Section):
    included: bool
    """Whether records of this type pass the type gate and enter the packs."""
    aliases: list[Text] = []
    """Other spellings in the exports."""


DEFAULT_PAT_TYPES = {
    "PAT Early Years": PatType(included=True, aliases=["PAT Early Years Maths"]),
    "PAT Maths": PatType(included=True, aliases=["PAT Maths (non-adaptive)"]),
    "PAT Maths Adaptive": PatType(included=False),
}


class PackPriors(Section):
    """Priors of the measurement model. Those on the PAT scale are in norm SDs."""

    mean_sd: float = Field(1, gt=0)
    """SD of a year level's mean attainment about its norm. Assumed."""
    sigma_pat_median: float = Field(0.3, gt=0)
    """Median of the PAT's noise beyond its reported standard error. Assumed."""
    log_sigma_sd: float = Field(0.3, gt=0)
    """SD of the log of that noise, and of the log of the spread of attainment. Assumed."""
    sigma_time_sd: float = Field(0.25, gt=0)
    """Half-normal scale of the noise added by 100 days from the reference date. Assumed."""
    delta_sd: float = Field(0.4, gt=0)
    """SD of a PAT type's offset from the reference type. Assumed."""
    lambda_sd: float = Field(3, gt=0)
    """Half-normal scale of the rating's slope, in logits per norm SD. Assumed."""
    tau_sd: float = Field(5, gt=0)
    """SD of the rating thresholds, in logits. Assumed."""
    alpha_sd: float = Field(2, gt=0)
    """SD of a year level's rating intercept, in logits. Assumed."""


class AnchorTruth(Section):
    """When the provider's percentile may say who is below the 25th percentile."""

    trusted_frames: dict[Text, list[Name]] = {"PAT Maths": ["year1"]}
    """PAT type = the year levels in which its percentiles are trusted; others use the scale cut."""
    max_residual: float = Field(15, gt=0, le=100)
    """A percentile further than this from its frame's curve makes an impossible pair."""
    max_impossible_share: Share = 0.1
    """A trusted frame with a larger share of impossible pairs blocks the benchmark. Assumed."""
    min_impossible_pairs: int = Field(3, ge=1)
    """It takes at least this many impossible pairs to block it. Assumed."""


class Outcomes(Section):
    """The outcome packs."""

    reference_date: str = "12-01"
    """The day, as MM-DD, on which end-of-year attainment is estimated."""
    growth_per_year: float | None = Field(None, ge=0)
    """PAT points that a child gains in a year, by which each score is carried to that day. If
    omitted, the step between adjacent year levels' pat_mean; 0 carries nothing. Assumed."""
    rating_categories: int = Field(5, ge=2, le=20)
    """Teacher ratings run from 1 (lowest) to this."""
    rating_intercept: Literal["by_year_level", "shared"] = "by_year_level"
    """by_year_level if teachers rate against the year level's standard, else shared. Assumed."""
    min_rating_correlation: float = Field(0.2, ge=-1, lt=1)
    """Ratings whose rank correlation with PAT is credibly under this block the packs, as their
    scale is probably reversed; -1 never blocks. Assumed."""
    include_missing_type: bool = True
    """Whether records with no PAT type pass the type gate, as a type of their own."""
    reference_type: Text = "PAT Maths"
    """The PAT type whose offset is zero; in a year without it, the commonest type."""
    max_score_distance_sd: float = Field(8, gt=0)
    """A scale score more norm SDs than this from its norm blocks the PAT records. Assumed."""
    max_record_days: int = Field(366, gt=0)
    """So does a sitting more days than this from the reference date. Assumed."""
    high_risk_percentile: float = Field(10, gt=0, lt=100)
    """Estimated attainment up to this norm percentile is High risk. Assumed."""
    moderate_risk_percentile: float = Field(25, gt=0, lt=100)
    """Estimated attainment up to this norm percentile is Moderate risk. Assumed."""
    inconclusive_se_percentile: float = Field(95, gt=0, le=100)
    """A student whose eta_se is above this percentile of the pack's is inconclusive."""
    inconclusive_days: int = Field(150, gt=0)
    """So is one whose nearest PAT is more days than this from the reference date."""
    se_rule_spares_flags: bool = True
    """Whether a student who reaches operating_threshold is flagged whatever their eta_se.
    Assumed."""
    operating_threshold: Probability = 0.6
    """From this probability of being below the 25th percentile, the decision is high_flag."""
    review_threshold: Probability = 0.5
    """From this one it is review, and an inconclusive student is marked for follow-up."""
    benchmark_thresholds: list[Probability] = [0.5, 0.6, 0.7, 0.8]
    """Candidate thresholds that the benchmark tries, beside the operating one."""
    pat_types: dict[Text, PatType] = DEFAULT_PAT_TYPES
    """The type gate. Any other type blocks. This table replaces the default one whole."""
    priors: PackPriors = PackPriors()
    anchor_truth: AnchorTruth = AnchorTruth()

    @field_validator("reference_date")
    @classmethod
    def _is_a_day_of_every_year(cls, month_day: str) -> str:
        try:
            datetime.strptime(f"2001-{month_day}", "%Y-%m-%d")
        except ValueError:
            raise ValueError('must be a month and day of every year, such as "12-01"') from None
        return month_day

    @model_validator(mode="after")
    def _cuts_are_in_order(self) -> Self:
        if self.review_threshold > self.operating_threshold:
            raise ValueError("review_threshold must not be above operating_threshold")
        if self.high_risk_percentile >= self.moderate_risk_percentile:
            raise ValueError("high_risk_percentile must be below moderate_risk_percentile")
        return self

    @model_validator(mode="after")
    def _types_are_known(self) -> Self:
        # The defaults name PAT Maths, which a user's own table of types need not have.
        named = {
            "reference_type": {self.reference_type},
            "anchor_truth.trusted_frames": set(self.anchor_truth.trusted_frames),
        }
        for key, names in named.items():
            if unknown := names - {*self.pat_types, MISSING_TYPE, "PAT Maths"}:
                raise ValueError(f"{key} names {min(unknown)!r}, which is not in pat_types")
        return self

    @model_validator(mode="after")
    def _spellings_are_unambiguous(self) -> Self:
        owners = {MISSING_TYPE.casefold(): ""}
        for name, pat_type in self.pat_types.items():
            for spelling in (name, *pat_type.aliases):
                if owners.setdefault(spelling.casefold(), name) != name:
                    raise ValueError(f"pat_types: {spelling!r} already names another type")
        return self
