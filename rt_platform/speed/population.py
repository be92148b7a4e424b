"""The persons' covariance in the sampler's coordinates, and what the persons say of it."""

from itertools import combinations

import numpy as np

from rt_platform.speed.layout import LEAST_SD

_STEP = 1e-5
_LKJ_PRECISION = 4  # about that of LKJ(2) on Fisher's z


def covariance(entries: np.ndarray, n_traits: int) -> np.ndarray:
    """As `covariance_factor` in speed.stan. A speed-only model has no partial correlations."""
    partial = np.eye(n_traits)
    pairs = combinations(range(n_traits), 2)
    for (first, second), z in zip(pairs, entries[n_traits:], strict=False):
        partial[second, first] = np.tanh(z)
    unexplained = np.cumprod(np.sqrt(1 - partial[:, :-1] ** 2), axis=1)
    factor = partial * np.column_stack([np.ones(n_traits), unexplained])
    factor *= LEAST_SD + np.exp(entries[:n_traits, None])
    return factor @ factor.T


def slope_and_information(
    entries: np.ndarray, means: np.ndarray, covariances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Of the log posterior, with the persons, who have these normal posteriors, integrated out."""
    n_traits = means.shape[1]
    now = covariance(entries, n_traits)
    moved = [covariance(entries + _STEP * unit, n_traits) for unit in np.eye(len(entries))]
    by_entry, precision = (np.array(moved) - now) / _STEP, np.linalg.inv(now)
    # The precision of each person's own estimate about the population's mean.
    marginal, pulled = precision - precision @ covariances @ precision, means @ precision
    slope = np.einsum("ij,aij->a", pulled.T @ pulled - marginal.sum(axis=0), by_entry) / 2
    products = np.tensordot(marginal, marginal, (0, 0))
    information = np.einsum("ijkl,ajk,bli->ab", products, by_entry, by_entry, optimize=True) / 2
    sds, pairs = np.split(entries, [n_traits])
    slope += np.concatenate([1 - np.exp(sds), -_LKJ_PRECISION * np.tanh(pairs)])
    prior = np.concatenate([np.ones(len(sds)), np.full(len(pairs), _LKJ_PRECISION)])
    return slope, information + np.diag(prior)
