"""Each response's log likelihood as a quadratic in its expected value, near a rough estimate.

Slopes and curvatures are averaged over that value's own uncertainty, its `variance`.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import expit

from rt_platform.scoring.residual import Residual, Shape
from rt_platform.speed.design import Design
from rt_platform.speed.layout import LEAST_SIGMA_RT

_STEP = 1e-4
_LEAST_WEIGHT = 1e-4
_NODES, _WEIGHTS = hermegauss(24)
_DECILES = np.linspace(0.05, 0.95, 10)


@dataclass(frozen=True)
class ResidualTerms:
    """What the times say of the residual's parameters, which are by parameter and speed."""

    slope: np.ndarray
    # By row and parameter: the change of expected log time that a change in it most resembles.
    like_location: np.ndarray
    information: np.ndarray  # by speed and two parameters: what a row has beyond that


def of_scores(
    score: np.ndarray, logit: np.ndarray, variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's slope and weight."""
    flattening = (1 + np.pi * variance / 8) ** -0.5  # the probit approximation of the average
    right = expit(flattening * logit)
    return score - right, np.maximum(flattening * right * (1 - right), _LEAST_WEIGHT)


def of_times(
    design: Design, entries: np.ndarray, location: np.ndarray, variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray, ResidualTerms]:
    """Each row's slope and weight, by a three-point rule, under the residual of these entries."""
    reach = np.sqrt(3 * variance)

    def at_nodes(residual: Residual) -> np.ndarray:
        own = residual[design.speed]
        bounds = design.log_lower, design.log_upper
        return np.array([own.log_likelihood(*bounds, location + n * reach) for n in (-1, 0, 1)])

    residual, *moved = (_residual(design, e) for e in _each_moved(entries))
    below, middle, above = nodes = at_nodes(residual)
    changes = [np.array([1, 4, 1]) / 6 @ (at_nodes(other) - nodes) / _STEP for other in moved]
    like_location, information = _expected_information(design, residual, moved, location)
    slopes = np.array([np.bincount(design.speed, change) for change in changes])
    return (
        (above - below) / (2 * reach),
        np.maximum((2 * middle - above - below) / reach**2, _LEAST_WEIGHT),
        ResidualTerms(slopes, like_location, information),
    )


def _each_moved(entries: np.ndarray) -> list[np.ndarray]:
    return [entries, *(entries + _STEP * unit[:, None] for unit in np.eye(len(entries)))]


def _residual(design: Design, entries: np.ndarray) -> Residual:
    shape = (
        Shape.of(entries[1], entries[2], entries[3], design.reference) if entries[1:].size else None
    )
    return Residual(LEAST_SIGMA_RT + np.exp(entries[0]), shape)


def _expected_information(
    design: Design, residual: Residual, moved: list[Residual], location: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fisher's information in an exact time, at each speed's deciles of expected log time."""
    like_location, information = np.empty((len(location), len(moved))), []
    for speed in range(len(design.speeds)):
        own, index = design.speed == speed, np.array([speed])
        deciles = np.quantile(location[own], _DECILES)
        at = np.repeat(deciles[:, None], len(_NODES), axis=1)
        times = residual[index].log_time(at, _NODES)
        values = [residual[index].log_likelihood(times, times, at + _STEP)]
        values += [other[index].log_likelihood(times, times, at) for other in moved]
        scores = (np.array(values) - residual[index].log_likelihood(times, times, at)) / _STEP
        fisher = np.einsum("adn,bdn,n->dab", scores, scores, _WEIGHTS / _WEIGHTS.sum())
        ratio = fisher[:, 0, 1:] / fisher[:, :1, 0]
        like_location[own] = np.transpose([np.interp(location[own], deciles, r) for r in ratio.T])
        information.append((fisher[:, 1:, 1:] - ratio[:, :, None] * fisher[:, :1, 1:]).mean(axis=0))
    return like_location, np.array(information)
