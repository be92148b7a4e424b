"""The year's PAT records, teacher ratings and roster."""

from rt_platform.outcomes.tables.deliveries import EXCLUSIONS, NOT_OURS
from rt_platform.reports import cells
from rt_platform.reports.blocks import Blocks, Finding, Table, open_question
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
        ["Kept", "Consent withdrawn", "No result", "Repeated", "Superseded", "Not screened"],
        [[title, *_counts(results, asset)] for asset, title in accepted.items()],
    )
    refused = [title for asset, title in FILES.items() if results.blocked(asset)]
    awaited = [title for title in FILES.values() if title not in (*accepted.values(), *refused)]
    if refused:
        yield open_question(
            "That the outcome files are usable.",
            f"The {cells.listed(map(inline, refused))} failed the checks on reading, so no outcome "
            "pack is built.",
            leads=True,
        )
    elif accepted:
        yield Finding(
            f"The {cells.listed(map(inline, accepted.values()))} passed the checks on reading.",
            (f"Not delivered: the {cells.listed(map(inline, awaited))}. " if awaited else "")
            + "Whether the files agree with one another is checked as the packs are built.",
        )


def _counts(results: Results, asset: str) -> list[cells.Cell]:
    left_out = results[f"{asset}.excluded"]["reason"].value_counts()
    ours, others = (left_out.reindex(reasons, fill_value=0) for reasons in (EXCLUSIONS, NOT_OURS))
    return [cells.count(n) for n in (len(results[asset]), *ours, others.sum())]


SECTION = Section(
    "Outcome files",
    _compose,
    (*for_each("{}", FILES, "year_level"), *for_each("{}.excluded", FILES, "reason")),
)
