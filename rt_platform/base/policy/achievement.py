"""Achievement scores, live bands and not-reached items."""

from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field, model_validator

from rt_platform.base.policy.section import Name, Section, Share, Term, Text

if TYPE_CHECKING:
    import pandas as pd

LEAST_WRONG_IN_A_STALL = 2  # so many answers, all wrong, are evidence and not a crash


def is_cut_short(
    reached: "pd.Series", least: "pd.Series", scored: "pd.Series", points: "pd.Series"
) -> "pd.Series":
    """A sitting reached fewer items than the `least` of a whole one, and was not a stall."""
    has_stalled = (scored >= LEAST_WRONG_IN_A_STALL) & (points == 0)
    return (reached < least) & ~has_stalled


class PartialCredit(Section):
    """How a continuous score, such as a number line's, counts in M0 and A2."""

    half_from: Share = 0.85
    """A score from this up earns half a point."""
    full_from: Share = 0.95
    """A score from this up earns a whole point."""

    @model_validator(mode="after")
    def _half_comes_before_full(self) -> Self:
        if self.half_from >= self.full_from:
            raise ValueError("half_from must be below full_from")
        return self


class FixedCuts(Section):
    year_level: Name
    """The year level that these cuts are for."""
    probes: list[Text] = Field(min_length=1)
    """The form: exactly the probes that count for a child, without the speed anchors."""
    term: Term | None = None
    """The term; omit it for every term that has no entry of its own."""
    high_risk_max: float = Field(ge=0)
    """The highest raw score that is high_risk."""
    moderate_risk_max: float = Field(ge=0)
    """The highest raw score that is moderate_risk."""
    items: dict[Text, Annotated[list[Text], Field(min_length=1)]] = {}
    """Probe = the item ids that the cuts were set on, which an entry with no term must give."""

    @model_validator(mode="after")
    def _items_are_of_its_probes(self) -> Self:
        if strays := sorted(self.items.keys() - set(self.probes)):
            raise ValueError(f"items names {strays[0]}, which is not among its probes")
        return self

    @model_validator(mode="after")
    def _cuts_are_in_order(self) -> Self:
        if self.high_risk_max > self.moderate_risk_max:
            raise ValueError("high_risk_max must not exceed moderate_risk_max")
        return self


class Sittings(Section):
    """Scores that block a term, in a file, school or class of five children or more."""

    min_right_share: Share = 1 / 3
    """On a probe, under this share of the right answers expected from the others'. Assumed."""
    min_expected_right: float = Field(30, gt=0)
    """That needs this many right answers to be expected. Assumed."""
    min_answers_alike: int = Field(200, ge=1)
    """This many answers with none wrong; or with none right, here or elsewhere. Assumed."""
    min_others_wrong: Share = 0.1
    """None wrong is a fault only where the others get this share wrong. Assumed."""
    max_wrong_key_share: Share = 0.25
    """A probe is reversed if more than this share of its items look wrongly keyed. Assumed."""


class Bands(Section):
    """M0 and the live bands."""

    high_risk_percentile: float = Field(10, gt=0, lt=100)
    """A raw score up to this mid-rank percentile of the year level is high_risk. Assumed."""
    moderate_risk_percentile: float = Field(25, gt=0, lt=100)
    """One up to this percentile is moderate_risk. Assumed."""
    min_students: int = Field(30, ge=1)
    """A smaller year level needs fixed cuts, and a probe sat by fewer is left out. Assumed."""
    final_share: Share = 0.8
    """Until this share of a year level has sat, its bands are provisional. Assumed."""
    min_students_with_earlier: int = Field(15, ge=2)
    """This many children with an earlier percentile are enough for provisional bands. Assumed."""
    stopped_share: Share = 2 / 3
    """A group stopped if its furthest child reached under this share of the median. Assumed."""
    ceiling_accuracy: float = Field(0.9, gt=0.5, le=1)
    """A child who got this share right, of the median items or more, is not at risk. Assumed."""
    floor_accuracy: float = Field(0.1, ge=0, lt=0.5)
    """A child who got under this share right is not low_risk. Assumed."""
    floor_items: int = Field(10, ge=1)
    """That needs this many scorable items. Assumed."""
    cut_short_share: Share = 1 / 3
    """A probe is left out if a child reached under this share of the items expected. Assumed."""
    caution_accuracy: Share = 0.8
    """An at-risk child with this reached accuracy or more gets a caution. Assumed."""
    partial_credit: PartialCredit = PartialCredit()
    sittings: Sittings = Sittings()
    fixed_cuts: list[FixedCuts] = []
    """Raw-score cuts that replace the percentiles for a year level and form."""

    @model_validator(mode="after")
    def _percentiles_are_in_order(self) -> Self:
        if self.high_risk_percentile > self.moderate_risk_percentile:
            raise ValueError("high_risk_percentile must not exceed moderate_risk_percentile")
        return self

    @model_validator(mode="after")
    def _no_form_has_two_cuts(self) -> Self:
        forms = {(cuts.year_level, frozenset(cuts.probes), cuts.term) for cuts in self.fixed_cuts}
        if len(forms) < len(self.fixed_cuts):
            raise ValueError("fixed_cuts has two entries for one year level, form and term")
        return self


class NotReached(Section):
    """The 2PL behind the not-reached scores."""

    slope_mean: float = Field(1, gt=0)
    """The mean of the normal prior on an item's slope. Assumed."""
    slope_sd: float = Field(0.5, gt=0)
    """Its standard deviation. Assumed."""
    intercept_sd: float = Field(3, gt=0)
    """The standard deviation of the normal prior, about 0, on an item's intercept. Assumed."""


class A2Priors(Section):
    """The priors of A2, the reference IRT score."""

    b0_sd: float = Field(1.5, gt=0)
    """The SD of the normal prior, about 0, on the mean item's log odds. Assumed."""
    sigma_b_rate: float = Field(1, gt=0)
    """The rate of the exponential prior on the SD of item difficulty. Assumed."""
    sd_person_rate: float = Field(1, gt=0)
    """The rate of the exponential prior on the SD of θ. Assumed."""
    sd_testlet_scale: float = Field(1, gt=0)
    """The scale of the half-normal prior on each probe's testlet SD. Assumed."""
    step_sd: float = Field(1.5, gt=0)
    """The SD of the normal prior, about 0, on a partial-credit item's step. Assumed."""
    discrimination_sd: float = Field(0.75, ge=0)
    """The prior SD of the log of a partial-credit probe's discrimination. 0 holds it at 1, as in
    the Rasch model. Assumed."""
