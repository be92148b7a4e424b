"""The distribution of a form's total over all children, whichever probes each of them sat.

This is frequency-estimation equating. A matrix of scores has a row for each child and a column for
each probe, and is NaN where the probe does not count for the child.
"""

from statistics import NormalDist

import numpy as np

from rt_platform.achievement.distinct import distinct_rows

SCORE_STEP = 0.5  # raw scores are sums of half points
QUANTILES = np.array([NormalDist().inv_cdf((k + 0.5) / 20) for k in range(20)])
MAX_STEPS, TOLERANCE = 1000, 1e-5


def linked_groups(sat: np.ndarray) -> list[np.ndarray]:
    """Masks of the probes that children link, directly or not; the most children's comes first."""
    linked = sat.T @ sat
    for _ in range(len(linked).bit_length()):
        linked = linked @ linked
    groups = [group for group in np.unique(linked, axis=0) if group.any()]
    return sorted(groups, key=lambda group: -sat[:, group].any(axis=1).sum())


class Population:
    """Children's probe scores, with each missing one normal given those that the child has."""

    def __init__(self, scores: np.ndarray, unsat: np.ndarray | None = None) -> None:
        """`unsat` are more children, with only the last column: an earlier term's score.

        They say nothing of how the probes go with that score, so the normal is fitted without
        them. With them, EM would need a step for each of them to every child who has sat.
        """
        mean, self.covariance = _fit_normal(scores)
        if unsat is not None:
            blanks = np.full((len(unsat), scores.shape[1] - 1), np.nan)
            scores = np.vstack([scores, np.column_stack([blanks, unsat])])
        sat = ~np.isnan(scores)
        first, self._pattern = distinct_rows(sat)
        self._known = np.nan_to_num(scores)
        slopes, self._unexplained = _regressions(self.covariance, sat[first])
        self._predicted = np.zeros_like(scores)
        for pattern, slope in enumerate(slopes):
            own = self._pattern == pattern
            self._predicted[own] = mean + (self._known[own] - mean) @ slope.T
        self._predicted[sat] = 0
        self._missing = ~sat

    def percentiles(self, form: np.ndarray) -> np.ndarray:
        """The mid-rank percentile of each total on these probes, from 0 in half points, to 100."""
        known, lacks = self._known @ form, self._missing @ form
        sd = np.sqrt(np.maximum(form @ self._unexplained @ form, 0))[self._pattern[lacks], None]
        rest = np.maximum((self._predicted[lacks] @ form)[:, None] + sd * QUANTILES, 0)
        whole, spread = _steps(known[~lacks]), _steps(known[lacks, None] + rest).ravel()
        size = max(whole.max(initial=0), spread.max(initial=0)) + 2
        at = len(QUANTILES) * np.bincount(whole, minlength=size)
        at += np.bincount(spread, minlength=size)
        return 50 * (2 * at.cumsum() - at) / at.sum()


def _steps(totals: np.ndarray) -> np.ndarray:
    return np.rint(totals / SCORE_STEP).astype(int)


def _regressions(covariance: np.ndarray, patterns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pattern, the slopes of every probe on those sat, and the covariance left over."""
    both = patterns[:, :, None] & patterns[:, None, :]
    slopes = covariance @ (np.linalg.inv(np.where(both, covariance, np.eye(len(both[0])))) * both)
    return slopes, covariance - slopes @ covariance


def _fit_normal(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Means and covariance by EM, on each pattern's sufficient statistics.

    One imaginary child with unrelated scores keeps the covariance invertible where a probe's
    scores are all alike, or few children sat a pair of probes.
    """
    first, pattern = distinct_rows(~np.isnan(scores))
    patterns = ~np.isnan(scores[first])
    members = [np.nan_to_num(scores[pattern == number]) for number in range(len(patterns))]
    n = np.bincount(pattern)
    centres = np.array([own.mean(axis=0) for own in members])
    scatters = np.array([(own - c).T @ (own - c) for own, c in zip(members, centres, strict=True)])
    prior = np.diag(np.maximum(np.nanvar(scores, axis=0), SCORE_STEP**2))
    mean, covariance = np.nanmean(scores, axis=0), prior
    for _ in range(MAX_STEPS):
        slopes, unexplained = _regressions(covariance, patterns)
        filled = mean + np.einsum("pij,pj->pi", slopes, centres - mean)
        before = np.append(mean, covariance)
        mean = n @ filled / n.sum()
        within = slopes @ scatters @ slopes.transpose(0, 2, 1) + n[:, None, None] * unexplained
        between = (n * (filled - mean).T) @ (filled - mean)
        covariance = (within.sum(axis=0) + between + prior) / (n.sum() + 1)
        covariance = (covariance + covariance.T) / 2
        if np.allclose(np.append(mean, covariance), before, rtol=0, atol=TOLERANCE):
            break
    return mean, covariance
