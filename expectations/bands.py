"""Checks on the live bands."""

from rt_platform.achievement.fixed_cuts import MIN_LISTED_SHARE
from rt_platform.achievement.tables import ACCURATE_BUT_FEW_REACHED, AT_RISK, LOW_RISK, SIT_AGAIN
from rt_platform.base.policy.model import Policy
from rt_platform.expectations.rule import (
    A_DEFECT,
    Expect,
    Rule,
    at_least,
    between,
    never,
    not_null,
    over,
)

_BANDED = ("live_bands", "late_bands")


def _at_risk_from(accuracy: float, expectation: Expect) -> Expect:
    return expectation.where("band", "IN", list(AT_RISK)).where("reached_accuracy", ">=", accuracy)


def _accurate_children_are_cautioned(policy: Policy) -> list[Expect]:
    has_many = _at_risk_from(
        policy.bands.caution_accuracy, at_least("n_scorable", "usual_n_scorable")
    )
    return [
        has_many.where_blank("caution"),
        has_many.where_filled("caution").where("caution", "!=", ACCURATE_BUT_FEW_REACHED),
    ]


def _ceiling_and_floor_hold(policy: Policy) -> list[Expect]:
    """A late band that was issued without `usual_n_scorable` stands as it is."""
    bands = policy.bands
    return [
        _at_risk_from(bands.ceiling_accuracy, over("usual_n_scorable", "n_scorable")),
        never("band", [LOW_RISK])
        .where("reached_accuracy", "<", bands.floor_accuracy)
        .where("n_scorable", ">=", bands.floor_items)
        .where_filled("usual_n_scorable"),
    ]


def _few_score_zero(policy: Policy) -> list[Expect]:
    """The mid-rank percentile of 0 is half the share of children who score it."""
    most = policy.bands.moderate_risk_percentile / 2
    return [between("percentile", None, most).where("raw_score", "==", 0)]


RULES = (
    Rule(
        name="accurate_children_at_risk_carry_a_caution",
        assets=_BANDED,
        description="No child who was accurate on few items is banded at risk without a caution.",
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
        name="ceiling_and_floor_hold",
        assets=_BANDED,
        description="Nearly all right is never at risk, and nearly all wrong never low_risk.",
        frame="{asset}",
        expectations=_ceiling_and_floor_hold,
        problem="{year_level}: a child with {raw_score:g} of {n_scorable} right is {band}.",
        remedy=A_DEFECT,
    ),
    Rule(
        name="nobody_must_sit_again",
        assets=("school_lists",),  # which, unlike a closed term's bands, take in a late resit
        description="No child is without a band because all their probes ended early.",
        frame="reasons",
        expectations=never("reason", [SIT_AGAIN]),
        problem="Children in {year_level} who must sit again: {count:,}.",
        remedy="Their schools' lists name them. Deliver the new sitting with a higher `attempt`.",
        blocking=False,
    ),
    Rule(
        name="year_level_has_sat",
        assets=("live_bands",),
        description="Enough of each year level has sat for its bands to be final.",
        frame="year_levels",
        expectations=lambda policy: [between("share_sat", policy.bands.final_share, None)],
        problem="{year_level}: {n_sat:,} of {n_children:,} children have a sitting that counts.",
        remedy="Its bands are provisional, and may change as the others arrive.",
        blocking=False,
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
            "even if they had changed. In this term they are: {items_line}"
        ),
        remedy=(
            "Add those lines to the entry, from the term whose items the cuts were set on. Or give "
            "the entry that `term`."
        ),
    ),
)
