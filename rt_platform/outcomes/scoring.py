"""The posterior of attainment for each pattern of evidence, by quadrature over a fit's draws."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rt_platform.outcomes.design import DAYS_PER_UNIT, PackDesign
from rt_platform.outcomes.norms import norm_cut
from rt_platform.outcomes.patterns import Patterns

# Averaging over this many draws leaves an error of about 0.002 in a probability.
SCORING_DRAWS = 500
# The grid, in SDs of attainment given PAT alone.
NODES = np.linspace(-7, 7, 81)
STEP = NODES[1] - NODES[0]
CHUNK = 8  # patterns at a time, so that patterns × draws × nodes stays in the processor's cache


@dataclass(frozen=True)
class Parameters:
    """Draws, along the last axis, with the zeros that the design fixes filled in."""

    mu: np.ndarray
    delta: np.ndarray
    sigma_eta: np.ndarray
    sigma_pat: np.ndarray
    sigma_time: np.ndarray
    # By year level, the rating's predictor is intercept + slope · η.
    intercept: np.ndarray
    slope: np.ndarray
    thresholds: np.ndarray  # τ between −∞ and ∞


@dataclass(frozen=True)
class Posteriors:
    """Row p is pattern p."""

    eta: np.ndarray
    density: np.ndarray
    summary: pd.DataFrame  # eta_hat, eta_se, eta_q05, eta_q95, eta_z, p_below_p25


def posteriors(patterns: Patterns, draws: pd.DataFrame, design: PackDesign) -> Posteriors:
    """Score every pattern. `draws` has a column for each parameter, named as in the fit's table."""
    parameters = _parameters(draws, design)
    level = design.levels.index.get_indexer(patterns.table["year_level"])
    rating = patterns.table["rating"].fillna(0).to_numpy(int)
    cut = norm_cut(design.levels, 25).to_numpy()[level]
    records = _record_arrays(patterns.records, design)
    eta, density = np.empty((2, len(level), len(NODES)))
    for start in range(0, len(level), CHUNK):
        chunk = np.arange(start, min(start + CHUNK, len(level)))
        mean, variance = _given_pat(chunk, level[chunk], records, parameters)
        eta[chunk] = grid = _grid(mean, variance, cut[chunk])
        weight = np.exp((grid[:, None] - mean[..., None]) ** 2 * (-0.5 / variance[..., None]))
        weight *= _rating_likelihood(grid, level[chunk], rating[chunk], parameters)
        # The draws are already conditioned on this child, so each one counts equally.
        mass = (weight / weight.sum(axis=2, keepdims=True)).mean(axis=1)
        density[chunk] = mass / (grid[:, [1]] - grid[:, [0]])
    return Posteriors(eta, density, _summary(eta, density, cut, design.levels.iloc[level]))


def _parameters(draws: pd.DataFrame, design: PackDesign) -> Parameters:
    draws = draws.iloc[np.unique(np.linspace(0, len(draws) - 1, SCORING_DRAWS).astype(int))]

    def vector(name: str, elements: pd.Index | list[str] | range) -> np.ndarray:
        columns = [f"{name}[{element}]" for element in elements]
        return draws.reindex(columns=columns, fill_value=0.0).to_numpy().T

    levels = design.levels
    steepness = draws["lambda"].to_numpy() if design.rated_levels else np.zeros(len(draws))
    slope = steepness / levels[["unit"]].to_numpy()
    open_end = np.full(len(draws), np.inf)
    return Parameters(
        mu=vector("mu", levels.index),
        delta=vector("delta", design.types),
        sigma_eta=draws["sigma_eta"].to_numpy(),
        sigma_pat=draws["sigma_pat"].to_numpy(),
        sigma_time=draws["sigma_time"].to_numpy(),
        intercept=vector("alpha", levels.index) - slope * levels[["origin"]].to_numpy(),
        slope=slope,
        thresholds=np.vstack([-open_end, vector("tau", range(1, design.categories)), open_end]),
    )


