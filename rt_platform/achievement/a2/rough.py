"""A quick approximate fit, which sizes the lattice and scales the sampler's parameters."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from rt_platform.achievement.a2.rows import Scores

SWEEPS = 25
ITEM_PRECISION = 0.25  # a weak pull on easiness and steps, for items that everyone got right


@dataclass(frozen=True)
class RoughFit:
    easiness: np.ndarray
    step: np.ndarray  # 0 for a binary item
    theta_variance: float
    row_information: np.ndarray
    item_information: np.ndarray
    person_information: np.ndarray
    step_information: np.ndarray


def rough_fit(scores: Scores, partial: np.ndarray) -> RoughFit:
    """Newton steps on persons, items and steps in turn, with no testlet effects."""
    person, item, points = scores.person, scores.item, scores.points
    theta, theta_variance = np.zeros(person.max() + 1), 1.0
    easiness, step = np.zeros((2, len(partial)))
    for _ in range(SWEEPS):
        mean, variance, _ = _moments(theta[person] + easiness[item], step[item], partial[item])
        precision = np.bincount(person, variance) + 1 / theta_variance
        theta += _damped((np.bincount(person, points - mean) - theta / theta_variance) / precision)
        theta -= theta.mean()
        theta_variance = max(np.mean(theta**2 + 1 / precision), 0.1)

        mean, variance, middle = _moments(theta[person] + easiness[item], step[item], partial[item])
        information = np.bincount(item, variance)
        slope = np.bincount(item, points - mean) - ITEM_PRECISION * (easiness - easiness.mean())
        easiness += _damped(slope / (information + ITEM_PRECISION))
        step_information = np.bincount(item, middle * (1 - middle))
        slope = np.bincount(item, (points == 1) - middle) - ITEM_PRECISION * step
        step += partial * _damped(slope / (step_information + ITEM_PRECISION)) / 2
    return RoughFit(
        easiness=easiness,
        step=step,
        theta_variance=theta_variance,
        row_information=variance,
        item_information=information,
        person_information=np.bincount(person, variance),
        step_information=step_information,
    )


def _moments(
    log_odds: np.ndarray, step: np.ndarray, partial: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean and variance of each row's points, and the chance of exactly one."""
    two = np.where(partial, 2 * log_odds, -np.inf)
    _, p_one, p_two = softmax([np.zeros_like(two), log_odds + step, two], axis=0)
    mean = p_one + 2 * p_two
    return mean, p_one + 4 * p_two - mean**2, p_one


def _damped(change: np.ndarray) -> np.ndarray:
    return np.clip(change, -1, 1)
