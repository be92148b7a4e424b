"""Pack B's confusion matrices, as far as they can be shown.

Rows at two thresholds differ by the children between them, and the year levels add up to the
whole, so a row is shown only if it leaves no small count in any such difference.
"""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from rt_platform.outcomes.rates import rate
from rt_platform.reports import cells, names
from rt_platform.reports.blocks import Entries
from rt_platform.reports.cells import HIDDEN, Cell
from rt_platform.reports.disclosure import LEAST, shown_cuts

ALL = "All"
COUNTS = ["tp", "fp", "fn", "tn"]
UNFLAGGED = {"tp": "fn", "fp": "tn"}
# Each rate's right answers, and its errors.
RATES = {"precision": ("tp", "fp"), "recall": ("tp", "fn"), "specificity": ("tn", "fp")}


def matrices(
    benchmark: pd.DataFrame, operating_threshold: float, flags_known: bool
) -> pd.DataFrame:
    """One scoring's rows for all year levels and for each, with `<count>_shown` for each count.

    `flags_known` says that another table counts the flags. Right ones would then give away the
    wrong, so a row is shown or hidden whole.
    """
    whole = benchmark.groupby("threshold", as_index=False)[COUNTS].sum().assign(year_level=ALL)
    by_level = benchmark[whole.columns].assign(year_level=benchmark["year_level"].map(names.level))
    by_level = by_level.sort_values(["year_level", "threshold"])
    parts = [whole, by_level] if benchmark["year_level"].nunique() > 1 else [whole]
    for sides in [["tp", "fp"]] if flags_known else [["tp"], ["fp"]]:
        others = [UNFLAGGED[side] for side in sides]
        wanted = sorted(whole["threshold"], key=lambda cut: (cut != operating_threshold, cut))
        for part in parts:
            counts = part.pivot(index="threshold", columns="year_level", values=COUNTS)
            totals = counts[sides].iloc[0] + counts[others].iloc[0].to_numpy()
            wanted = shown_cuts(counts.loc[wanted, sides], totals)
            for count in (*sides, *others):
                part[f"{count}_shown"] = part["threshold"].isin(wanted)
    rows = pd.concat(parts, ignore_index=True)
    for name, (right, wrong) in RATES.items():
        rows = rows.assign(**rate(name, rows[right], rows[right] + rows[wrong]))
    return rows


def rate_cell(row: Any, name: str) -> Cell:
    """The rate; or, where only its errors are few, a bound that would hold for any small count."""
    right, wrong = (getattr(row, count) for count in RATES[name])
    right_shown, wrong_shown = (getattr(row, f"{count}_shown") for count in RATES[name])
    if right_shown and wrong_shown:
        return cells.rate(*(getattr(row, name + end) for end in ("", "_lower", "_upper")))
    # The bound rests on what the reader may know already: the right answers, or else all of them.
    at_least = right if right_shown else right + wrong - LEAST
    if wrong < LEAST <= at_least:
        return Cell(f"over {10 * math.floor(10 * at_least / (at_least + LEAST))}%")
    return HIDDEN


def table_rows(rows: pd.DataFrame, rounded: bool) -> Iterator[Entries]:
    """`rounded` keeps the four counts from adding up to a total that another table hides."""
    for row in rows.itertuples():
        counts = [
            cells.count(getattr(row, count) if getattr(row, f"{count}_shown") else None)
            for count in COUNTS
        ]
        if rounded and row.tn_shown:
            counts[-1] = cells.about(row.tn)
        rates = [rate_cell(row, name) for name in RATES]
        if row.year_level == ALL or any(cell is not HIDDEN for cell in counts):
            yield [row.year_level, cells.percent(row.threshold), *counts, *rates]
