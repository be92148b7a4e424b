"""The two packs' tables side by side, and the counts that several sections share."""

from collections.abc import Iterable, Mapping

import pandas as pd

from rt_platform.outcomes.tables import eligibility
from rt_platform.outcomes.tables.columns import BOTH, PACKS, PAT_ONLY, RATING_ONLY
from rt_platform.reports import cells, names
from rt_platform.reports.blocks import Entries
from rt_platform.reports.section import Results, for_each, tolerant

SUFFIXES = tuple(pack.lower() for pack in PACKS)
SOURCE_NAMES = {BOTH: "PAT and rating", PAT_ONLY: "PAT only", RATING_ONLY: "Rating only"}
ELIGIBILITY = tolerant("outcome_eligibility.counts")
CHILDREN = for_each(
    "outcome_pack_{}",
    SUFFIXES,
    *("year_level", "source", "rating", "pat_distance_days", "eta_se", "eta_z", "p_below_p25"),
)


def both(results: Results, part: str = "") -> pd.DataFrame:
    """A table of each pack, with `pack` as A or B."""
    stack = results.stacked("outcome_pack_{}" + part, "pack", SUFFIXES)
    return stack.assign(pack=stack["pack"].str.upper())


def by_level_and_pack(children: pd.DataFrame) -> pd.DataFrame:
    """For a figure with a panel for each year level, and a series for each pack."""
    levels = {level: names.level(level) for level in children["year_level"].unique()}
    return children.assign(
        panel=children["year_level"].map(levels), series="Pack " + children["pack"]
    )


def eligible(counts: pd.DataFrame) -> pd.Series:
    """The year's children by reason. Every pack's size, and its sources, are sums of these."""
    return counts.set_index("reason")["n"].reindex(eligibility.REASONS, fill_value=0)


def divided(results: Results, part: str, column: str) -> dict[str, pd.Series]:
    """Each pack's children, counted by this column of one of its tables."""
    return {pack: rows.set_index(column)["n"] for pack, rows in both(results, part).groupby("pack")}


def side_by_side(packs: Mapping[str, pd.Series], labels: Mapping[str, str]) -> list[Entries]:
    """A row for each part, with its count and share in each pack."""
    return [
        [label, *(cells.count(n.get(part, 0), n.sum()) for n in packs.values())]
        for part, label in labels.items()
        if packs
    ]


def exports(part: str, packs: Iterable[str]) -> str:
    return " ".join(f"outcome_pack_{pack.lower()}{part}" for pack in packs)


def in_pack_order(marks: pd.DataFrame) -> pd.DataFrame:
    """So that a pack keeps its colour, even if the other has the first mark."""
    return marks.astype({"series": pd.CategoricalDtype(titles(PACKS), ordered=True)})


def titles(packs: Iterable[str]) -> list[str]:
    return [f"Pack {pack}" for pack in packs]
