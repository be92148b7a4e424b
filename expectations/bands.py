"""Checks on the live bands."""

from rt_platform.achievement.fixed_cuts import MIN_LISTED_SHARE
from rt_platform.achievement.tables import ACCURATE_BUT_FEW_REACHED, AT_RISK, LOW_RISK
from rt_platform.base.policy.model import Policy
from rt_platform.expectations.rule import A_DEFECT, Expect, Rule, among, between, never, not_null

_BANDED = ("live_bands", "late_bands")


def _accurate_children_are_cautioned(policy: Policy) -> list[Expect]:
    return [
        holds.where("band", "IN", list(AT_RISK)).where(
            "reached_accuracy", ">=", policy.bands.caution_accuracy
        )
        for holds in (not_null("caution"), among("caution", [ACCURATE_BUT_FEW_REACHED]))
    ]


def _few_score_zero(policy: Policy) -> list[Expect]:
    """The mid-rank percentile of 0 is half the share of children who score it."""
    most = policy.bands.moderate_risk_percentile / 2
    return [between("percentile", None, most).where("raw_score", "==", 0)]


RULES = (
    Rule(
        name="accurate_children_at_risk_carry_a_caution",
        assets=_BANDED,
        description="No child with high reached accuracy is banded at risk without a caution.",
        frame="{asset}",
        expectations=_accurate_children_are_cautioned,
        problem="{year_level}, form {form}: an accurate child is at risk with no caution.",
        remedy=A_DEFECT,
    ),
    Rule(
        name="zero_is_at_risk",
        assets=_BANDED,
        description="The lowest possible score is never low_risk.",
        frame="{asset}",
        expectations=never("band", [LOW_RISK]).where("raw_score", "==", 0),
        problem="{year_level}, form {form}: a child who scored 0 is low_risk.",
        remedy=A_DEFECT,
    ),
    Rule(
        name="every_form_has_cuts",
        assets=("live_bands",),
        description="Every form has enough children to be ranked among, or fixed cuts.",
        frame="live_bands.cuts",
        expectations=never("reason", ["too_few_children"]),
        problem="{year_level}, form {form}: too few children for percentiles, so no bands.",
        remedy=(
            "Deliver the rest of the year level, or give the form cuts under "
            "[[bands.fixed_cuts]] in policy.toml."
        ),
        blocking=False,
    ),
    Rule(
        name="every_child_sat_a_common_probe",
        assets=_BANDED,
        description="No child is left without a band because few others sat their items.",
        frame="{asset}",
        expectations=never("reason", ["rare_probes_only"]),
        problem="{year_level}: a child has no band ({left_out}).",
        remedy="Have them sit the year level's usual probes. score_m0.probes shows what they sat.",
        blocking=False,
    ),
    Rule(
        name="few_tie_at_the_floor",
        assets=("live_bands",),
        description="Scores of 0 do not fill the at-risk bands on their own.",
        frame="live_bands.scale",
        expectations=_few_score_zero,
        problem="{year_level}, form {form}: so many score 0 that it cannot tell the weakest apart.",
        remedy="All of them are banded at risk. Check the scoring, or use easier probes.",
        blocking=False,
    ),
    Rule(
        name="fixed_cuts_fit_the_items",
        assets=("live_bands",),
        description="Fixed cuts meet mostly the items that they were set on.",
        frame="fixed_cuts",
        expectations=between("listed_share", MIN_LISTED_SHARE, None),
        problem=(
            "bands.fixed_cuts entry {entry} was not applied: only {listed_share:.0%} of the "
            "responses to {probe} in {year_level} are to its items."
        ),
        remedy="The children are banded as if it were not there. Set cuts for the new items.",
        blocking=False,
    ),
    Rule(
        name="fixed_cuts_name_their_items",
        assets=("live_bands",),
        description="Fixed cuts for every term list the items that they were set on.",
        frame="fixed_cuts",
        expectations=not_null("listed_share").where_blank("term"),
        problem=(
            "bands.fixed_cuts entry {entry} lists no items for {probe}, so it would be applied "
            "even if they had changed."
        ),
        remedy="Give it `items`, from score_m0.items of the term it was set on, or a `term`.",
        blocking=False,
    ),
)
