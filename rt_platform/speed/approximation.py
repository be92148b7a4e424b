"""A quick normal approximation of the posterior, from which the sampler takes its coordinates.

It is Newton's method on a linear mixed model, with the persons integrated out at each step.
Errors here slow the chains down; they cannot change what the chains converge to.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rt_platform.base.policy.sampling import Priors
from rt_platform.speed import population, quadratics
from rt_platform.speed.design import Design
from rt_platform.speed.layout import LEAST_SD, Layout

_MOST_STEPS = 25
_SETTLED_SDS = 0.5
_LONGEST_STEP, _LONGEST_SHAPE_STEP = 1.0, 0.3
_DENSE_ROWS = 4000


@dataclass(frozen=True)
class Likelihoods:
    """Persons' traits or items' locations, with about pull · x − information · x² / 2 in each."""

    information: np.ndarray
    pull: np.ndarray


@dataclass(frozen=True)
class Approximation:
    shared: np.ndarray  # the estimates, as `Layout` orders them
    precision: np.ndarray  # theirs, with the persons integrated out
    items: Likelihoods
    persons: Likelihoods  # by person and trait, about the term's mean
    person_variance: np.ndarray
    # By person and trait, and linear parameter: what a rise in that takes from the person's pull.
    coupling: sparse.csr_array


def approximate(design: Design, layout: Layout, priors: Priors) -> Approximation:
    estimate = _Estimate(design, layout, priors)
    for _ in range(_MOST_STEPS):
        approximation, moved_sds = estimate.step()
        if moved_sds < _SETTLED_SDS:
            break
    return approximation


class _Estimate:
    """An observation is a row's time or, after all the times, its score."""

    def __init__(self, design: Design, layout: Layout, priors: Priors) -> None:
        self._design, self._layout, self._priors = design, layout, priors
        sides, self._n_traits = len(layout.location), len(design.traits)
        trait = np.concatenate([design.model.joint + design.speed, 0 * design.speed][:sides])
        self._sign = np.repeat([-1.0, 1.0][:sides], len(design.item))
        self._cell = np.tile(design.person, sides) * self._n_traits + trait
        self._location = layout.location[:, design.item].ravel()
        self._linear = self._linear_terms(trait)

        self._shared = np.zeros(layout.size)
        self._shared[layout.location[0]] = self._shared[layout.item_mean[0]] = (
            design.reference.mean()
        )
        self._shared[layout.residual] = np.array([-0.5, 0, 0.3, 0])[: len(layout.residual), None]
        self._shared[layout.item_sd] = self._shared[layout.population[: self._n_traits]] = -0.7
        self._traits = np.zeros((len(design.persons), self._n_traits))
        self._variance = np.full(len(self._cell), 0.1)

    def _linear_terms(self, trait: np.ndarray) -> sparse.csr_array:
        """By observation and linear parameter: what it adds to the expected value."""
        design, layout, is_score = self._design, self._layout, self._sign > 0
        sides = len(layout.location)
        term_cell = trait * len(design.terms) + np.tile(design.term, sides)
        columns = [
            _indicators(self._location, layout.location.size + sides, np.ones(len(trait))),
            (np.tile(design.rapid, sides) * is_score)[:, None][:, : len(layout.gamma)],
            _indicators(term_cell, len(design.contrasts), self._sign)
            @ sparse.csr_array(design.contrasts),
        ]
        return sparse.hstack([sparse.csr_array(part) for part in columns], format="csr")

    def step(self) -> tuple[Approximation, float]:
        """The approximation at the present estimate, which then moves by so many of its SDs."""
        layout, shared, n = self._layout, self._shared, self._layout.n_linear
        slope, weight, residual, terms = self._quadratics()
        shape, size = self._traits.shape, self._traits.size
        information = np.bincount(self._cell, weight, size).reshape(shape)
        slopes = np.bincount(self._cell, self._sign * slope, size).reshape(shape)
        pull = slopes + information * self._traits
        among_persons = np.linalg.inv(population.covariance(shared[layout.population], shape[1]))
        covariances = np.linalg.inv(among_persons + information[:, :, None] * np.eye(shape[1]))
        variance = np.diagonal(covariances, axis1=1, axis2=2)
        means = np.einsum("pkl,pl->pk", covariances, pull)
        coupling = (_indicators(self._cell, size, self._sign * weight).T @ terms).tocsr()

        gradient, precision = self._linear_prior()
        gradient[: layout.residual[0, 0]] += self._linear.T @ slope
        gradient[layout.residual] += residual.slope
        gradient[:n] -= coupling.T @ (means - self._traits).ravel()
        precision[:n, :n] += (terms.T @ (terms * weight[:, None])).toarray()
        precision[:n, :n] -= _through_persons(coupling, covariances)
        n_rows = np.bincount(self._design.speed)
        spent = (variance * information).sum(axis=0)[-len(n_rows) :]
        for own, each, rows in zip(
            layout.residual.T, residual.information, n_rows - spent, strict=True
        ):
            precision[np.ix_(own, own)] += rows * each

        step = self._linear_step(gradient, precision)
        means -= np.einsum("pkl,pl->pk", covariances, (coupling @ step[:n]).reshape(shape))
        item_information = np.bincount(self._location, weight)
        item_pull = (
            np.bincount(self._location, slope) + item_information * shared[layout.location.ravel()]
        )
        items = Likelihoods(item_information, item_pull)
        item_variance = self._step_spreads(step, precision, item_information, means, covariances)

        self._shared = shared + step
        self._traits = self._traits + np.clip(means - self._traits, -_LONGEST_STEP, _LONGEST_STEP)
        self._variance = variance.ravel()[self._cell] + item_variance[self._location]
        moved = np.abs(self._shared - shared) * np.sqrt(np.diag(precision))
        persons = Likelihoods(information, pull)
        return Approximation(shared, precision, items, persons, variance, coupling), moved.max()

    def _linear_step(self, gradient: np.ndarray, precision: np.ndarray) -> np.ndarray:
        layout, n = self._layout, self._layout.n_linear
        step, free = np.zeros(layout.size), np.arange(layout.size) < n
        step[:n] = np.linalg.solve(precision[:n, :n], gradient[:n])
        if self._design.model.shaped:
            # The likelihood is flat at a tail weight of 0, and the posterior about this wide.
            least, tails = 0.8 * np.bincount(self._design.speed) ** -0.25, layout.residual[2]
            held = self._shared[tails] + step[tails] < least
            step[:], free[tails] = 0, ~held
            step[tails] = held * (least - self._shared[tails])
            step[free] = np.linalg.solve(
                precision[np.ix_(free, free)], (gradient - precision @ step)[free]
            )
            # Persons follow the spread's slope a step late, and a full step would overshoot.
            step[layout.residual[3]] *= 0.6
        longest = np.full(layout.size, _LONGEST_STEP)
        longest[layout.residual] = _LONGEST_SHAPE_STEP
        return step / max(1, np.abs(step / longest).max())

    def _quadratics(
        self,
    ) -> tuple[np.ndarray, np.ndarray, quadratics.ResidualTerms, sparse.csr_array]:
        """Each observation's slope and weight, and its terms with the residual's among them."""
        design, layout, n_rows = self._design, self._layout, len(self._design.item)
        expected = self._linear @ self._shared[: self._linear.shape[1]]
        expected += self._sign * self._traits.ravel()[self._cell]
        slope, weight, residual = quadratics.of_times(
            design, self._shared[layout.residual], expected[:n_rows], self._variance[:n_rows]
        )
        blocks = [
            _indicators(design.speed, len(design.speeds), like) for like in residual.like_location.T
        ]
        of_residual = sparse.hstack(blocks, format="csr")
        of_residual.resize(len(expected), layout.residual.size)
        if design.model.joint:
            more = quadratics.of_scores(design.score, expected[n_rows:], self._variance[n_rows:])
            slope, weight = np.append(slope, more[0]), np.append(weight, more[1])
        return slope, weight, residual, sparse.hstack([self._linear, of_residual], format="csr")

    def _linear_prior(self) -> tuple[np.ndarray, np.ndarray]:
        """The log prior's gradient and precision, over the linear parameters."""
        layout, shared, priors = self._layout, self._shared, self._priors
        precision = np.zeros((layout.size, layout.size))
        for own, mean, sd in zip(
            layout.location, layout.item_mean, shared[layout.item_sd], strict=True
        ):
            tie = (LEAST_SD + np.exp(sd)) ** -2
            precision[own, own], precision[mean, mean] = tie, tie * len(own)
            precision[own, mean] = precision[mean, own] = -tie
        centre, spread = np.zeros(layout.size), np.full(layout.size, np.inf)
        spread[layout.gamma] = spread[layout.residual] = 1
        spread[layout.item_mean] = [1, priors.b0_sd][: len(layout.item_mean)]
        spread[layout.contrast] = priors.term_mean_sd
        centre[layout.item_mean[0]] = np.log(5)
        return (centre - shared) / spread**2 - precision @ shared, precision + np.diag(spread**-2)

    def _step_spreads(
        self,
        step: np.ndarray,
        precision: np.ndarray,
        information: np.ndarray,
        means: np.ndarray,
        covariances: np.ndarray,
    ) -> np.ndarray:
        """Fill in the SDs' and correlations' steps and precisions; give the items' variances."""
        layout, shared = self._layout, self._shared + step
        own = layout.population
        slope, precision[np.ix_(own, own)] = population.slope_and_information(
            shared[own], means, covariances
        )
        step[own] = np.clip(np.linalg.solve(precision[np.ix_(own, own)], slope), -0.5, 0.5)

        # MacKay's evidence iteration. One imaginary item at 0.3 keeps the SD off zero.
        own, information = layout.item_sd, information.reshape(layout.location.shape)
        variance = 1 / (information + (LEAST_SD + np.exp(shared[own, None])) ** -2)
        squares = ((shared[layout.location] - shared[layout.item_mean, None]) ** 2).sum(axis=1)
        known = variance * information
        sd = np.clip(np.sqrt((squares + 0.3**2) / (known.sum(axis=1) + 1)), 0.03, 3)
        step[own] = np.log(sd - LEAST_SD) - shared[own]
        precision[own, own] = 1 + 2 * (known**2).sum(axis=1) * (1 - LEAST_SD / sd) ** 2
        return variance.ravel()


def _indicators(column: np.ndarray, n_columns: int, values: np.ndarray) -> sparse.csr_array:
    """One value in each row."""
    return sparse.csr_array((values, column, np.arange(len(column) + 1)), (len(column), n_columns))


def _through_persons(coupling: sparse.csr_array, covariances: np.ndarray) -> np.ndarray:
    """The precision that the shared parameters lose because persons can move to match them."""
    n_persons, n_traits = covariances.shape[:2]
    roots = np.linalg.cholesky(covariances).transpose(0, 2, 1)
    lost, each = np.zeros((coupling.shape[1],) * 2), _DENSE_ROWS // n_traits
    for first in range(0, n_persons, each):
        block = coupling[first * n_traits : (first + each) * n_traits].toarray()
        block = (roots[first : first + each] @ block.reshape(-1, n_traits, len(lost))).reshape(
            block.shape
        )
        lost += block.T @ block
    return lost
