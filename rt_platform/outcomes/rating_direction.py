"""Whether ratings rise with PAT. The model's prior insists that they do, so it cannot tell."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from rt_platform.base.intervals import fisher

MIN_PAIRS = 8  # fewer children fall in exactly reversed order too often by chance
SPEARMAN_INFLATION = 1.06  # of the variance of Fisher's z (Fieller, Hartley and Pearson, 1957)
TAIL = 0.025


def rating_direction(evidence: pd.DataFrame, pat: pd.DataFrame) -> pd.DataFrame:
    """Spearman's ρ of rating with the nearest PAT in each year level, then in its schools."""
    nearest = pat.sort_values(["distance_days", "carried_score"]).drop_duplicates("student_id")
    both = evidence.dropna(subset="rating").merge(nearest[["student_id", "carried_score"]])
    return pd.concat(
        [_correlations(both, ["year_level"]), _correlations(both, ["year_level", "school_id"])],
        ignore_index=True,
    )


def _correlations(both: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    groups = [both[column] for column in by]
    ranks = both[["rating", "carried_score"]].astype(float).groupby(groups).rank()
    ranks -= ranks.groupby(groups).transform("mean")
    sums = (ranks**2).assign(product=ranks.prod(axis="columns"), n=1).groupby(groups).sum()
    rho = sums["product"] / np.sqrt(sums["rating"] * sums["carried_score"])
    found = sums[["n"]].assign(rho=rho.clip(-1, 1))[sums["n"] >= MIN_PAIRS].dropna()
    # Bonferroni's correction, so that among many schools none blocks the year by chance.
    z = NormalDist().inv_cdf(1 - TAIL / max(len(found), 1)) * np.sqrt(SPEARMAN_INFLATION)
    upper = [fisher(row.rho, row.n, z)[1] for row in found.itertuples()]
    return found.assign(upper=upper).reset_index()
