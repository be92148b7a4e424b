"""The 2PL by marginal maximum likelihood, with EM on 61 points, and its EAP scores.

P(correct) = logistic(slope·θ + intercept). θ is standardised over all respondents:
θ ~ N(r·x, 1 − r·r), where the predictors x are uncorrelated and have variance 1. They are the
contrasts between terms and, last, the number of completed items within the term, whose
coefficient is 0 except in the latent regression.

Given θ, a child's likelihood depends only on the set of items seen and the slope-weighted score.
A time limit leaves few distinct sets, so the E-step never forms a child × item × point array.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit, log_softmax, logit

from rt_platform.achievement.distinct import distinct_rows
from rt_platform.base.policy.achievement import NotReached
from rt_platform.errors import PlatformError

THETA = np.linspace(-6, 6, 61)
MAX_REGRESSION = 0.98  # keeps the residual SD no smaller than the spacing of the points
TOLERANCE = 1e-4  # on the largest change of a parameter in one EM step
MAX_CYCLES = 1000


@dataclass(frozen=True)
class TwoPL:
    slope: np.ndarray
    intercept: np.ndarray
    regression: np.ndarray = field(default_factory=lambda: np.zeros(1))

    @classmethod
    def of(cls, vector: np.ndarray, n_items: int) -> "TwoPL":
        slope, intercept, regression = np.split(vector, [n_items, 2 * n_items])
        excess = max(float(np.linalg.norm(regression)) / MAX_REGRESSION, 1)
        return cls(slope, intercept, regression / excess)

    @property
    def vector(self) -> np.ndarray:
        return np.concatenate([self.slope, self.intercept, self.regression])

    @property
    def log_odds(self) -> np.ndarray:
        """Item by quadrature point."""
        return np.outer(self.slope, THETA) + self.intercept[:, None]


@dataclass(frozen=True)
class Terms:
    """Each child's term, numbered from 0, and the SD of the prior on a term's mean."""

    of_child: np.ndarray
    mean_sd: float = np.inf


class Patterns:
    """The distinct response patterns of two boolean child × item matrices, in each term."""

    def __init__(self, correct: np.ndarray, seen: np.ndarray, terms: Terms | None = None) -> None:
        terms = terms or Terms(np.zeros(len(seen), dtype=int))
        term, self.n_terms = terms.of_child, int(terms.of_child.max()) + 1
        offered = np.hstack([seen, term[:, None] == np.arange(1, self.n_terms)])
        first, self.of_child = distinct_rows(np.hstack([correct & seen, offered]))
        self.weight = np.bincount(self.of_child).astype(float)
        self.correct = (correct & seen)[first].astype(float)
        first_of_set, self.set_of = distinct_rows(offered[first])
        self.sets = seen[first][first_of_set].astype(float)
        self.children_in_set = sparse.csr_array((self.weight, (self.set_of, np.arange(len(first)))))

        sizes, completed = np.bincount(term), seen.sum(axis=1)
        root_share = np.sqrt(sizes / len(term))[:, None]
        contrasts = linalg.null_space(root_share.T) / root_share
        extra = completed - (np.bincount(term, completed) / sizes)[term]
        self.predictors = np.c_[contrasts[term], extra / (extra.std() or 1)][first][first_of_set]
        about_average = np.c_[contrasts - contrasts.mean(axis=0), np.zeros(self.n_terms)]
        self.prior_precision = about_average.T @ about_average / terms.mean_sd**2

    def log_population(self, regression: np.ndarray) -> np.ndarray:
        """Log weights of the quadrature points, for each item set."""
        residual = THETA - (self.predictors @ regression)[:, None]
        return log_softmax(-0.5 * residual**2 / (1 - regression @ regression), axis=1)

    def posterior(self, model: TwoPL) -> tuple[np.ndarray, float]:
        """Each pattern's weights on the points, and the marginal log likelihood."""
        by_set = self.log_population(model.regression) - self.sets @ np.logaddexp(0, model.log_odds)
        weights = np.outer(self.correct @ model.slope, THETA)
        weights += by_set[self.set_of]
        peak = weights.max(axis=1)
        weights -= peak[:, None]
        total = np.exp(weights, out=weights).sum(axis=1)
        weights /= total[:, None]
        return weights, self.weight @ (peak + np.log(total) + self.correct @ model.intercept)


def eap(patterns: Patterns, model: TwoPL) -> tuple[np.ndarray, np.ndarray]:
    """Each child's posterior mean and SD."""
    weights, _ = patterns.posterior(model)
    mean = weights @ THETA
    sd = np.sqrt(np.maximum(weights @ THETA**2 - mean**2, 0))
    return mean[patterns.of_child], sd[patterns.of_child]


