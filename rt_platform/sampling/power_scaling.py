"""Prior sensitivity by power-scaling (Kallioinen and others, 2023), which needs no refit.

Raising the prior to a power α reweights each draw by its prior density to the power α − 1. The
sensitivity is how far that moves a parameter's distribution, and equals ArviZ's `psens`.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

NO_CONCERN, CONFLICT, DOMINANT = DIAGNOSES = ("none", "prior_data_conflict", "dominant_prior")

# So near 1 that the weights are almost equal, and need no Pareto smoothing.
POWER = 1.01
# With no data the share is 1 under a normal prior, but only 0.5 to 0.6 under bounded ones.
DOMINANT_SHARE = 1 / 3


def prior_sensitivity(
    draws: Mapping[str, ArrayLike], log_prior: ArrayLike, threshold: float
) -> pd.DataFrame:
    """One row for each parameter in `draws`, whose arrays have the shape of `log_prior`.

    `log_prior` sums the top-level priors alone. The distributions of persons and items given
    their SDs are the model's structure: scaling those would flag every hierarchical model.
    """
    log_density = np.ravel(log_prior).astype(float)
    log_density -= log_density.mean()
    table = pd.DataFrame(
        [(name, *_response(np.ravel(values), log_density)) for name, values in draws.items()],
        columns=["parameter", "sensitivity", "mean_shift", "prior_share"],
    )
    passed = table["sensitivity"] <= threshold
    # A prior that matters either supplies much of the precision, or pulls against the data.
    concern = np.where(table["prior_share"] >= DOMINANT_SHARE, DOMINANT, CONFLICT)
    return table.assign(diagnosis=np.where(passed, NO_CONCERN, concern), passed=passed)


def _response(values: np.ndarray, log_prior: np.ndarray) -> tuple[float, float, float]:
    """The sensitivity, and the derivatives in α of the mean (in SDs) and of the log precision."""
    from scipy.special import ndtri

    if np.ptp(values) == 0:
        return 0.0, 0.0, 0.0
    z = (values - values.mean()) / values.std()
    distances = [
        max(_distance(z, weights), _distance(-z, weights))
        for weights in (np.exp((power - 1) * log_prior) for power in (1 / POWER, POWER))
    ]
    # On the raw scale, a pull that trims an SD's long right tail would pass for precision.
    normal_scores = ndtri((pd.Series(values).rank().to_numpy() - 0.5) / len(values))
    # The derivative of a posterior expectation is its covariance with the log prior.
    return (
        float(np.mean(distances) / np.log2(POWER)),
        float(np.mean(z * log_prior)),
        float(np.clip(-np.mean(normal_scores**2 * log_prior), 0, 1)),
    )


def _distance(values: np.ndarray, weights: np.ndarray) -> float:
    """The cumulative Jensen-Shannon distance between the draws and the reweighted draws."""
    order = np.argsort(values)
    widths = np.diff(values[order])
    plain = np.arange(1, len(values)) / len(values)
    weighted = np.cumsum(weights[order] / weights.sum())[:-1]
    middle = (plain + weighted) / 2
    divergence = plain * np.log2(plain / middle) + weighted * np.log2(weighted / middle)
    return float(np.sqrt(max(widths @ divergence, 0) / (widths @ (plain + weighted))))
