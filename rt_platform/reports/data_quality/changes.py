"""Warnings about what changed from one term to the next."""

from typing import Any

import pandas as pd

from rt_platform.reports import cells, names
from rt_platform.reports.blocks import Blocks, Finding, Table, open_question
from rt_platform.reports.cells import BLANK, Cell
from rt_platform.reports.section import Results, Section, tolerant

MOST_ROWS = 40
MEASURES = {
    "probe_students": "A probe has no rows",
    "school_students": "A school has no rows",
    "respelt_ids": "Ids are spelt differently",
    "exclusion_rate": "More rows are excluded",
    "lost_rt_rate": "More times are lost",
    "item_accuracy": "An item's accuracy moved",
    "item_time": "An item's time moved",
}
_SHOWN = ("measure", "year_level", "probe", "item_id", "previous_term", "change", "warning")


def _compose(results: Results) -> Blocks:
    yield (
        "Each term is compared with the one before it, for a probe or school that has vanished, "
        "a jump in exclusions, and an item whose accuracy or time has moved more than its "
        "probe's. These checks warn, and block nothing."
    )
    changes = results["term_changes"]
    compared = cells.listed(changes.dropna(subset="previous_term")["term"].map(names.term))
    warnings = changes[changes["warning"]].drop_duplicates(["term", *_SHOWN[:4]])
    yield Table(
        "Warnings." if len(warnings) <= MOST_ROWS else f"The first {MOST_ROWS} warnings.",
        ["Term", "Warning", "Where"],
        ["Change"],
        [
            [names.term(row.term), MEASURES[row.measure], _place(row), _change(row)]
            for row in warnings.head(MOST_ROWS).itertuples()
        ],
        note="An item's change is what it moved beyond its probe. Schools are named in the export.",
        export="term_changes",
    )
    if len(warnings):
        kinds = "; ".join(warnings_in_words(results))
        yield open_question("That the terms are comparable.", f"The warnings are: {kinds}.")
    elif compared:
        yield f"{compared} raised no warning."
        yield Finding(
            "The terms are consistent with one another.",
            f"In {compared}, no probe or school vanished, and no item drifted past the limits.",
            of_all=True,
        )
    else:
        yield "There is no earlier term to compare with."
        yield open_question("Whether items have drifted.", "No term has an earlier one beside it.")


def warnings_in_words(results: Results) -> list[str]:
    """Such as "a school has no rows (Term 3)"."""
    changes = results["term_changes"]
    terms = changes[changes["warning"]].groupby("measure")["term"].unique()
    return [
        f"{names.inline(text)} ({cells.listed(map(names.term, terms[measure]))})"
        for measure, text in MEASURES.items()
        if measure in terms
    ]


def _place(row: Any) -> str:
    level = None if pd.isna(row.year_level) else names.level(row.year_level)
    return (
        ", ".join(str(part) for part in (level, row.probe, row.item_id) if pd.notna(part)) or BLANK
    )


def _change(row: Any) -> Cell:
    if row.measure.endswith("_rate"):
        return Cell(cells.number(100 * row.change, 0), "points")
    unit = {"item_accuracy": "log odds", "item_time": "log seconds"}.get(row.measure)
    return Cell(cells.number(row.change), unit) if unit else Cell(BLANK)


SECTION = Section("Changes between terms", _compose, (tolerant("term_changes", *_SHOWN),))
