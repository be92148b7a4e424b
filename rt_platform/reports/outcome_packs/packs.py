"""The two packs' tables side by side, and the counts that several sections share."""

from collections.abc import Hashable, Iterable, Mapping

import pandas as pd

from rt_platform.outcomes.tables import eligibility
from rt_platform.outcomes.tables.columns import BOTH, PACKS, PAT_ONLY, RATING_ONLY
from rt_platform.reports import cells, names
from rt_platform.reports.blocks import Entries
from rt_platform.reports.disclosure import Parts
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


def eligible(counts: pd.DataFrame) -> Parts:
    """The year's children by reason. Every pack's size, and its sources, are sums of these."""
    n = counts.set_index("reason")["n"].reindex(eligibility.REASONS, fill_value=0)
    # Hiding within Pack A first leaves both packs' sizes in view.
    in_a = n[list(eligibility.PACK_REASONS["A"])]
    small_in_a = Parts.of(in_a).hidden.any()
    return Parts.of(n, first=list(in_a.sort_values().index) if small_in_a else ())


def size(results: Results, pack: str) -> int | None:
    return eligible(results[ELIGIBILITY.table]).count(*eligibility.PACK_REASONS[pack])


def divided(
    results: Results, part: str, column: str, first: Iterable[Hashable] = ()
) -> dict[str, Parts]:
    """Each pack's children, divided by this column of one of its tables."""
    return {
        pack: Parts.of(
            rows.set_index(column)["n"], first=list(first), total_hidden=size(results, pack) is None
        )
        for pack, rows in both(results, part).groupby("pack")
    }


def side_by_side(packs: Mapping[str, Parts], labels: Mapping[str, str]) -> list[Entries]:
    """A row for each part, with its count and share in each pack."""
    return [
        [label, *(cells.count(parts.count(part), parts.total) for parts in packs.values())]
        for part, label in labels.items()
        if packs
    ]


def titles(packs: Iterable[str]) -> list[str]:
    return [f"Pack {pack}" for pack in packs]
