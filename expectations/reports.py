"""No page names a child."""

from rt_platform.expectations.rule import Rule, true
from rt_platform.reports.tables import HEADINGS

RULES = (
    Rule(
        name="no_student_id_on_the_page",
        assets=tuple(HEADINGS),
        description="The page holds none of the year's student ids.",
        frame="page",
        expectations=true("free_of_ids"),
        problem="The page would show a student's id.",
        remedy=(
            "Look for one in the names of the inbox's files, in the item ids and subgroups, and "
            "in the policy's set-aside reasons and other text. Remove it, and run again."
        ),
    ),
)
