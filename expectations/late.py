"""A late file meets the same rules as one that came in time, and its children must be new."""

from dataclasses import replace

from rt_platform.achievement.late_sittings import CORRECTION, INTERRUPTED
from rt_platform.expectations import contract, sittings
from rt_platform.expectations.rule import LOCATED, Rule, never, null

_AS_IN_TIME = tuple(
    replace(rule, assets=("late_responses",))
    for rule in (*contract.RULES, *sittings.RULES)
    # An entry for the term need not match a late file.
    if "responses" in rule.assets and rule.name != "set_aside_entries_match"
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
    Rule(
        name="no_late_file_is_held",
        assets=("late_files",),
        description="Every file that came after the term was closed has passed its gates.",
        frame="late_files",
        expectations=null("fault"),
        problem="{source_file} is held. {fault}",
        remedy="The other late files are used meanwhile.",
    ),
    Rule(
        name="no_late_corrections",
        assets=("late_responses", "late_bands"),
        description="No late file has other answers for a sitting that was issued.",
        frame="unused",
        expectations=never("why", [CORRECTION]),
        problem="{source_file}, row {source_row}: this sitting of {probe} differs from the one "
        "that was issued, and is not used.",
        remedy="If the child sat again, give it a higher number in a column `attempt`. If it is a "
        "correction, reopen the term.",
        blocking=False,
    ),
    Rule(
        name="late_resits_are_whole",
        assets=("late_bands",),
        description="No resit after closing was stopped or cut short.",
        frame="unused",
        expectations=never("why", [INTERRUPTED]),
        problem="{source_file}, row {source_row}: this resit of {probe} was stopped or cut short.",
        remedy="The child's whole, earlier sitting of that probe still counts.",
        blocking=False,
    ),
)
