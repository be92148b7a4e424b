"""Checks on items, reliability and growth. Each is a warning."""

from rt_platform.analysis.screener.item_tables import NEGLIGIBLE, WRONG_KEY
from rt_platform.expectations.rule import Rule, among, between, never

LEAST_RELIABILITY = 0.5  # below it, more of a score is noise than is not

RULES = (
    Rule(
        name="answer_keys_look_right",
        assets=("score_m0",),
        description="No item behaves as if the wrong answer were scored as right.",
        frame="items",
        expectations=never("flag", [WRONG_KEY]),
        problem=(
            "{year_level}, {probe}, item {item_id}: {p_correct:.0%} are marked right, and abler "
            "children do no better, so its answer key may be wrong."
        ),
        remedy=(
            "It does not count towards M0. If its key is wrong, have the term rescored. If not, "
            'add [[responses.accepted]] to policy.toml, with check = "answer_keys_look_right", '
            "the probe and item_id, a reason and approved_by."
        ),
        blocking=False,
    ),
    Rule(
        name="items_are_unbiased",
        assets=("item_analysis",),
        description="No item is clearly harder or easier for a subgroup, at like achievement.",
        frame="item_analysis.dif",
        expectations=among("size", [NEGLIGIBLE]),
        problem="{probe}, item {item_id}: a {size} difference by {grouping} (delta {delta:.1f}).",
        remedy="Have someone read the item. A difference is a reason to look, not proof of bias.",
        blocking=False,
    ),
    Rule(
        name="raw_scores_are_more_signal_than_noise",
        assets=("band_reliability",),
        description=f"M0's reliability is at least {LEAST_RELIABILITY} in every term.",
        frame="band_reliability",
        expectations=between("m0_reliability", LEAST_RELIABILITY, None),
        problem="{term}: M0's reliability is only {m0_reliability:.2f}.",
        remedy="Bands from so noisy a score are near chance. Check item_analysis for faulty items.",
        blocking=False,
    ),
    Rule(
        name="achievement_does_not_fall",
        assets=("growth",),
        description="No term's mean is clearly below that of the term before.",
        frame="growth",
        expectations=between("growth_upper", 0, None),
        problem="{term}: mean achievement is clearly lower than in {previous_term}.",
        remedy="Check that each export is in its own term's folder, and that item ids are kept.",
        blocking=False,
    ),
)
