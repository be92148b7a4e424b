"""The 2PL by marginal maximum likelihood, with EM on 61 points, and its EAP scores.

P(correct) = logistic(slope·θ + intercept). θ is standardised over all respondents. In
the latent regression θ ~ N(r·x, 1 − r²), where x is the standardised number of completed items.

Given θ, a child's likelihood depends only on the set of items seen and the slope-weighted score.
A time limit leaves few distinct sets, so the E-step never forms a child × item × point array.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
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
    regression: float = 0.0

    @classmethod
    def of(cls, vector: np.ndarray) -> "TwoPL":
        slope, intercept = np.split(vector[:-1], 2)
        return cls(slope, intercept, float(np.clip(vector[-1], -MAX_REGRESSION, MAX_REGRESSION)))

    @property
    def vector(self) -> np.ndarray:
        return np.concatenate([self.slope, self.intercept, [self.regression]])

    @property
    def log_odds(self) -> np.ndarray:
        """Item by quadrature point."""
        return np.outer(self.slope, THETA) + self.intercept[:, None]


class Patterns:
    """The distinct response patterns of two boolean child × item matrices."""

    def __init__(self, correct: np.ndarray, seen: np.ndarray) -> None:
        first, self.of_child = distinct_rows(np.hstack([correct & seen, seen]))
        self.weight = np.bincount(self.of_child).astype(float)
        self.correct = (correct & seen)[first].astype(float)
        first_of_set, self.set_of = distinct_rows(seen[first])
        self.sets = seen[first][first_of_set].astype(float)
        self.children_in_set = sparse.csr_array((self.weight, (self.set_of, np.arange(len(first)))))
        completed = seen.sum(axis=1)
        self.covariate = (self.sets.sum(axis=1) - completed.mean()) / (completed.std() or 1)

    def log_population(self, regression: float) -> np.ndarray:
        """Log weights of the quadrature points, for each item set."""
        residual = THETA - regression * self.covariate[:, None]
        return log_softmax(-0.5 * residual**2 / (1 - regression**2), axis=1)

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

    def em_step(vector: np.ndarray) -> tuple[np.ndarray, float]:
        model = TwoPL.of(vector)
        weights, log_likelihood = patterns.posterior(model)
        expected = patterns.children_in_set @ weights
        items = _improve_items(model, patterns, expected, weights @ THETA, priors)
        regression = _best_regression(patterns, expected) if latent_regression else 0.0
        mean, precision = _prior(priors)
        penalty = 0.5 * np.sum(precision * (np.c_[model.slope, model.intercept] - mean) ** 2)
        return np.append(items.T.ravel(), regression), log_likelihood - penalty

    return TwoPL.of(_fixed_point(em_step, (start or _rough_guess(patterns)).vector))


def _rough_guess(patterns: Patterns) -> TwoPL:
    right = patterns.weight @ patterns.correct
    seen = patterns.children_in_set.sum(axis=1) @ patterns.sets
    return TwoPL(np.ones_like(right), logit((right + 0.5) / (seen + 1)))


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


def _best_regression(patterns: Patterns, expected: np.ndarray) -> float:
    from scipy.optimize import minimize_scalar

    if not patterns.covariate.any():
        return 0.0
    return minimize_scalar(
        lambda regression: -np.sum(expected * patterns.log_population(regression)),
        bounds=(-MAX_REGRESSION, MAX_REGRESSION),
        method="bounded",
        options={"xatol": TOLERANCE / 100},
    ).x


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