def calibrate(
    patterns: Patterns,
    priors: NotReached | None = None,
    *,
    latent_regression: bool = False,
    start: TwoPL | None = None,
) -> TwoPL:
    """The maximum likelihood estimate or, with priors, the posterior mode."""
    n_items = patterns.sets.shape[1]

    def em_step(vector: np.ndarray) -> tuple[np.ndarray, float]:
        model = TwoPL.of(vector, n_items)
        weights, log_likelihood = patterns.posterior(model)
        expected = patterns.children_in_set @ weights
        items = _improve_items(model, patterns, expected, weights @ THETA, priors)
        regression = _improve_regression(model.regression, patterns, expected, latent_regression)
        mean, precision = _prior(priors)
        penalty = 0.5 * np.sum(precision * (np.c_[model.slope, model.intercept] - mean) ** 2)
        penalty += 0.5 * model.regression @ patterns.prior_precision @ model.regression
        following = TwoPL.of(np.append(items.T.ravel(), regression), n_items)
        return following.vector, log_likelihood - penalty

    return TwoPL.of(_fixed_point(em_step, (start or _rough_guess(patterns)).vector), n_items)


def _rough_guess(patterns: Patterns) -> TwoPL:
    right = patterns.weight @ patterns.correct
    seen = patterns.children_in_set.sum(axis=1) @ patterns.sets
    return TwoPL(np.ones_like(right), logit((right + 0.5) / (seen + 1)), np.zeros(patterns.n_terms))


def _prior(priors: NotReached | None) -> tuple[np.ndarray, np.ndarray]:
    """The means and precisions of slope and intercept."""
    if priors is None:
        return np.zeros(2), np.zeros(2)
    return np.array([priors.slope_mean, 0]), np.array([priors.slope_sd, priors.intercept_sd]) ** -2


def _improve_items(
    model: TwoPL,
    patterns: Patterns,
    expected: np.ndarray,
    pattern_mean: np.ndarray,
    priors: NotReached | None,
) -> np.ndarray:
    """The M-step: a Newton step of each item's logistic regression on the quadrature points."""
    mean, precision = _prior(priors)
    design = np.c_[THETA, np.ones_like(THETA)]
    items = np.c_[model.slope, model.intercept]
    n_seen, p = patterns.sets.T @ expected, expit(model.log_odds)
    observed = patterns.correct.T @ np.c_[patterns.weight * pattern_mean, patterns.weight]
    gradient = observed - (n_seen * p) @ design - precision * (items - mean)
    information = (design.T * (n_seen * p * (1 - p))[:, None]) @ design + np.diag(precision)
    step = np.linalg.solve(information, gradient[..., None])[..., 0]
    # Newton overshoots where an item's curve is flat, so no step is longer than one logit.
    return items + step / np.maximum(np.abs(step).max(axis=1, keepdims=True), 1)


def _improve_regression(
    regression: np.ndarray, patterns: Patterns, expected: np.ndarray, on_completion: bool
) -> np.ndarray:
    """The M-step for the population: one step of Fisher scoring."""
    free = slice(None if on_completion and patterns.predictors[:, -1].any() else -1)
    x, size, variance = patterns.predictors, expected.sum(axis=1), 1 - regression @ regression
    residual = THETA - (x @ regression)[:, None]
    surplus = expected - size[:, None] * np.exp(patterns.log_population(regression))
    gradient = x.T @ np.sum(surplus * residual, axis=1) / variance
    gradient -= regression * np.sum(surplus * residual**2) / variance**2
    gradient -= patterns.prior_precision @ regression
    information = (x.T * size) @ x / variance + patterns.prior_precision
    information += 2 * size.sum() * np.outer(regression, regression) / variance**2
    improved = regression.copy()
    improved[free] += np.linalg.solve(information[free, free], gradient[free])
    return improved


def _fixed_point(
    em_step: Callable[[np.ndarray], tuple[np.ndarray, float]], start: np.ndarray
) -> np.ndarray:
    """EM with squared extrapolation (SQUAREM), which is kept only where it raises the objective.

    `em_step` returns the next point, and the objective at the point that it was given.
    """
    for _ in range(MAX_CYCLES):
        once, _ = em_step(start)
        if np.abs(once - start).max() < TOLERANCE:
            return once
        twice, objective = em_step(once)
        change, bend = once - start, twice - 2 * once + start
        stride = np.clip(np.linalg.norm(change) / (np.linalg.norm(bend) or 1), 1, 30)
        leap, leap_objective = em_step(start + 2 * stride * change + stride**2 * bend)
        start = leap if leap_objective >= objective else twice
    raise PlatformError(
        f"The 2PL did not converge in {MAX_CYCLES} cycles. "
        "Narrow the priors under [not_reached] in policy.toml."
    )
