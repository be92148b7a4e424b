"""Intervals from leaving out one school at a time, since schoolmates are not independent.

With the dozen schools that have PAT, a percentile bootstrap's intervals are too short. The
jackknife with Student's t is not, and it needs no random numbers.
"""

import numpy as np
import pandas as pd

from rt_platform.base.intervals import Z, wilson

MIN_SCHOOLS = 5
MOST_GROUPS = 50
SCHOOLS, CHILDREN = UNITS = ("schools", "children")


def unit_of(schools: pd.Series) -> str:
    return SCHOOLS if schools.nunique() >= MIN_SCHOOLS else CHILDREN


def groups_of(schools: pd.Series, unit: str, most: int = MOST_GROUPS) -> np.ndarray:
    """Deal whole schools, or children, into groups. Children of no known school stay together."""
    if unit == CHILDREN:
        return np.arange(len(schools)) % most
    return pd.factorize(schools, sort=True, use_na_sentinel=False)[0] % most


def samples_of(groups: np.ndarray) -> np.ndarray:
    """Who is in each sample: everyone in the first, then everyone but each group in turn."""
    return (groups != np.arange(-1, groups.max() + 1)[:, None]).astype(float)


def margin(estimates: np.ndarray) -> np.ndarray:
    """Half the width of a 95% interval, from an estimate on each of those samples."""
    from scipy.special import stdtrit

    left_out = np.ma.masked_invalid(estimates[1:])
    freedom = len(left_out) - 1
    return stdtrit(freedom, 0.975) * np.sqrt(freedom * np.ma.filled(left_out.var(axis=0), 0))


def share_interval(shares: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval at the sample size that the jackknife implies, and never more than n.

    This is Korn and Graubard's effective sample size. The limit keeps an interval open when
    every school gives the same share, such as none or all.
    """
    share = shares[0]
    with np.errstate(divide="ignore", invalid="ignore"):
        effective = share * (1 - share) * (Z / margin(shares)) ** 2
    return wilson(share, np.where(effective > 0, np.minimum(effective, n), n))
