"""Each person's log likelihood and its derivatives, trait by trait, on plain arrays.

A time informs one speed and a score informs θ, so the likelihood is a product over traits.
Trait values are arrays of persons by traits, with θ first if the model has it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

from rt_platform.scoring.residual import Residual, truncated_moments

# In residual SDs. A shaped residual's derivatives are differences over this reach.
_REACH = 0.05


@dataclass(frozen=True)
class Responses:
    """Rows coded as indices. Equal bounds mark an exact time."""

    n_persons: int
    term: np.ndarray  # by person; −1 for one that the calibration lacks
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

    def n_rows(self, traits: int, joint: bool) -> np.ndarray:
        ones = np.ones(len(self.person))
        return self.totals(ones, ones if joint else None, traits)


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
    residual: Residual  # by item
    term_mean: np.ndarray  # by term and trait, and last a row for any other term
    covariance: np.ndarray  # of the traits in the population
    accuracy: Accuracy | None = None

    def location(self, rows: Responses, traits: np.ndarray) -> np.ndarray:
        """Each row's expected log time."""
        return self.intensity[rows.item] - traits[rows.person, rows.speed]


def log_likelihood(rows: Responses, draw: Draw, traits: np.ndarray) -> np.ndarray:
    """The log likelihood of each trait's value."""
    location = draw.location(rows, traits)
    of_times = draw.residual[rows.item].log_likelihood(rows.log_lower, rows.log_upper, location)
    of_scores = None
    if draw.accuracy:
        logit = draw.accuracy.logit(rows.item, traits[rows.person, 0], rows.rapid)
        of_scores = log_expit(logit) - (1 - rows.score) * logit
    return rows.totals(of_times, of_scores, traits.shape[1])


def derivatives(rows: Responses, draw: Draw, traits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log likelihood's gradient, and its information (minus the second derivative)."""
    by_speed, of_speed = _time_derivatives(
        rows, draw.residual[rows.item], draw.location(rows, traits)
    )
    gradient = information = None
    if draw.accuracy:
        slope = draw.accuracy.slope[rows.item]
        p = expit(draw.accuracy.logit(rows.item, traits[rows.person, 0], rows.rapid))
        gradient, information = slope * (rows.score - p), slope**2 * p * (1 - p)
    return (
        rows.totals(by_speed, gradient, traits.shape[1]),
        rows.totals(of_speed, information, traits.shape[1]),
    )


def _time_derivatives(
    rows: Responses, residual: Residual, location: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """In the speed. Far into a heavy tail the curve is the wrong way up, and counts as flat."""
    sd, bounds = residual.sd, (rows.log_lower, rows.log_upper)
    if residual.shape is None:
        mean, variance = truncated_moments(*((bound - location) / sd for bound in bounds))
        return -mean / sd, (1 - variance) / sd**2
    reach = _REACH * sd
    slower, now, faster = (
        residual.log_likelihood(*bounds, location - n * reach) for n in (-1, 0, 1)
    )
    return (faster - slower) / (2 * reach), np.maximum(2 * now - faster - slower, 0) / reach**2
