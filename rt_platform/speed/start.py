"""Where the chains start, and the rough posterior variances that spare them a long warm-up."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import expit, logit

from rt_platform.speed.approximation import Approximation
from rt_platform.speed.design import Design

# Chains start this many posterior SDs apart, so that R-hat can see one that fails to arrive.
_JITTER = 2.0


@dataclass(frozen=True)
class Guess:
    """One Stan parameter: its estimate and variance on the sampler's unconstrained scale."""

    centre: np.ndarray
    variance: np.ndarray
    lower: float | None = None
    upper: float | None = None
    jitter: float = _JITTER

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        value = rng.normal(self.centre, self.jitter * np.sqrt(self.variance))
        if self.lower is None:
            return value
        if self.upper is None:
            return self.lower + np.exp(value)
        return self.lower + (self.upper - self.lower) * expit(value)


def guesses(design: Design, approximation: Approximation) -> dict[str, Guess]:
    """In the order of the program's parameters block."""
    items = [side.items for side in approximation.sides]
    persons = [side.persons for side in reversed(approximation.sides)]
    item_sd = np.array([effects.prior_sd for effects in items])
    known_items = np.array([effects.reliability for effects in items])
    reliability = np.hstack([effects.reliability for effects in persons])
    residual_df = np.bincount(design.speed) - approximation.time.persons.reliability.sum(axis=0)
    return {
        "item_mean": Guess(
            np.array([effects.prior_mean for effects in items]),
            1 / (1 + known_items.sum(axis=1) / item_sd**2),
        ),
        "item_sd": _sd(item_sd, (known_items**2).sum(axis=1), lower=0.01),
        "gamma_rapid": _gamma_rapid(design, approximation),
        "sigma_rt": _sd(approximation.sigma_rt, 0.9 * residual_df, lower=0.05),
        "sd_person": _sd(
            np.hstack([effects.prior_sd for effects in persons]),
            (reliability**2).sum(axis=0),
            lower=0.01,
        ),
        "partial_cor": _partial_correlations(
            design, np.hstack([e.mean / e.prior_sd for e in persons]), reliability
        ),
        "z_item": Guess(np.zeros(known_items.size), np.ones(known_items.size)),
        "z_person": Guess(np.zeros(reliability.shape), np.ones(reliability.shape), jitter=1),
    }


def _sd(estimate: np.ndarray, degrees_of_freedom: np.ndarray, lower: float) -> Guess:
    """A log SD has variance 1 / (2 df); under its exponential prior alone it has about 1."""
    variance = 1 / (1 + 2 * degrees_of_freedom * (1 - lower / estimate) ** 2)
    return Guess(np.log(estimate - lower), variance, lower)


def _gamma_rapid(design: Design, approximation: Approximation) -> Guess:
    if not (design.model.flag and (side := approximation.accuracy)):
        return Guess(np.empty(0), np.empty(0))
    flagged = np.bincount(design.item, side.weight * design.rapid)
    information = 1 + flagged @ (1 - side.items.variance * flagged)
    return Guess(np.array([approximation.gamma_rapid]), np.array([1 / information]))


def _partial_correlations(design: Design, scores: np.ndarray, reliability: np.ndarray) -> Guess:
    """From the products of standardised person means, corrected for their unreliability."""
    if not design.model.joint:
        return Guess(np.empty(0), np.empty(0))
    overlap = reliability.T @ reliability
    correlation = scores.T @ scores / (overlap + 5)  # LKJ(2) weighs about as much as five persons
    np.fill_diagonal(correlation, 1)
    while np.linalg.eigvalsh(correlation)[0] < 0.1:
        correlation = 0.9 * correlation + 0.1 * np.eye(len(correlation))
    factor = np.linalg.cholesky(correlation)
    first, second = np.array(list(combinations(range(len(factor)), 2))).T
    unexplained = 1 - (factor**2).cumsum(axis=1) + factor**2
    partial = factor[second, first] / np.sqrt(unexplained[second, first])
    # Stan's scale is twice Fisher's z. Measurement error costs more as the correlation nears ±1.
    measured = np.diag(overlap) / np.maximum(reliability.sum(axis=0), 1e-9)
    attenuation = 1 - partial**2 * measured[first] * measured[second]
    information = overlap[first, second] * ((1 - partial**2) / attenuation) ** 2
    return Guess(logit((1 + partial) / 2), 4 / (4 + information), lower=-1, upper=1)
