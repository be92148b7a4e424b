"""A quick normal approximation of the posterior, from which the sampler takes its coordinates.

Errors here slow the chains down; they cannot change what the chains converge to.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from rt_platform.speed.design import Design

_SWEEPS = 25
_INTERCEPT_PRECISION = 1 / 1.5**2  # keeps an intercept finite when every answer is right


@dataclass(frozen=True)
class Effects:
    """Persons or items whose log likelihoods are about pull · x − information · x² / 2."""

    information: np.ndarray
    pull: np.ndarray
    prior_mean: float
    prior_sd: np.ndarray | float

    @property
    def variance(self) -> np.ndarray:
        return 1 / (self.information + self.prior_sd**-2)

    @property
    def mean(self) -> np.ndarray:
        return self.variance * (self.pull + self.prior_mean * self.prior_sd**-2)

    @property
    def reliability(self) -> np.ndarray:
        return self.variance * self.information

    def updated(self, information: np.ndarray, pull: np.ndarray, *, centred: bool) -> Self:
        """With a new likelihood, and the prior after a step of MacKay's evidence iteration."""
        new = type(self)(information, pull, self.prior_mean, self.prior_sd)
        share = new.variance / self.prior_sd**2  # of each effect's estimate that is the prior's
        evidence = (share * information).sum() + _INTERCEPT_PRECISION
        mean = 0.0 if centred else float((share * pull).sum() / evidence)
        new = type(self)(information, pull, mean, self.prior_sd)
        # One imaginary effect of 0.3 keeps the SD off zero when the data are few.
        squares = ((new.mean - mean) ** 2).sum(axis=0) + 0.3**2
        sd = np.sqrt(squares / (new.reliability.sum(axis=0) + 1))
        return type(self)(information, pull, mean, np.clip(sd, 0.03, 3))


@dataclass(frozen=True)
class Side:
    """Times or scores, as a crossed model: response ≈ item + sign · person."""

    persons: Effects  # a column for each trait
    items: Effects
    trait: np.ndarray  # each row's column of `persons`
    sign: int
    weight: np.ndarray  # each row's information


@dataclass(frozen=True)
class Approximation:
    time: Side
    sigma_rt: np.ndarray
    accuracy: Side | None
    gamma_rapid: float

    @property
    def sides(self) -> list[Side]:
        """In the order of the item locations in Stan."""
        return [self.time, self.accuracy] if self.accuracy else [self.time]


def approximate(design: Design) -> Approximation:
    time, sigma_rt = _times(design)
    accuracy, gamma_rapid = _scores(design) if design.model.joint else (None, 0.0)
    return Approximation(time, sigma_rt, accuracy, gamma_rapid)


def _times(design: Design) -> tuple[Side, np.ndarray]:
    """Each interval counts as one log time, blurred by its width."""
    lower = np.where(design.lower > 0, design.lower, np.minimum(design.upper, 1) / 2)
    upper = np.where(np.isfinite(design.upper), design.upper, 1.5 * lower)
    log_time, blur = np.log(lower * upper) / 2, np.log(upper / lower) ** 2 / 12
    side = _blank(design, design.speed, sign=-1, start=log_time.mean())
    sigma = np.full(len(design.speeds), 0.5)
    for _ in range(_SWEEPS):
        side = _sweep(design, side, log_time, 1 / (sigma[design.speed] ** 2 + blur))
        fitted, variance = _prediction(design, side)
        squares = np.bincount(design.speed, (log_time - fitted) ** 2 + variance - blur)
        sigma = np.sqrt(np.maximum((squares + 0.25) / (np.bincount(design.speed) + 1), 0.07**2))
    return side, sigma


def _scores(design: Design) -> tuple[Side, float]:
    """Iteratively reweighted least squares, on the logistic curve averaged over uncertainty."""
    side = _blank(design, np.zeros_like(design.person), sign=1, start=0.0)
    gamma = 0.0
    for _ in range(_SWEEPS):
        fitted, variance = _prediction(design, side)
        flattening = (1 + np.pi * variance / 8) ** -0.5  # the probit approximation of that average
        right = expit(flattening * (fitted + gamma * design.rapid))
        weight = np.maximum(flattening * right * (1 - right), 1e-6)
        working = fitted + gamma * design.rapid + (design.score - right) / weight
        side = _sweep(design, side, working - gamma * design.rapid, weight)
        flagged = weight * design.rapid
        gamma = flagged @ (working - _prediction(design, side)[0]) / (1 + flagged.sum())
    return side, float(gamma)


def _blank(design: Design, trait: np.ndarray, sign: int, start: float) -> Side:
    persons, items = np.zeros((len(design.persons), trait.max() + 1)), np.zeros(len(design.items))
    return Side(
        Effects(persons, persons, 0.0, np.full(persons.shape[1], 0.7)),
        Effects(items, items, start, 0.7),
        trait,
        sign,
        np.zeros(len(trait)),
    )


def _prediction(design: Design, side: Side) -> tuple[np.ndarray, np.ndarray]:
    """Each row's fitted value and its variance."""
    cell = design.person * side.persons.pull.shape[1] + side.trait
    return (
        side.items.mean[design.item] + side.sign * side.persons.mean.take(cell),
        side.items.variance[design.item] + side.persons.variance.take(cell),
    )


def _sweep(design: Design, side: Side, response: np.ndarray, weight: np.ndarray) -> Side:
    """Update the items given the persons, then the persons given the items."""
    shape = side.persons.pull.shape
    cell = design.person * shape[1] + side.trait
    # Centring the persons hands their common level to the items at once, not over many sweeps.
    centred = side.persons.mean - side.persons.mean.mean(axis=0)
    items = side.items.updated(
        np.bincount(design.item, weight),
        np.bincount(design.item, weight * (response - side.sign * centred.take(cell))),
        centred=False,
    )
    residual = side.sign * (response - items.mean[design.item])
    information, pull = (
        np.bincount(cell, values, minlength=shape[0] * shape[1]).reshape(shape)
        for values in (weight, weight * residual)
    )
    persons = side.persons.updated(information, pull, centred=True)
    return Side(persons, items, side.trait, side.sign, weight)
