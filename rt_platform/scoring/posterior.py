"""Each person's posterior given the items and the population, as a normal with its moments.

The mode will not do for a mean: most children get nearly everything right, so the posterior of
θ is skewed. Expectation propagation replaces each trait's likelihood by the normal "site" that
gives the same posterior mean and variance, found by quadrature around the mode.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import softmax

from rt_platform.scoring.likelihood import Draw, Responses, derivatives, log_likelihood

NODES, WEIGHTS = hermegauss(15)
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
    """The sites at the calibration's posterior mean, from which those at any draw follow."""

    def __init__(self, rows: Responses, centre: Draw) -> None:
        self._rows = rows
        self._precision, self._shift = _sites(rows, centre)
        self.mean = _combine(centre, self._precision, self._shift).mean
        self._gradient, self._information = derivatives(rows, centre, self.mean)

    def given(self, draw: Draw) -> Normal:
        """The posterior under one draw: each site moves as the likelihood's derivatives do."""
        gradient, information = derivatives(self._rows, draw, self.mean)
        precision = np.maximum(self._precision + information - self._information, 0)
        shift = self._shift + gradient - self._gradient + (precision - self._precision) * self.mean
        return _combine(draw, precision, shift)

    def sd(self, draws: Iterable[Draw]) -> np.ndarray:
        """The SD with the calibration's own uncertainty, by the law of total variance."""
        total, n = np.zeros_like(self.mean), 0
        for normal in map(self.given, draws):
            total += normal.variance + (normal.mean - self.mean) ** 2
            n += 1
        return np.sqrt(total / n)


def _sites(rows: Responses, draw: Draw) -> tuple[np.ndarray, np.ndarray]:
    """Each site's precision, and its shift (precision times mean)."""
    mode = _mode(rows, draw)
    gradient, precision = derivatives(rows, draw, mode)
    shift = gradient + precision * mode
    grid = mode + np.sqrt(_combine(draw, precision, shift).variance) * NODES[:, None, None]
    log_mass = np.stack([log_likelihood(rows, draw, traits) for traits in grid])
    log_mass += (np.log(WEIGHTS) + NODES**2 / 2)[:, None, None]
    for _ in range(SWEEPS):
        # The cavity is what the population and the person's other traits say of this one.
        current = _combine(draw, precision, shift)
        cavity_precision = 1 / current.variance - precision
        cavity_shift = current.mean / current.variance - shift
        weights = softmax(log_mass + cavity_shift * grid - cavity_precision * grid**2 / 2, axis=0)
        mean = (weights * grid).sum(axis=0)
        variance = (weights * (grid - mean) ** 2).sum(axis=0)
        precision, shift = 1 / variance - cavity_precision, mean / variance - cavity_shift
    return precision, shift


def _mode(rows: Responses, draw: Draw) -> np.ndarray:
    traits = np.zeros((rows.n_persons, len(draw.covariance)))
    for _ in range(MAX_NEWTON_STEPS):
        gradient, information = derivatives(rows, draw, traits)
        step = _combine(draw, information, gradient + information * traits).mean - traits
        size = np.abs(step).max(axis=1, keepdims=True)
        # A person who has converged stays put, however long the others take.
        moving = size > MODE_TOLERANCE
        if not moving.any():
            break
        # On a logistic likelihood, steps longer than 1 can overshoot for ever.
        traits = traits + moving * step / np.maximum(size, 1)
    return traits


def _combine(draw: Draw, precision: np.ndarray, shift: np.ndarray) -> Normal:
    """The population's distribution times each person's sites."""
    population = np.linalg.inv(draw.covariance)
    covariance = np.linalg.inv(population + precision[:, :, None] * np.eye(len(population)))
    return Normal(_times(covariance, shift), covariance)


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (matrices * vectors[:, None, :]).sum(axis=2)
