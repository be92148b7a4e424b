"""95% intervals for a proportion and for a correlation."""

from statistics import NormalDist
from typing import TypeVar

import numpy as np
import pandas as pd

Z = NormalDist().inv_cdf(0.975)
FISHER_MIN_PAIRS = 4
Values = TypeVar("Values", float, np.ndarray, pd.Series)


def wilson(p: Values, n: Values) -> tuple[Values, Values]:
    """Wilson's interval for a proportion p of n trials. An effective n need not be whole."""
    centre = (p * n + Z**2 / 2) / (n + Z**2)
    half_width = Z * np.sqrt(p * (1 - p) * n + Z**2 / 4) / (n + Z**2)
    return np.clip(centre - half_width, 0, p), np.clip(centre + half_width, p, 1)


def fisher(r: float, n: int, z: float = Z) -> tuple[float, float]:
    """Fisher's interval for Pearson's r of n independent pairs, z standard errors each way."""
    margin = np.tanh(z / np.sqrt(n - 3))
    # tanh(atanh(r) ± m) by the addition rule, which stays finite at r = ±1.
    lower, upper = np.clip([(r + m) / (1 + r * m) for m in (-margin, margin)], -1, 1)
    return float(lower), float(upper)
