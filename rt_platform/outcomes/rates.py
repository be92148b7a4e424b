"""Counts, shares and correlations for the summary tables."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Literal

import numpy as np
import pandas as pd

Z = NormalDist().inv_cdf(0.975)


def tally(labels: pd.Series, allowed: Sequence[str]) -> pd.DataFrame:
    """`n` and `share` for each allowed label, those that nobody has included."""
    n = labels.value_counts().reindex(allowed, fill_value=0).rename_axis(labels.name)
    return n.reset_index(name="n").assign(share=lambda rows: rows["n"] / (len(labels) or np.nan))


def rate(name: str, hits: pd.Series, trials: pd.Series | int) -> dict[str, pd.Series]:
    """A proportion with its 95% Wilson interval, as columns; blank where there were no trials."""
    n = pd.Series(trials, index=hits.index, dtype=float).replace(0, np.nan)
    p = hits / n
    centre = (p + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half_width = Z * np.sqrt(p * (1 - p) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return {
        name: p,
        f"{name}_lower": (centre - half_width).clip(0, p),
        f"{name}_upper": (centre + half_width).clip(p, 1),
    }


def correlation(x: pd.Series, y: pd.Series, method: Literal["pearson", "spearman"]) -> float:
    """Blank where either side does not vary."""
    if min(x.nunique(), y.nunique()) < 2:
        return np.nan
    return float(x.astype(float).corr(y, method=method))
