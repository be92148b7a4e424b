"""The simulation study: how far each method's scores lie from the target ability."""

import logging
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from rt_platform.achievement.not_reached import design
from rt_platform.achievement.not_reached.design import TARGET_ABILITY, Condition
from rt_platform.achievement.not_reached.figure import draw_bias_against_speed
from rt_platform.achievement.not_reached.methods import three_methods
from rt_platform.achievement.not_reached.tables import METHODS
from rt_platform.errors import PlatformError

logger = logging.getLogger(__name__)


def run_study(replications: int, out_dir: Path, seed: int = 1) -> list[Path]:
    """Derive the speeds, run the eight conditions, and return the files written in `out_dir`."""
    if replications < 1:
        raise PlatformError("The study needs at least one replication.")
    out_dir.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    speeds = design.derive_speeds(rng)
    conditions = design.conditions(speeds, rng)
    described, results, biases = [], [], []
    for number, (condition, stream) in enumerate(zip(conditions, rng.spawn(8), strict=True), 1):
        logger.info("Condition %d of %d: %d replications", number, len(conditions), replications)
        estimates, not_reached = replicate(condition, replications, stream)
        factors = {
            "condition": number,
            "tau_lb": condition.tau_lb,
            "gamma": condition.gamma,
            "dependent": str(condition.dependent).lower(),
        }
        described.append(factors | describe(condition) | {"not_reached_share": not_reached})
        results += [
            factors | {"method": method} | outcome_measures(estimates[method], condition.complier)
            for method in METHODS
        ]
        biases.append({m: estimates[m].mean(axis=0) - TARGET_ABILITY for m in METHODS})

    tables = {
        out_dir / "speeds.csv": [asdict(speeds)],
        out_dir / "conditions.csv": described,
        out_dir / "results.csv": results,
    }
    for path, rows in tables.items():
        pd.DataFrame(rows).round(4).to_csv(path, index=False)
    figure = out_dir / "bias-against-speed.png"
    draw_bias_against_speed(conditions[0], biases[0], replications, figure)
    return [*tables, figure]


def replicate(
    condition: Condition, replications: int, rng: np.random.Generator
) -> tuple[dict[str, np.ndarray], float]:
    """Each method's centred EAPs, replication by respondent, and the share of items not reached."""
    estimates = {method: np.empty((replications, len(TARGET_ABILITY))) for method in METHODS}
    not_reached = np.empty(replications)
    for replication in range(replications):
        correct, reached = design.sit_test(condition, rng)
        scores, _ = three_methods(correct, reached, ~reached)
        for method, (theta, _) in scores.items():
            estimates[method][replication] = theta - theta.mean()
        not_reached[replication] = 1 - reached.mean()
    return estimates, float(not_reached.mean())


def describe(condition: Condition) -> dict[str, float]:
    gain = condition.ability - TARGET_ABILITY
    return {
        "cor_speed_ability": np.corrcoef(condition.speed, condition.ability)[0, 1],
        "ability_gain_non_compliers": gain[~condition.complier].mean(),
    }


def outcome_measures(estimates: np.ndarray, complier: np.ndarray) -> dict[str, float]:
    """The paper's five measures, on each respondent's average estimate over the replications."""
    average = estimates.mean(axis=0)
    bias = average - TARGET_ABILITY
    by_replication = pd.Series((estimates - TARGET_ABILITY)[:, ~complier].mean(axis=1))
    return {
        "bias_non_compliers": bias[~complier].mean(),
        "bias_compliers": bias[complier].mean(),
        "absolute_bias_non_compliers": np.abs(bias[~complier]).mean(),
        "absolute_bias_compliers": np.abs(bias[complier]).mean(),
        "correlation": np.corrcoef(average, TARGET_ABILITY)[0, 1],
        "bias_monte_carlo_se": by_replication.sem(),
        "replications": len(estimates),
    }
