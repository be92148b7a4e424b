"""Each person's log likelihood and its derivatives, trait by trait, on plain arrays.

A time informs one speed and a score informs θ, so the likelihood is a product over traits.
Trait values are arrays of persons by traits, with θ first if the model has it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, log_ndtr

LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)


@dataclass(frozen=True)
class Responses:
    """Rows coded as indices. Equal bounds mark an exact time."""

    n_persons: int
    person: np.ndarray
    item: np.ndarray
    speed: np.ndarray  # the trait that the row's time informs
    log_lower: np.ndarray
    log_upper: np.ndarray
    score: np.ndarray
    rapid: np.ndarray

    def totals(self, of_times: np.ndarray, of_scores: np.ndarray | None, traits: int) -> np.ndarray:
        """Sum the rows' terms by person and trait."""
        cells = np.bincount(self.person * traits + self.speed, of_times, self.n_persons * traits)
        totals = cells.reshape(self.n_persons, traits)
        if of_scores is not None:
            totals[:, 0] = np.bincount(self.person, of_scores, self.n_persons)
        return totals


@dataclass(frozen=True)
class Accuracy:
    """P(correct) = expit(slope · (easiness + θ + γ · rapid)), by item."""

    easiness: np.ndarray  # b0 − b_i
    slope: np.ndarray  # 1, but for an item that the calibration has not seen
    gamma_rapid: float

    def logit(self, item: np.ndarray, theta: np.ndarray, rapid: np.ndarray) -> np.ndarray:
        return self.slope[item] * (self.easiness[item] + theta + self.gamma_rapid * rapid)


@dataclass(frozen=True)
class Draw:
    """One value of everything but the persons."""

    intensity: np.ndarray  # β0 + β_i, by item
    residual_sd: np.ndarray  # by item
    covariance: np.ndarray  # of the traits in the population
    accuracy: Accuracy | None = None

    def location(self, rows: Responses, traits: np.ndarray) -> np.ndarray:
        """Each row's expected log time."""
        return self.intensity[rows.item] - traits[rows.person, rows.speed]


def log_likelihood(rows: Responses, draw: Draw, traits: np.ndarray) -> np.ndarray:
    """The log likelihood of each trait's value, up to a constant."""
    of_times = log_normal_mass(*_standard_bounds(rows, draw, traits))
    of_scores = None
    if draw.accuracy:
        logit = draw.accuracy.logit(rows.item, traits[rows.person, 0], rows.rapid)
        of_scores = log_expit(logit) - (1 - rows.score) * logit
    return rows.totals(of_times, of_scores, traits.shape[1])


def derivatives(rows: Responses, draw: Draw, traits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log likelihood's gradient, and its information (minus the second derivative)."""
    sd = draw.residual_sd[rows.item]
    mean, variance = truncated_moments(*_standard_bounds(rows, draw, traits))
    gradient = information = None
    if draw.accuracy:
        slope = draw.accuracy.slope[rows.item]
        p = expit(draw.accuracy.logit(rows.item, traits[rows.person, 0], rows.rapid))
        gradient, information = slope * (rows.score - p), slope**2 * p * (1 - p)
    return (
        rows.totals(-mean / sd, gradient, traits.shape[1]),
        rows.totals((1 - variance) / sd**2, information, traits.shape[1]),
    )


def log_normal_mass(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """log P(lower < Z ≤ upper) for a standard normal, or its log density where they are equal."""
    result = _log_density(lower)
    interval = lower < upper
    a, b = lower[interval], upper[interval]
    # Mirrored into the left tail, where log Φ keeps its precision.
    near, far = log_ndtr(np.minimum(b, -a)), log_ndtr(np.minimum(a, -b))
    result[interval] = near + np.log(-np.expm1(far - near))
    return result


def truncated_moments(lower: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of a standard normal given that it lies between the bounds."""
    log_mass = log_normal_mass(lower, upper)
    at_lower, at_upper = (np.exp(_log_density(z) - log_mass) for z in (lower, upper))
    mean = at_lower - at_upper
    # z φ(z) is 0 at an infinite bound.
    spread = np.where(at_lower > 0, lower, 0) * at_lower
    spread -= np.where(at_upper > 0, upper, 0) * at_upper
    variance = np.clip(1 + spread - mean**2, 0, 1)
    exact = lower == upper
    return np.where(exact, lower, mean), np.where(exact, 0, variance)


def _standard_bounds(
    rows: Responses, draw: Draw, traits: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    location, sd = draw.location(rows, traits), draw.residual_sd[rows.item]
    return (rows.log_lower - location) / sd, (rows.log_upper - location) / sd


def _log_density(z: np.ndarray) -> np.ndarray:
    return -0.5 * z**2 - LOG_ROOT_TWO_PI
