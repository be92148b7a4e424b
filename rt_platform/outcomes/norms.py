"""The national norms, taken as normal, and the year's reference date."""

from collections.abc import Iterable
from statistics import NormalDist

import pandas as pd

from rt_platform.base.policy.model import Policy
from rt_platform.errors import PolicyError

NORM_POLICY = ("year_levels.*.pat_mean", "year_levels.*.pat_sd")


def stated_norms(policy: Policy) -> pd.DataFrame:
    """`norm_mean` and `norm_sd` by year level; blank where the policy is silent."""
    return pd.DataFrame(
        [(level.pat_mean, level.pat_sd) for level in policy.year_levels.values()],
        index=pd.Index(list(policy.year_levels), name="year_level"),
        columns=["norm_mean", "norm_sd"],
        dtype=float,
    )


def required_norms(policy: Policy, year_levels: Iterable[str]) -> pd.DataFrame:
    """The norms of these year levels, lowest first. A norm is never guessed."""
    norms = stated_norms(policy)
    norms = norms[norms.index.isin(set(year_levels))]
    missing = [
        f"year_levels.{level}.{key}"
        for level in norms.index
        for key, column in (("pat_mean", "norm_mean"), ("pat_sd", "norm_sd"))
        if pd.isna(norms.at[level, column])
    ]
    if missing:
        raise PolicyError(
            f"policy.toml lacks {', '.join(missing)}. Outcome packs place children against the "
            "national PAT norm and refuse to guess it. Copy each year level's mean and standard "
            "deviation from the provider's norm tables."
        )
    return norms.sort_values(["norm_mean", "year_level"])


def norm_cut(norms: pd.DataFrame, percentile: float) -> pd.Series:
    """The scale score at this percentile of each year level's norm."""
    return norms["norm_mean"] + norms["norm_sd"] * NormalDist().inv_cdf(percentile / 100)


def days_early(tested_on: pd.Series, year: str, policy: Policy) -> pd.Series:
    """Whole days from each sitting to the end-of-year reference; negative for one after it."""
    return -(tested_on - pd.Timestamp(f"{year}-{policy.outcomes.reference_date}")).dt.days


def distance_days(tested_on: pd.Series, year: str, policy: Policy) -> pd.Series:
    return days_early(tested_on, year, policy).abs()
