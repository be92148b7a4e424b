"""Children go on learning after a PAT sitting, so each score is carried to the reference date."""

import pandas as pd

from rt_platform.base.policy.model import Policy
from rt_platform.outcomes.norms import NORM_POLICY, days_early, stated_norms

GROWTH_POLICY = (*NORM_POLICY, "outcomes.reference_date", "outcomes.growth_per_year")
DAYS_PER_YEAR = 365


def growth_per_year(policy: Policy) -> pd.Series:
    """By year level, in scale-score points: the policy's, else the step up to its norm mean.

    The lowest year level takes the step after it. With one norm or none there is no step.
    """
    means = stated_norms(policy)["norm_mean"]
    if policy.outcomes.growth_per_year is not None:
        return pd.Series(policy.outcomes.growth_per_year, index=means.index)
    steps = pd.Series(means.dropna().unique()).sort_values()
    return means.map(steps.diff().bfill().set_axis(steps)).fillna(0)


def carried(records: pd.DataFrame, year: str, policy: Policy) -> pd.DataFrame:
    """Add `distance_days` and `carried_score`. A sitting after the date is carried back."""
    early = days_early(records["tested_on"], year, policy)
    rate = records["year_level"].map(growth_per_year(policy)).astype(float)
    growth = rate * early / DAYS_PER_YEAR
    return records.assign(distance_days=early.abs(), carried_score=records["scale_score"] + growth)
