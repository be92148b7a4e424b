"""The year's PAT records, teacher ratings and roster."""

from rt_platform.outcomes.tables.deliveries import EXCLUSIONS
from rt_platform.reports import cells
from rt_platform.reports.blocks import Blocks, Finding, Table, open_question
from rt_platform.reports.disclosure import is_small
from rt_platform.reports.names import inline
from rt_platform.reports.section import Results, Section, for_each

FILES = {"pat_records": "PAT records", "teacher_ratings": "Teacher ratings", "roster": "Roster"}


def _compose(results: Results) -> Blocks:
    yield (
        "These arrive once a year, and feed the outcome packs. A fault in one of them blocks the "
        "packs, and nothing that comes from the screener."
    )
    accepted = {asset: title for asset, title in FILES.items() if len(results[asset])}
    yield Table(
        "Rows of the outcome files.",
        ["File"],
        ["Kept", "Consent withdrawn", "No result", "Repeated", "Superseded"],
        [[title, *_counts(results, asset)] for asset, title in accepted.items()],
        note="Rows kept are rounded, as the outcome-pack report divides them further.",
    )
    if accepted:
        yield open_question(
            "That the outcome files agree with one another.",
            "That is checked as the packs are built, and reported with them.",
        )
        yield Finding(
            "The outcome files are usable." if len(accepted) > 1 else "One outcome file is usable.",
            f"The {cells.listed(map(inline, accepted.values()))} passed the checks on reading.",
        )


def _counts(results: Results, asset: str) -> list[cells.Cell]:
    """No total is shown, so a small count needs no other hidden beside it."""
    left_out = results[f"{asset}.excluded"]["reason"].value_counts()
    counts = left_out.reindex(EXCLUSIONS, fill_value=0)
    exact = [cells.count(None if is_small(n) else n) for n in counts]
    return [cells.about(len(results[asset])), *exact]


SECTION = Section(
    "Outcome files",
    _compose,
    (*for_each("{}", FILES, "year_level"), *for_each("{}.excluded", FILES, "reason")),
)
