"""Which counts a page may show.

A count from 1 to 9 could point at a child. Hiding it is no use if a total, a neighbour or a rate
gives it back, so every exact count of children or of their responses passes through here.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

LEAST = 10


def is_small(n: Any) -> Any:
    return (n > 0) & (n < LEAST)


def is_safe_rate(hits: Any, total: Any) -> Any:
    """Whether a rate gives away neither a small numerator nor a small remainder."""
    hits = np.round(hits)
    return (total >= LEAST) & np.logical_not(is_small(hits) | is_small(total - hits))


def _conceals(pool: pd.Series) -> bool:
    """Whether any one of these counts could be large, given their sum and that none is zero."""
    present = pool[pool > 0]
    return len(present) > 1 and present.sum() - (len(present) - 1) >= LEAST


@dataclass(frozen=True)
class Parts:
    """Counts that add up to a total. The hidden ones form a pool, known only by its sum."""

    counts: pd.Series
    hidden: pd.Series
    total_hidden: bool = False

    @classmethod
    def of(
        cls,
        counts: pd.Series,
        *,
        also: pd.Series | None = None,
        first: Sequence[Hashable] = (),
        total_hidden: bool = False,
    ) -> Self:
        """Hide the small parts and those in `also`, then others until the pool conceals them.

        Parts are given up in the order of `first`, then from the smallest. `total_hidden` says
        that another table hides the total, so these parts must not add up to it.
        """
        hidden = is_small(counts) if also is None else is_small(counts) | also
        if not hidden.any() and not total_hidden:
            return cls(counts, hidden)
        spare = counts[counts > 0].sort_values(kind="stable").index
        for part in [*(part for part in first if part in spare), *spare]:
            if _conceals(counts[hidden]):
                break
            hidden[part] = True
        return cls(counts, hidden if _conceals(counts[hidden]) else hidden | True, total_hidden)

    def count(self, *parts: Hashable) -> int | None:
        """The sum of these parts, or None if it would split the pool."""
        inside = self.counts.index.isin(parts)
        n = int(self.counts[inside].sum())
        splits = self.hidden[inside].any() and (self.total_hidden or self.hidden[~inside].any())
        return None if splits or is_small(n) else n

    @property
    def total(self) -> int | None:
        return self.count(*self.counts.index)


def hidden_rates(hits: pd.Series, totals: pd.Series) -> pd.Series:
    """The rows to hide in a column of rates whose numerators and denominators have known sums."""
    columns = (hits, totals - hits, totals)
    hidden = is_small(hits) | is_small(totals - hits)
    for counts in columns:
        if counts.any():
            hidden = Parts.of(counts, also=hidden).hidden
    return hidden


def shown_cuts(above: pd.DataFrame, totals: pd.Series) -> list[Any]:
    """The cuts whose counts can be shown with no small count above, below or between them.

    `above` has a row for each cut, the most wanted first, and a column for each population.
    """
    shown: list[Any] = []
    for cut in above.index:
        edges = np.vstack([0 * totals, totals, above.loc[[*shown, cut], totals.index]])
        if not is_small(np.diff(np.sort(edges, axis=0), axis=0)).any():
            shown.append(cut)
    return shown


def merged(counts: pd.DataFrame) -> pd.Series:
    """A group number for each of these ordered rows, such that no group's sum is small.

    The thinnest group joins its thinner neighbour until none is left. Empty rows belong to no
    group, and no row does if the whole of a column is small.
    """
    counts = counts[counts.any(axis="columns")]
    sums, sizes = counts.to_numpy(copy=True), [1] * len(counts)
    while (thin := is_small(sums).any(axis=1)).any():
        if len(sums) == 1:
            return pd.Series(dtype=int)
        weight = sums.sum(axis=1)
        row = int(np.where(thin, weight, np.inf).argmin())
        neighbours = [other for other in (row - 1, row + 1) if 0 <= other < len(sums)]
        kept, gone = sorted((row, min(neighbours, key=weight.__getitem__)))
        sums[kept] += sums[gone]
        sizes[kept] += sizes.pop(gone)
        sums = np.delete(sums, gone, axis=0)
    return pd.Series(np.repeat(np.arange(len(sizes)), sizes), counts.index)
