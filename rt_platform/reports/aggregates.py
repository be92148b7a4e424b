"""Children as figures may show them: counted in bins, or averaged in groups."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from rt_platform.reports import marks, rounding

FEWEST_BINS, MOST_BINS = 6, 30
CHILDREN_IN_A_BIN = 15  # on average, so that few bins are too thin to draw
MOST_DOTS = 40
QUANTILES = {"lowest": 0.1, "lower": 0.25, "value": 0.5, "upper": 0.75, "highest": 0.9}


def each(
    frame: pd.DataFrame, by: Sequence[str], summary: Callable[[pd.DataFrame], pd.DataFrame]
) -> pd.DataFrame:
    """One summary under another, each with its group's columns."""
    pieces = [
        summary(rows).assign(**dict(zip(by, key, strict=True)))
        for key, rows in frame.groupby(list(by), observed=True)
    ]
    filled = [piece for piece in pieces if len(piece)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame(columns=list(by))


def histograms(
    frame: pd.DataFrame, column: str, limits: tuple[float, float] | None = None
) -> pd.DataFrame:
    """A histogram for each panel and series, on one set of bins.

    Without `limits`, values beyond three SDs count at that distance: an extreme is one child's.
    """
    frame = frame.dropna(subset=column)
    if frame.empty or not rounding.is_enough(len(frame)):
        return pd.DataFrame()
    values = frame[column].astype(float)
    reach = 3 * values.std(ddof=0) or 0.5
    low, high = limits or (values.mean() - reach, values.mean() + reach)
    typical = frame.groupby(["panel", "series"], observed=True).size().map(rounding.parts).mean()
    edges = np.linspace(
        low, high, int(np.clip(typical // CHILDREN_IN_A_BIN, FEWEST_BINS, MOST_BINS)) + 1
    )

    def histogram(rows: pd.DataFrame) -> pd.DataFrame:
        n, _ = np.histogram(rows[column].astype(float).clip(low, high), edges)
        return pd.DataFrame({"start": edges[:-1], "end": edges[1:], **marks.binned(n)})

    return each(frame, ["panel", "series"], histogram)


def in_groups(
    weights: pd.Series, most: int = MOST_DOTS, least: int = rounding.LEAST_COUNT
) -> pd.Series:
    """Numbers for runs of ordered rows that each stand for `least` children or more.

    A reader can count the runs, so their number comes from the rounded total.
    """
    left = total = weights.sum()
    if not rounding.is_enough(total):
        return pd.Series(dtype=int)
    runs = np.clip(rounding.step_start(total) // least, 1, most)
    numbers, group, held = [], 0, 0
    for weight in weights:
        if total - left >= (group + 1) * total // runs and min(held, left) >= least:
            group, held = group + 1, 0
        numbers.append(group)
        held, left = held + weight, left - weight
    return pd.Series(numbers, weights.index)


def dots(frame: pd.DataFrame, x: str, y: str, expected: str) -> pd.DataFrame:
    """A scatter plot whose dots are the means of neighbours in x.

    A dot's line is one SD each way of y's departure from the `expected` column.
    """

    def means(rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows.sort_values(x, kind="stable", ignore_index=True)
        rows["departure"] = rows[y] - rows[expected]
        groups = rows.groupby(in_groups(pd.Series(1, rows.index)))
        found = groups.agg(x=(x, "mean"), value=(y, "mean"), sd=("departure", "std"))
        return found.assign(lower=found["value"] - found["sd"], upper=found["value"] + found["sd"])

    return each(frame.dropna(subset=[x, y]), ["panel", "series"], means)


def quantiles(frame: pd.DataFrame, column: str) -> pd.DataFrame:
    """What a box plot needs, for each panel, series and label with enough children."""

    def box(rows: pd.DataFrame) -> pd.DataFrame:
        found = rows[column].quantile(list(QUANTILES.values())).to_numpy()
        return pd.DataFrame([found] * int(rounding.is_enough(len(rows))), columns=list(QUANTILES))

    return each(frame, ["label", "panel", "series"], box)
