"""A monotone curve of percentile on scale score, which a few bad records cannot bend."""

import numpy as np

# A repeated median needs this many distinct scores to outvote one bad record.
SCORES_FOR_A_SLOPE = 4
MAX_SLOPE_RECORDS = 500  # its cost is quadratic


def expected_percentile(score: np.ndarray, percentile: np.ndarray, norm_sd: float) -> np.ndarray:
    """The curve at each record's score.

    Under a normal norm the probit of the percentile is a line in the score. Siegel's repeated
    medians find that line, a running median of what is left follows a norm that is not normal,
    and isotonic regression keeps the sum from ever falling.
    """
    from scipy.ndimage import median_filter
    from scipy.optimize import isotonic_regression
    from scipy.special import ndtr, ndtri

    order = np.lexsort((percentile, score))
    x, probit = score[order], ndtri(percentile[order].clip(0.5, 99.5) / 100)
    line = _slope(x, probit, norm_sd) * x
    line += np.median(probit - line)
    # Beyond either end the line itself votes, so bad records there have no more say than others.
    bend = median_filter(probit - line, size=2 * max(4, len(x) // 10) + 1, mode="constant")
    scores, at, ties = np.unique(x, return_inverse=True, return_counts=True)
    curve = isotonic_regression(np.bincount(at, line + bend) / ties, weights=ties).x
    return 100 * ndtr(curve[np.searchsorted(scores, score)])


def _slope(score: np.ndarray, probit: np.ndarray, norm_sd: float) -> float:
    from scipy.stats import siegelslopes

    even = np.unique(np.linspace(0, len(score) - 1, MAX_SLOPE_RECORDS).astype(int))
    if len(np.unique(score[even])) < SCORES_FOR_A_SLOPE:
        return 1 / norm_sd
    return max(float(siegelslopes(probit[even], score[even]).slope), 0)
