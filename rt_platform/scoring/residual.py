"""The residual of log time: normal, or in J4 skewed, heavy-tailed and wider at one end.

J4's is Johnson's SU. With a standard normal z, a skew a and t² = a² + tail_weight² + 0.01², it is
sinh(t z) / t + a (cosh(t z) − 1) / t², less its mean and over its SD. That tends to z itself.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import log_ndtr

LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)
LEAST_RATE = 0.01


@dataclass(frozen=True)
class Shape:
    """Arrays with an entry for each speed, or once indexed for each item or row."""

    rate: np.ndarray  # t
    lean: np.ndarray  # a / t, between −1 and 1
    centre: np.ndarray  # the mean and SD before they are taken out
    unit: np.ndarray
    spread_slope: np.ndarray  # of the log of the residual SD, on the expected log time
    reference: np.ndarray  # the expected log time at which that SD is sigma_rt

    @classmethod
    def of(
        cls, skew: np.ndarray, tail_weight: np.ndarray, slope: np.ndarray, reference: np.ndarray
    ) -> Self:
        q = skew**2 + tail_weight**2 + LEAST_RATE**2
        unit = np.sqrt(np.expm1(2 * q) / (2 * q) + (skew * np.expm1(q) / q) ** 2 / 2)
        return cls(
            np.sqrt(q), skew / np.sqrt(q), skew * np.expm1(q / 2) / q, unit, slope, reference
        )

    def __getitem__(self, index: np.ndarray) -> Self:
        return type(self)(*(values[index] for values in vars(self).values()))


@dataclass(frozen=True)
class Residual:
    """The distribution of each row's log time about its expected value."""

    sd: np.ndarray
    shape: Shape | None = None

    def __getitem__(self, index: np.ndarray) -> Self:
        return type(self)(self.sd[index], self.shape and self.shape[index])

    def scale(self, location: np.ndarray) -> np.ndarray:
        if (shape := self.shape) is None:
            return self.sd
        return self.sd / shape.unit * np.exp(shape.spread_slope * (location - shape.reference))

    def log_time(self, location: np.ndarray, z: np.ndarray) -> np.ndarray:
        """The log time at a standard normal z."""
        if shape := self.shape:
            turn = shape.rate * z
            z = (np.sinh(turn) + shape.lean * (np.cosh(turn) - 1)) / shape.rate - shape.centre
        return location + self.scale(location) * z

    def log_likelihood(
        self, log_lower: np.ndarray, log_upper: np.ndarray, location: np.ndarray
    ) -> np.ndarray:
        """The log probability of each interval, or for equal bounds the log time's density."""
        scale = self.scale(location)
        lower, upper = (log_lower - location) / scale, (log_upper - location) / scale
        if shape := self.shape:
            width, at_zero = np.sqrt(1 - shape.lean**2), np.arctanh(shape.lean)
            lower, upper = (shape.rate * (u + shape.centre) + shape.lean for u in (lower, upper))
            scale = scale * np.sqrt(lower**2 + width**2)
            lower, upper = ((np.arcsinh(x / width) - at_zero) / shape.rate for x in (lower, upper))
        return log_normal_mass(lower, upper) - np.log(np.where(log_lower == log_upper, scale, 1))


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


def _log_density(z: np.ndarray) -> np.ndarray:
    return -0.5 * z**2 - LOG_ROOT_TWO_PI