def _record_arrays(records: pd.DataFrame, design: PackDesign) -> dict[str, np.ndarray]:
    return {
        "pattern": records["pattern"].to_numpy(int),
        "type": pd.Index(design.types).get_indexer(records["pat_type"]),
        "score": records[["carried_score"]].to_numpy(float),
        "se": records[["se"]].to_numpy(float),
        "distance": records[["distance_days"]].to_numpy(float) / DAYS_PER_UNIT,
    }


def _given_pat(
    chunk: np.ndarray, level: np.ndarray, records: dict[str, np.ndarray], draw: Parameters
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of η after PAT, which is conjugate, by pattern and draw."""
    own = slice(*np.searchsorted(records["pattern"], [chunk[0], chunk[-1] + 1]))
    noise = draw.sigma_pat**2 + (draw.sigma_time * records["distance"][own]) ** 2
    precision = 1 / (noise + records["se"][own] ** 2)
    reading = records["score"][own] - draw.delta[records["type"][own]]
    belongs = chunk[:, None] == records["pattern"][own]
    variance = 1 / (draw.sigma_eta**-2 + belongs @ precision)
    mean = variance * (draw.mu[level] * draw.sigma_eta**-2 + belongs @ (precision * reading))
    return mean, variance


def _grid(mean: np.ndarray, variance: np.ndarray, cut: np.ndarray) -> np.ndarray:
    """An even grid for each pattern, slid so that the P25 cut falls on a node."""
    spread = np.sqrt(variance.mean(axis=1) + mean.var(axis=1))
    step = STEP * spread
    centre = cut + step * np.round((mean.mean(axis=1) - cut) / step)
    return centre[:, None] + spread[:, None] * NODES


def _rating_likelihood(
    grid: np.ndarray, level: np.ndarray, rating: np.ndarray, draw: Parameters
) -> np.ndarray:
    """The ordered-logistic probability, up to a factor free of η. A rating of 0 means none."""
    lower = draw.thresholds[np.maximum(rating - 1, 0)] - draw.intercept[level]
    upper = draw.thresholds[np.where(rating > 0, rating, -1)] - draw.intercept[level]
    odds = np.exp(draw.slope[level][..., None] * (grid - grid[:, [len(NODES) // 2]])[:, None])
    middle = draw.slope[level] * grid[:, [len(NODES) // 2]]
    under = np.exp(lower - middle)[..., None]
    over = np.exp(middle - upper)[..., None]
    return odds / ((odds + under) * (1 + odds * over))


def _summary(
    eta: np.ndarray, density: np.ndarray, cut: np.ndarray, norms: pd.DataFrame
) -> pd.DataFrame:
    from scipy.interpolate import CubicSpline

    step = eta[:, 1] - eta[:, 0]
    mass = density * step[:, None]
    mean = (mass * eta).sum(axis=1)
    node = np.arange(len(NODES))
    cdf = CubicSpline(node, mass, axis=1).antiderivative()(node).clip(0, 1)
    at_cut = np.round((cut - eta[:, 0]) / step).astype(int).clip(0, node[-1])
    return pd.DataFrame(
        {
            "eta_hat": mean,
            "eta_se": np.sqrt((mass * (eta - mean[:, None]) ** 2).sum(axis=1)),
            "eta_q05": eta[:, 0] + step * _crossing(cdf, 0.05),
            "eta_q95": eta[:, 0] + step * _crossing(cdf, 0.95),
            "eta_z": (mean - norms["norm_mean"].to_numpy()) / norms["norm_sd"].to_numpy(),
            "p_below_p25": cdf[np.arange(len(cdf)), at_cut],
        }
    )


def _crossing(cdf: np.ndarray, probability: float) -> np.ndarray:
    """The fractional node at which each CDF reaches `probability`; its probit is near linear."""
    from scipy.special import ndtri

    before = (cdf < probability).sum(axis=1) - 1
    low, high = (ndtri(cdf[np.arange(len(cdf)), node]) for node in (before, before + 1))
    return before + (ndtri(probability) - low) / (high - low)
