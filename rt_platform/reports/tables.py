"""The reports, and the table of sections that each stores beside its page."""

from typing import NamedTuple

from rt_platform.base.schema.table import Column, Table

PAGE_FILE = "page.html"
COMPLETE, PARTIAL, BLOCKED, SKIPPED = STATUSES = ("complete", "partial", "blocked", "skipped")
# The receipt's note that counts the sections which lack a blocked input.
BLOCKED_SECTIONS = "sections_with_blocked_inputs"


class Heading(NamedTuple):
    title: str
    purpose: str


HEADINGS = {
    "report_screener": Heading(
        "The screener", "Whether the bands find the children who end the year behind."
    ),
    "report_data_quality": Heading(
        "Data quality", "What was delivered, what was left out and why, and what was refused."
    ),
    "report_response_times": Heading(
        "Response times",
        "What recorded times say about how children work, and whether that is fit to be reported.",
    ),
    "report_outcome_packs": Heading(
        "Outcome packs",
        "The end-of-year benchmark made from PAT scores and teacher ratings, and how good it is.",
    ),
}


def sections_table(asset: str) -> Table:
    return Table(
        asset,
        "a section of the page",
        ("number",),
        (
            Column("number", "integer", "Its place on the page.", minimum=1),
            Column("section", "text", "Its title."),
            Column(
                "status",
                "text",
                "Whether it has all its inputs, some, or none as they are blocked or skipped.",
                allowed=STATUSES,
            ),
            Column("reason", "text", "Why any input is absent.", nullable=True),
        ),
    )
