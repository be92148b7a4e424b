"""Checks on the raw score, which catch a wrong mask or a lost child."""

from rt_platform.expectations.rule import A_DEFECT, Rule, at_least, equal

RULES = (
    Rule(
        "scores_recount",
        ("score_m0",),
        "Every child who sat the term has a score, which equals a second sum of their responses.",
        "recounted",
        equal("raw_score", "recount"),
        "{year_level}: a child's score is {raw_score:g}, and their responses sum to {recount:g}.",
        A_DEFECT,
    ),
    Rule(
        "score_within_items_reached",
        ("score_m0",),
        "No score is more than the items that could be scored, nor those more than were reached.",
        "score_m0",
        (at_least("n_scorable", "raw_score"), at_least("n_attempted", "n_scorable")),
        "{year_level}: a child scored {raw_score:g} on {n_scorable} of {n_attempted} items.",
        A_DEFECT,
    ),
)
