"""What the screener is judged against: each child's chance of ending the year below P25."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd

from rt_platform.achievement.tables import AT_RISK
from rt_platform.analysis.screener import jackknife

ANCHOR_TRUTH, PAT_ADJUSTED = ON_PAT = ("anchor_truth", "pat_adjusted")
PACK_B, PACK_B_ADJUSTED = ON_PACK_B = ("pack_b", "pack_b_adjusted")
CRITERIA = (*ON_PAT, *ON_PACK_B)
_ADJUSTED = (PAT_ADJUSTED, PACK_B_ADJUSTED)
# The column of a frame of children that each criterion rests on.
_KNOWN_BY = {ANCHOR_TRUTH: "below_p25", PAT_ADJUSTED: "pat"} | dict.fromkeys(ON_PACK_B, "p_pack_b")
P25 = NormalDist().inv_cdf(0.25)
SENT = "sent_band"  # in a term whose lists follow a released risk model
EARLIER = "earlier_log_odds"  # what the risk model makes of a child's earlier terms
# Attainment is in SDs of its prior, so these are shares of its variance.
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


def outcomes(
    children: pd.DataFrame, min_students: int, criteria: Iterable[str] = CRITERIA
) -> Iterator[Outcome]:
    """Each of these criteria that the children have."""
    for criterion in criteria:
        known = children.dropna(subset=_KNOWN_BY[criterion])
        if len(known) >= (min_students if criterion in _ADJUSTED else 2):
            unit = jackknife.unit_of(known["school_id"])
            groups = jackknife.groups_of(known["school_id"], unit)
            yield outcome_of(known, criterion, unit, groups, jackknife.samples_of(groups))


def outcome_of(
    known: pd.DataFrame, criterion: str, unit: str, groups: np.ndarray, samples: np.ndarray
) -> Outcome:
    if criterion in _ADJUSTED:
        low = adjusted(known, criterion, samples)
    else:
        low = known[_KNOWN_BY[criterion]].to_numpy(float)
    return Outcome(criterion, known, unit, groups, samples * low, samples * (1 - low))


def on_best_criterion(table: pd.DataFrame, within: list[str]) -> pd.DataFrame:
    """The rows on adjusted PAT, or else those on anchor truth. Teachers see the bands, so nothing
    that rests on their ratings may judge them.
    """
    has_adjusted = (table["criterion"] == PAT_ADJUSTED).groupby([table[name] for name in within])
    return table[
        table["criterion"] == np.where(has_adjusted.transform("any"), PAT_ADJUSTED, ANCHOR_TRUTH)
    ]


def percentiles_of(scores: pd.Series, terms: pd.Series) -> pd.Series:
    """Mid-ranks within each term."""
    each = scores.groupby(terms)
    return 100 * (each.rank() - 0.5) / each.transform("count")


def as_sent(children: pd.DataFrame) -> pd.DataFrame:
    """The children with the band that their school was sent, and the percentile behind it."""
    if SENT not in children:
        return children
    by_risk = percentiles_of(-children["p_risk"].where(children[SENT].notna()), children["term"])
    return children.assign(
        band=children[SENT].fillna(children["band"]),
        percentile=by_risk.fillna(children["percentile"]),
    )


def normal_score(percentile: pd.Series) -> pd.Series:
    from scipy.special import ndtri

    return ndtri(percentile.clip(0.1, 99.9) / 100)


def _screener_results(children: pd.DataFrame) -> np.ndarray:
    """A design matrix of all that is judged. The adjustment holds only for what it is given."""
    percentiles = children.filter(items=["percentile", "percentile_before"]).apply(normal_score)
    others = children.filter(items=["theta", EARLIER]).astype(float)
    at_risk = children.filter(items=["band", SENT]).isin(AT_RISK)
    columns = [np.ones(len(children)), percentiles, at_risk, others.fillna(0), others.isna()]
    return np.column_stack(columns).astype(float)


def _posterior(children: pd.DataFrame, criterion: str) -> tuple[np.ndarray, ...]:
    """The mean and variance of attainment under a prior of N(0, 1), and where P25 lies."""
    from scipy.special import ndtri

    if criterion == PAT_ADJUSTED:
        pat, se = children[["pat", "pat_se"]].to_numpy(float).T
        return pat / (1 + se**2), se**2 / (1 + se**2), np.full(len(pat), P25)
    mean, sd, p = children[["attainment", "attainment_sd", "p_pack_b"]].to_numpy(float).T
    variance = np.minimum(sd**2, MOST_VARIANCE)
    # The cut that gives back the pack's own probability, whose posterior is not quite normal.
    return mean, variance, mean + np.sqrt(variance) * ndtri(p)


def adjusted(children: pd.DataFrame, criterion: str, samples: np.ndarray) -> np.ndarray:
    """Each child's probability of being below P25, given this evidence and the screener's.

    A posterior that ignores the screener pulls every child towards the average, and as a weight
    it makes even a perfect screener look poor. This is Mislevy's conditioning (1991): regress
    attainment on the scores, allowing for that pull, and put the regression in the place of the
    prior. It takes the evidence to be independent of the scores, given attainment.
    """
    from scipy.special import ndtr

    mean, variance, cut = _posterior(children, criterion)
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
    return ndtr((cut - posterior_mean) * np.sqrt(precision))
