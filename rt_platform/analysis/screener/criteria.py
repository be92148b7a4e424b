"""What the screener is judged against: each child's chance of ending the year below P25."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rt_platform.achievement.tables import AT_RISK
from rt_platform.analysis.screener import jackknife

ANCHOR_TRUTH, PACK_B, ADJUSTED = CRITERIA = ("anchor_truth", "pack_b", "pack_b_adjusted")
# The column of a frame of children that each criterion rests on.
_KNOWN_BY = {ANCHOR_TRUTH: "below_p25", PACK_B: "p_pack_b", ADJUSTED: "p_pack_b"}
EARLIER = "earlier_log_odds"  # what the risk model makes of a child's earlier terms
APART = "has_own_intercept"  # in the risk model
# Attainment is in SDs of the pack's prior, so these are shares of its variance.
LEAST_VARIANCE, MOST_VARIANCE = 0.02, 0.98


@dataclass(frozen=True)
class Outcome:
    """One criterion, on the children who have it. An array has a row for each jackknife sample."""

    criterion: str
    children: pd.DataFrame
    unit: str
    groups: np.ndarray
    low: np.ndarray  # each child's weight as one who is below P25; 0 outside the sample
    others: np.ndarray  # and as one who is not

    @property
    def labels(self) -> dict[str, str | int]:
        return {"criterion": self.criterion, "resampled": self.unit, "n": len(self.children)}


def outcomes(children: pd.DataFrame, min_students: int) -> Iterator[Outcome]:
    """Each criterion that these children have."""
    for criterion, column in _KNOWN_BY.items():
        known = children.dropna(subset=column)
        if len(known) < (min_students if criterion == ADJUSTED else 2):
            continue
        unit = jackknife.unit_of(known["school_id"])
        groups = jackknife.groups_of(known["school_id"], unit)
        samples = jackknife.samples_of(groups)
        is_adjusted = criterion == ADJUSTED
        low = adjusted(known, samples) if is_adjusted else known[column].to_numpy(float)
        yield Outcome(criterion, known, unit, groups, samples * low, samples * (1 - low))


def on_best_criterion(table: pd.DataFrame, within: list[str]) -> pd.DataFrame:
    """The rows on adjusted Pack B, which covers most children; else those on anchor truth."""
    has_adjusted = (table["criterion"] == ADJUSTED).groupby([table[name] for name in within])
    return table[
        table["criterion"] == np.where(has_adjusted.transform("any"), ADJUSTED, ANCHOR_TRUTH)
    ]


def normal_score(percentile: pd.Series) -> pd.Series:
    from scipy.special import ndtri

    return ndtri(percentile.clip(0.1, 99.9) / 100)


def _screener_results(children: pd.DataFrame) -> np.ndarray:
    """A design matrix of all that is judged. The adjustment holds only for what it is given."""
    percentiles = children.filter(items=["percentile", "percentile_before"]).apply(normal_score)
    others = children.filter(items=["theta", EARLIER, APART]).astype(float)
    at_risk = children["band"].isin(AT_RISK)
    return np.column_stack(
        [np.ones(len(children)), percentiles, at_risk, others.fillna(0), others.isna()]
    )


def adjusted(children: pd.DataFrame, samples: np.ndarray) -> np.ndarray:
    """Each child's probability of being below P25, given Pack B's evidence and the screener's.

    Pack B's own probability ignores the screener, so it pulls every child towards the average,
    and as a weight it makes even a perfect screener look poor. This is Mislevy's conditioning
    (1991): regress attainment on the scores, allowing for that pull, and put the regression in
    the place of the pack's prior. It takes the evidence to be independent of the scores, given
    attainment. `attainment` and `attainment_sd` are the pack's posterior, for a prior of N(0, 1).
    """
    from scipy.special import ndtr, ndtri

    mean, sd, p = children[["attainment", "attainment_sd", "p_pack_b"]].to_numpy(float).T
    variance = np.minimum(sd**2, MOST_VARIANCE)
    design = _screener_results(children)
    shares = samples / samples.sum(axis=1, keepdims=True)

    # On average a posterior mean is `reliability` times the truth.
    reliability = (shares @ (1 - variance))[:, None]
    moments = np.tensordot(shares, design[:, :, None] * design[:, None, :], axes=1)
    slopes = np.linalg.pinv(moments, 1e-10) @ ((shares * mean) @ design)[:, :, None]
    fitted = slopes[:, :, 0] @ design.T
    scatter = (shares * (mean - fitted) ** 2).sum(axis=1, keepdims=True)
    noise = reliability * (1 - reliability)
    prior_mean = fitted / reliability
    prior_variance = np.maximum((scatter - noise) / reliability**2, LEAST_VARIANCE)

    precision = 1 / prior_variance + 1 / variance - 1
    posterior_mean = (prior_mean / prior_variance + mean / variance) / precision
    # The cut that gives back the pack's own probability, whose posterior is not quite normal.
    cut = mean + np.sqrt(variance) * ndtri(p)
    return ndtr((cut - posterior_mean) * np.sqrt(precision))
