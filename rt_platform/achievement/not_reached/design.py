"""The simulated test and respondents of Tijmstra and Bolsinova's study of not-reached items."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtri
from scipy.stats import rankdata, spearmanr

DIFFICULTY = np.tile([1, -1, 0, -0.5, 0.5, -1, 1, 0, 0.5, -0.5], 4)
TIME_INTENSITY = 2.0
LOG_TIME_VARIANCE = 0.1
TIME_LIMIT_SEC = 1200
GROUP_SIZE = 2500
TRADE_OFFS = (3.3, 1.65)
RANK_CORRELATION = 0.5  # of target ability and speed among dependent non-compliers
MONTE_CARLO_TESTS = 100_000

TARGET_ABILITY = np.tile(ndtri(np.arange(1, GROUP_SIZE + 1) / (GROUP_SIZE + 1)), 2)


@dataclass(frozen=True)
class Speeds:
    target: float  # τ*: nine in ten finish
    upper: float  # τ_UB: half finish
    lower_20: float  # τ_LB at which non-compliers miss 20% of the items
    lower_10: float  # and 10%


@dataclass(frozen=True)
class Condition:
    tau_lb: float
    gamma: float
    dependent: bool
    complier: np.ndarray
    speed: np.ndarray
    ability: np.ndarray  # effective: the target ability, plus what slowing down buys


def speed_needed(tests: int, rng: np.random.Generator) -> np.ndarray:
    """For each simulated test and item, the least speed that answers it within the limit.

    Times are lognormal about `TIME_INTENSITY − τ`, so a speed only rescales them, and one set of
    draws serves every candidate speed.
    """
    times = rng.lognormal(TIME_INTENSITY, np.sqrt(LOG_TIME_VARIANCE), (tests, len(DIFFICULTY)))
    return np.log(times.cumsum(axis=1) / TIME_LIMIT_SEC)


def derive_speeds(rng: np.random.Generator) -> Speeds:
    """The four speeds by Monte Carlo, to the paper's step of 0.001."""
    needed = speed_needed(MONTE_CARLO_TESTS, rng)
    target, upper = np.quantile(needed[:, -1], [0.9, 0.5]).round(3)

    def missing_beyond(lower: float, share: float) -> float:
        """The share of items missed at speeds uniform from `lower` to `upper`, less `share`."""
        return np.clip((needed - lower) / (upper - lower), 0, 1).mean() - share

    lower_20, lower_10 = (brentq(missing_beyond, -2, -1.5, (s,), xtol=1e-5) for s in (0.2, 0.1))
    return Speeds(float(target), float(upper), round(lower_20, 3), round(lower_10, 3))


def conditions(speeds: Speeds, rng: np.random.Generator) -> list[Condition]:
    """The eight conditions. Those alike in dependence share their groups and order of speeds."""
    complier = {False: np.arange(2 * GROUP_SIZE) < GROUP_SIZE, True: _able_comply_more(rng)}
    rank = {
        False: rng.permutation(GROUP_SIZE),
        True: _correlated_ranks(TARGET_ABILITY[~complier[True]], rng),
    }
    made = []
    for lower, gamma, dependent in product(
        (speeds.lower_20, speeds.lower_10), TRADE_OFFS, (False, True)
    ):
        speed = np.full(2 * GROUP_SIZE, speeds.target)
        speed[~complier[dependent]] = np.linspace(lower, speeds.upper, GROUP_SIZE)[rank[dependent]]
        ability = TARGET_ABILITY + gamma * (speeds.target - speed)
        made.append(Condition(lower, gamma, dependent, complier[dependent], speed, ability))
    return made


def sit_test(condition: Condition, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Which items each respondent got right, and which they reached."""
    reached = speed_needed(len(condition.speed), rng) < condition.speed[:, None]
    correct = rng.random(reached.shape) < expit(condition.ability[:, None] - DIFFICULTY)
    return correct & reached, reached


def _able_comply_more(rng: np.random.Generator) -> np.ndarray:
    """Compliance logistic in target ability, redrawn until the groups are of equal size."""
    while True:
        complier = rng.random(len(TARGET_ABILITY)) < expit(TARGET_ABILITY)
        if complier.sum() == GROUP_SIZE:
            return complier


def _correlated_ranks(ability: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Ranks from 0 whose Spearman correlation with ability is `RANK_CORRELATION`."""
    noise = rng.standard_normal(len(ability))
    weight = brentq(
        lambda weight: spearmanr(ability, weight * ability + noise).statistic - RANK_CORRELATION,
        0,
        10,
        xtol=1e-5,
    )
    return rankdata(weight * ability + noise, method="ordinal").astype(int) - 1
