"""Rank-normalised R-hat and effective sample sizes (Vehtari and others, 2021).

These equal ArviZ's, as a test holds, but take all parameters at once. ArviZ's loop over them, and
its import, cost more than sampling a small fit does.
"""

import numpy as np
import pandas as pd

_TAILS = (0.05, 0.95)


def convergence(draws: np.ndarray) -> pd.DataFrame:
    """r_hat, ess_bulk and ess_tail of each parameter, from draws by chain, draw and parameter."""
    draws = np.moveaxis(draws, 2, 0)
    half = draws.shape[2] // 2
    halves = np.concatenate([draws[..., :half], draws[..., -half:]], axis=1)
    scores = _normal_scores(halves)
    folded = _normal_scores(np.abs(halves - np.median(halves, axis=(1, 2), keepdims=True)))
    cuts = np.quantile(draws, _TAILS, axis=(1, 2), keepdims=True)
    table = pd.DataFrame(
        {
            "r_hat": np.maximum(_r_hat(scores), _r_hat(folded)),
            "ess_bulk": _ess(scores),
            "ess_tail": np.minimum(*(_ess(halves <= cut) for cut in cuts)),
        }
    )
    table.loc[np.isnan(draws).any(axis=(1, 2))] = np.nan
    return table


def bfmi(energy: np.ndarray) -> np.ndarray:
    """Each chain's E-BFMI (Betancourt, 2016), from energies by chain and draw."""
    return np.square(np.diff(energy)).mean(axis=1) / energy.var(axis=1, ddof=1)


def _normal_scores(chains: np.ndarray) -> np.ndarray:
    from scipy.special import ndtri

    ranks = pd.DataFrame(chains.reshape(len(chains), -1).T).rank().to_numpy().T
    return ndtri((ranks - 3 / 8) / (ranks.shape[1] + 1 / 4)).reshape(chains.shape)


def _r_hat(chains: np.ndarray) -> np.ndarray:
    within, between = chains.var(axis=2, ddof=1).mean(axis=1), chains.mean(axis=2).var(1, ddof=1)
    return np.sqrt(1 - 1 / chains.shape[2] + between / within)


def _ess(chains: np.ndarray) -> np.ndarray:
    """With Geyer's initial monotone sequence of sums of pairs of autocorrelations."""
    n, size = chains.shape[2], chains[0].size
    means = chains.mean(axis=2)
    power = np.abs(np.fft.rfft(chains - means[..., None], 2 * n)) ** 2
    autocovariance = np.fft.irfft(power.mean(axis=1))[:, :n] / n
    variance = autocovariance[:, :1] + means.var(axis=1, ddof=1, keepdims=True)
    rho = 1 - (autocovariance[:, :1] * n / (n - 1) - autocovariance) / variance
    rho[:, 0] = 1
    even, odd = rho[:, 0 : n - 2 : 2], rho[:, 1 : n - 1 : 2]
    pairs = even + odd
    kept = np.logical_and.accumulate(pairs > 0, axis=1)
    kept[:, -1] = False
    first_dropped = np.arange(len(rho)), kept.sum(axis=1)
    last = np.where(
        pairs[first_dropped] < 0, np.maximum(even[first_dropped], 0), even[first_dropped]
    )
    time = 2 * (np.minimum.accumulate(pairs, axis=1) * kept).sum(axis=1) + last - 1
    return size / np.where(variance[:, 0] == 0, 1, np.maximum(time, 1 / np.log10(size)))
