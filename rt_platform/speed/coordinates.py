"""The coordinates that speed.stan samples in: its data for them, and the way back to persons."""

from typing import Any

import numpy as np

from rt_platform.sampling.problem import Variables
from rt_platform.speed.approximation import Approximation
from rt_platform.speed.layout import LEAST_SD, Layout

# A direction is left alone if its variance is within a factor of exp(this) of the rest.
_LEAST_LOG_STRETCH, _MOST_MODES = 0.3, 40
# Persons follow a direction if, held still, they would add this share to its precision.
_LEAST_DRAG, _MOST_SHIFTS_OF_A_TRAIT = 0.3, 8
# The persons' own coordinates hold these back, so they are sent further than their SDs suggest.
_WIDER_POPULATION, _WIDER_SHAPE = 1.12, 1.3


def coordinates(layout: Layout, approximation: Approximation) -> dict[str, Any]:
    data = {
        "person_information": approximation.persons.information,
        "person_pull": approximation.persons.pull,
        "item_information": approximation.items.information,
        "item_pull": approximation.items.pull,
        **_modes(layout, approximation),
        **_shifts(layout, approximation),
    }
    # The last bits vary with BLAS's threads, and would move every draw. Adding 0 clears −0.0.
    return {name: np.round(values, 6) + 0 for name, values in data.items()}


def _modes(layout: Layout, approximation: Approximation) -> dict[str, Any]:
    """Directions in which the posterior is far wider or narrower than one parameter suggests.

    Only the persons' prior resists a move of all items together, for one, as persons move to match.
    """
    shared, at = approximation.shared, layout.location
    tie = (LEAST_SD + np.exp(shared[layout.item_sd, None])) ** -2
    spread = (tie + approximation.items.information.reshape(at.shape)) ** -0.5
    # Stan scales each location by its spread, about a centre that follows the items' mean.
    by_raw = np.eye(layout.size)
    by_raw[at, at], by_raw[at, layout.item_mean[:, None]] = spread, spread**2 * tie
    precision = by_raw.T @ approximation.precision @ by_raw
    origin, scale = shared.copy(), np.diag(precision) ** -0.5
    origin[at], scale[at] = 0, 1
    values, vectors = _eigen(precision * np.outer(scale, scale))
    kept = _largest(np.abs(np.log(values)), _LEAST_LOG_STRETCH, _MOST_MODES)
    scale[layout.population] *= _WIDER_POPULATION
    scale[layout.residual[0]] *= _WIDER_POPULATION
    scale[layout.residual[1:]] *= _WIDER_SHAPE
    # Near 0 a tail weight's posterior has a flat shelf, which its curvature does not show.
    tails = layout.residual[2:3]
    scale[tails] *= 1 + 2 * np.minimum(scale[tails] / origin[tails], 0.3)
    return {
        "n_shared": layout.size,
        "origin": origin,
        "scale": scale,
        "n_modes": len(kept),
        "mode_direction": vectors[:, kept].T,
        "mode_stretch": vectors[:, kept] * (values[kept] ** -0.5 - 1),
    }


def _shifts(layout: Layout, approximation: Approximation) -> dict[str, Any]:
    """For each trait, the directions of the shared parameters that move persons the furthest."""
    n, n_traits = layout.n_linear, approximation.person_variance.shape[1]
    root = np.linalg.cholesky(approximation.precision[:n, :n])
    by_standard = np.linalg.inv(root).T
    gauges, loadings, traits = [], [], []
    for trait, variance in enumerate(approximation.person_variance.T):
        coupling = approximation.coupling[trait::n_traits]
        drag = (coupling.T @ (coupling * variance[:, None])) @ by_standard
        values, vectors = _eigen(by_standard.T @ drag)
        kept = vectors[:, _largest(values, _LEAST_DRAG, _MOST_SHIFTS_OF_A_TRAIT)]
        gauges.append((root @ kept).T)
        loadings.append(-(coupling @ (by_standard @ kept)))
        traits += [trait + 1] * kept.shape[1]
    gauge = np.pad(np.vstack(gauges), ((0, 0), (0, layout.size - n)))
    return {
        "n_shifts": len(traits),
        "shift_gauge": gauge,
        "shift_origin": gauge @ approximation.shared,
        "shift_loading": np.hstack(loadings),
        "shift_trait": np.array(traits),
    }


def _eigen(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = np.linalg.eigh(matrix)
    # LAPACK's choice of sign is arbitrary.
    return values, vectors * np.where(np.sqrt(np.arange(1, len(values) + 1)) @ vectors < 0, -1, 1)


def _largest(values: np.ndarray, least: float, most: int) -> np.ndarray:
    return np.argsort(-values)[: np.clip((values > least).sum(), 1, most)]


def person_traits(data: dict[str, Any], term: np.ndarray, draws: Variables) -> np.ndarray:
    """By draw, person and trait: `plain_person_traits`, plus the mean of each person's `term`.

    Stan would have to print every person a second time to give these.
    """
    traits, precision = range(draws["precision"].shape[1]), draws["precision"][..., None]
    factor: dict[tuple[int, int], np.ndarray] = {}
    values: list[np.ndarray] = []
    for i in traits:
        for j in range(i + 1):
            entry = precision[:, i, j] - sum(factor[i, k] * factor[j, k] for k in range(j))
            on_diagonal = i == j
            factor[i, j] = (
                np.sqrt(entry + data["person_information"][:, i])
                if on_diagonal
                else entry / factor[j, j]
            )
        own = data["shift_trait"] == i + 1
        pull = data["person_pull"][:, i] + draws["shift"][:, own] @ data["shift_loading"][:, own].T
        values.append((pull - sum(factor[i, k] * values[k] for k in range(i))) / factor[i, i])
    for i in reversed(traits):
        later = sum(factor[k, i] * values[k] for k in traits[i + 1 :])
        values[i] = (values[i] + draws["z_person"][..., i] - later) / factor[i, i]
    means = draws["term_mean"].reshape(len(precision), len(traits), -1)
    return (np.stack(values, axis=1) + means[..., term]).transpose(0, 2, 1)
