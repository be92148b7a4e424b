"""A late file meets the same rules as one that came in time, and its children must be new."""

from dataclasses import replace

from rt_platform.expectations import contract
from rt_platform.expectations.rule import LOCATED, Rule, null

_AS_IN_TIME = tuple(
    replace(rule, assets=("late_responses",))
    for rule in contract.RULES
    if "responses" in rule.assets
)

RULES = (
    *_AS_IN_TIME,
    Rule(
        name="late_children_are_new",
        assets=("late_responses",),
        description="No late child has an issued child's id but for leading zeros or case.",
        frame="newcomers",
        expectations=null("issued_as"),
        column="student_id",
        problem=f"{LOCATED}: an issued child has this id but for leading zeros or case.",
        remedy="A spreadsheet may have rewritten the file. Put the original back, or remove it.",
    ),
)
