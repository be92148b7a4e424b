"""Each person's posterior given the items and the population, as a normal with its moments.

The mode will not do for a mean: most children get nearly everything right, so the posterior of
θ is skewed. Expectation propagation replaces each trait's likelihood by the normal "site" that
gives the same posterior mean and variance, found by quadrature around the mode.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import logsumexp, softmax

from rt_platform.scoring.likelihood import Draw, Responses, derivatives, log_likelihood

# Nodes in SDs from the mode, and the logs of their weights for a plain integral.
_NODES, _WEIGHTS = hermegauss(15)
GAUSS_HERMITE = _NODES, np.log(_WEIGHTS) + _NODES**2 / 2
# Heavy-tailed times can give a speed a long shoulder, or a second mode.
EVEN_STEPS = np.linspace(-12, 12, 41), np.full(41, np.log(0.6))
SWEEPS = 4
MAX_NEWTON_STEPS = 50
# The mode only places the quadrature's nodes.
MODE_TOLERANCE = 1e-3


@dataclass(frozen=True)
class Normal:
    """A multivariate normal for each person."""

    mean: np.ndarray  # persons by traits
    covariance: np.ndarray  # persons by traits by traits

    @property
    def variance(self) -> np.ndarray:
        return np.diagonal(self.covariance, axis1=1, axis2=2)

    def sample(self, rng: np.random.Generator) -> np.ndarray:
        noise = rng.standard_normal(self.mean.shape)
        return self.mean + _times(np.linalg.cholesky(self.covariance), noise)


class PersonPosterior:
    """The sites at the calibration's posterior mean, from which those at any draw follow.

    `log_evidence` is that of each person's responses there, with the person integrated out.
    """

    def __init__(self, rows: Responses, centre: Draw) -> None:
        self.rows = rows
        self._precision, self._shift, self.log_evidence = _sites(rows, centre)
        self.mean = _combine(rows, centre, self._precision, self._shift).mean
        self._gradient, self._information = derivatives(rows, centre, self.mean)

    def given(self, draw: Draw) -> Normal:
        """The posterior under one draw: each site moves as the likelihood's derivatives do."""
        gradient, information = derivatives(self.rows, draw, self.mean)
        least = np.clip(self._precision, _least_precision(draw), 0)
        precision = np.maximum(self._precision + information - self._information, least)
        shift = self._shift + gradient - self._gradient + (precision - self._precision) * self.mean
        return _combine(self.rows, draw, precision, shift)

    def sd(self, draws: Iterable[Draw]) -> np.ndarray:
        """The SD with the calibration's own uncertainty, by the law of total variance."""
        total, n = np.zeros_like(self.mean), 0
        for normal in map(self.given, draws):
            total += normal.variance + (normal.mean - self.mean) ** 2
            n += 1
        return np.sqrt(total / n)


def _sites(rows: Responses, draw: Draw) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each site's precision and shift (precision times mean), and each person's log evidence."""
    mode = _mode(rows, draw)
    gradient, precision = derivatives(rows, draw, mode)
    shift = gradient + precision * mode
    nodes, log_weights = EVEN_STEPS if draw.residual.shape else GAUSS_HERMITE
    sd = np.sqrt(_combine(rows, draw, precision, shift).variance)
    grid = mode + sd * nodes[:, None, None]
    log_mass = np.stack([log_likelihood(rows, draw, traits) for traits in grid])
    log_mass += log_weights[:, None, None] + np.log(sd)
    for _ in range(SWEEPS):
        # The cavity is what the population and the person's other traits say of this one.
        current = _combine(rows, draw, precision, shift)
        cavity_precision = 1 / current.variance - precision
        cavity_shift = current.mean / current.variance - shift
        weights = softmax(log_mass + cavity_shift * grid - cavity_precision * grid**2 / 2, axis=0)
        mean = (weights * grid).sum(axis=0)
        variance = (weights * (grid - mean) ** 2).sum(axis=0)
        precision = np.maximum(1 / variance - cavity_precision, _least_precision(draw))
        shift = mean * (precision + cavity_precision) - cavity_shift
    return precision, shift, _log_evidence(rows, draw, precision, shift, grid, log_mass)


def _least_precision(draw: Draw) -> np.ndarray:
    """A site may widen a posterior, but never so far that its product with others is improper."""
    variance = np.diag(draw.covariance)
    correlation = draw.covariance / np.sqrt(np.outer(variance, variance))
    return -0.7 / (variance * np.linalg.eigvalsh(correlation)[-1])


def _log_evidence(
    rows: Responses,
    draw: Draw,
    precision: np.ndarray,
    shift: np.ndarray,
    grid: np.ndarray,
    log_mass: np.ndarray,
) -> np.ndarray:
    """That of the sites, times each true likelihood's mean ratio to its site."""
    normal = _combine(rows, draw, precision, shift)
    at_mean = shift * normal.mean - precision * normal.mean**2 / 2
    of_sites = at_mean.sum(axis=1) + log_population_density(rows, draw, normal.mean)
    of_sites += np.linalg.slogdet(2 * np.pi * normal.covariance)[1] / 2
    marginal = (
        -((grid - normal.mean) ** 2 / normal.variance + np.log(2 * np.pi * normal.variance)) / 2
    )
    ratios = logsumexp(log_mass + marginal - shift * grid + precision * grid**2 / 2, axis=0)
    return of_sites + ratios.sum(axis=1)


def log_population_density(rows: Responses, draw: Draw, traits: np.ndarray) -> np.ndarray:
    away = traits - draw.term_mean[rows.term]
    squares = (away @ np.linalg.inv(draw.covariance) * away).sum(axis=1)
    return -(squares + np.linalg.slogdet(2 * np.pi * draw.covariance)[1]) / 2


def _mode(rows: Responses, draw: Draw) -> np.ndarray:
    traits = draw.term_mean[rows.term]
    for _ in range(MAX_NEWTON_STEPS):
        gradient, information = derivatives(rows, draw, traits)
        step = _combine(rows, draw, information, gradient + information * traits).mean - traits
        size = np.abs(step).max(axis=1, keepdims=True)
        # A person who has converged stays put, however long the others take.
        moving = size > MODE_TOLERANCE
        if not moving.any():
            break
        # On a logistic likelihood, steps longer than 1 can overshoot for ever.
        traits = traits + moving * step / np.maximum(size, 1)
    return traits


def _combine(rows: Responses, draw: Draw, precision: np.ndarray, shift: np.ndarray) -> Normal:
    """The population's distribution times each person's sites."""
    population = np.linalg.inv(draw.covariance)
    covariance = np.linalg.inv(population + precision[:, :, None] * np.eye(len(population)))
    return Normal(_times(covariance, shift + (draw.term_mean @ population)[rows.term]), covariance)


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (matrices * vectors[:, None, :]).sum(axis=2)
