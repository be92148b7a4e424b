"""Counts, shares and correlations for the summary tables."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from rt_platform.base.intervals import wilson


def tally(labels: pd.Series, allowed: Sequence[str]) -> pd.DataFrame:
    """`n` and `share` for each allowed label, those that nobody has included."""
    n = labels.value_counts().reindex(allowed, fill_value=0).rename_axis(labels.name)
    return n.reset_index(name="n").assign(share=lambda rows: rows["n"] / (len(labels) or np.nan))


def rate(name: str, hits: pd.Series, trials: pd.Series | int) -> dict[str, pd.Series]:
    """A proportion with its 95% Wilson interval, as columns; blank where there were no trials."""
    n = pd.Series(trials, index=hits.index, dtype=float).replace(0, np.nan)
    p = hits / n
    lower, upper = wilson(p, n)
    return {name: p, f"{name}_lower": lower, f"{name}_upper": upper}


def correlation(x: pd.Series, y: pd.Series, method: Literal["pearson", "spearman"]) -> float:
    """Blank where either side does not vary."""
    if min(x.nunique(), y.nunique()) < 2:
        return np.nan
    return float(x.astype(float).corr(y, method=method))
