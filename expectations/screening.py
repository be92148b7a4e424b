"""Checks on the bands' accuracy, the risk model and the schools' lists."""

from rt_platform.expectations.rule import (
    A_DEFECT,
    LOCATED,
    Rule,
    between,
    equal,
    never,
    not_null,
    null,
)

ENOUGH_TO_TELL = 100  # children; with fewer, a useful screener's AUC may be this low by chance
NEAR_CHANCE = 0.6

RULES = (
    Rule(
        name="bands_beat_chance",
        assets=("band_accuracy",),
        description="The bands rank children better than chance would.",
        frame="band_accuracy",
        expectations=between("auc", NEAR_CHANCE, None)
        .where("rule", "==", "at_risk")
        .where("n", ">=", ENOUGH_TO_TELL)
        .where("auc_lower", "<", 0.5),
        problem="{term}: the bands may tell nothing about {criterion}.",
        remedy="Check that an id means the same child in the screener's and the outcomes' files.",
        blocking=False,
    ),
    Rule(
        name="risk_falls_as_scores_rise",
        assets=("screener_risk",),
        description="In each term's model, a higher score on M0 or A2 gives a lower risk.",
        frame="terms",
        expectations=between("steepest_slope", None, -1e-9),
        problem="{term}: neither M0 nor A2 is higher among the children who did well.",
        remedy="Check that an id means the same child in the screener's and the outcomes' files.",
    ),
    Rule(
        name="every_term_has_a_model",
        assets=("screener_risk",),
        description="No term's children go without a prediction.",
        frame="terms",
        expectations=between("n_scored", 1, None),
        problem="{term} has no predictions: {lack}.",
        remedy="The other terms are not affected.",
        blocking=False,
    ),
    Rule(
        name="listed_band_is_the_issued_band",
        assets=("school_lists",),
        description="Every screened child is on a list, with the band that they were issued.",
        frame="issued",
        expectations=equal("band", "band_listed"),
        problem="A child who was issued {band} is listed with {band_listed}.",
        remedy=A_DEFECT,
    ),
    Rule(
        name="no_child_is_listed_twice",
        assets=("school_lists",),
        description="No id is on the roster and in the bands but for leading zeros or case.",
        frame="unscreened",
        expectations=null("screened_as"),
        column="student_id",
        problem=f"{LOCATED}: a screened child has this id but for leading zeros or case.",
        remedy=(
            "If they are one child, export the file again with its ids formatted as text. If "
            "they are two, put both on the roster."
        ),
    ),
    Rule(
        name="roster_and_late_children_are_usable",
        assets=("school_lists",),
        description="The lists lack nothing because it is blocked.",
        frame="sources",
        expectations=never("status", ["blocked"]),
        problem="{source} {partition} is blocked, so the lists lack what is new in it.",
        remedy="`rt-platform status` gives the cause. Mend it, run, and send any changed lists.",
        blocking=False,
    ),
    Rule(
        name="every_child_has_a_school",
        assets=("school_lists",),
        description="Every child is on some school's list.",
        frame="school_lists",
        expectations=not_null("school_id"),
        problem="{year_level}: a child has no school, so no school will be sent their band.",
        remedy="Add them to the roster, or give the export a school_id.",
        blocking=False,
    ),
)
