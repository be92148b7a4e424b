"""The measurement model as a problem for the sampler."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.polynomial.hermite_e import hermegauss

from rt_platform.base.policy.outcomes import PackPriors
from rt_platform.outcomes.design import DAYS_PER_UNIT, PackDesign
from rt_platform.outcomes.patterns import Patterns
from rt_platform.outcomes.tables.columns import BOTH, PAT_ONLY, RATING_ONLY
from rt_platform.sampling.program import Program

PROGRAM = Program("outcome_pack.stan")

# From rough variances, two windows of 70 and 140 iterations learn a dense metric.
WARMUP = {
    "iter_warmup": 320,
    "adapt_init_phase": 50,
    "adapt_metric_window": 70,
    "adapt_step_size": 60,
}

SHORT_NODES = 9
# After PAT, η spans a logit or two of the rating scale. Without it, it can span ten, and there an
# even grid converges far sooner than Gauss-Hermite does.
LONG_NODES = np.linspace(-6, 6, 49)


def stan_data(patterns: Patterns, design: PackDesign, priors: PackPriors) -> dict[str, Any]:
    table, records, levels = patterns.table, patterns.records, design.levels
    runs = table["source"].value_counts().reindex([PAT_ONLY, BOTH, RATING_ONLY], fill_value=0)
    type_number = {name: number for number, name in enumerate(design.types, start=1)}
    short_nodes, short_weights = hermegauss(SHORT_NODES)
    long_weights = np.exp(-(LONG_NODES**2) / 2)
    return {
        "n_levels": len(levels),
        "n_types": len(design.types),
        "n_categories": design.categories,
        "n_rated_levels": len(design.rated_levels),
        "rated_levels": levels.index.get_indexer(design.rated_levels) + 1,
        "shared_intercept": int(design.shared_intercept),
        **dict(zip(("n_pat_only", "n_both", "n_rating_only"), runs.tolist(), strict=True)),
        "level": levels.index.get_indexer(table["year_level"]) + 1,
        "children": table["children"].to_numpy(float),
        "rating": table["rating"].dropna().to_numpy(int),
        "n_records": len(records),
        "first_record": np.cumsum([1, *np.bincount(records["pattern"])]),
        "type": records["pat_type"].map(type_number).to_numpy(int),
        "score": records["carried_score"].to_numpy(float),
        "se": records["se"].to_numpy(float),
        "distance": records["distance_days"].to_numpy(float) / DAYS_PER_UNIT,
        **{column: levels[column].to_numpy() for column in levels},
        "n_short": SHORT_NODES,
        "short_nodes": short_nodes,
        "short_weights": short_weights / short_weights.sum(),
        "n_long": len(LONG_NODES),
        "long_nodes": LONG_NODES,
        "long_weights": long_weights / long_weights.sum(),
        **priors.model_dump(),
    }


def parameter_labels(design: PackDesign) -> dict[str, str]:
    """Each free parameter's name in the fit's table, and its element in the Stan program."""
    number = {level: y for y, level in enumerate(design.levels.index, start=1)}
    labels = {f"mu[{level}]": f"mu[{y}]" for level, y in number.items()}
    labels |= {name: name for name in ("sigma_eta", "sigma_pat", "sigma_time")}
    labels |= {f"delta[{name}]": f"delta[{t}]" for t, name in enumerate(design.types[1:], start=2)}
    if design.rated_levels:
        labels["lambda"] = "lambda"
        labels |= {f"alpha[{level}]": f"alpha[{number[level]}]" for level in design.own_intercept}
        labels |= {f"tau[{k}]": f"tau[{k}]" for k in range(1, design.categories)}
    return labels


def initial_values(design: PackDesign, rng: np.random.Generator) -> dict[str, Any]:
    """A scattered start in the region that the priors favour."""
    rated = int(bool(design.rated_levels))
    return {
        "mean_score": rng.normal(0, 0.5, len(design.levels)),
        "type_offset": rng.normal(0, 0.3, len(design.types) - 1),
        "log_score_sd": rng.normal(0, 0.3),
        "log_pat_ratio": rng.normal(-1.2, 0.3),
        "soft_time_ratio": rng.normal(1, 1),
        "soft_slope": rng.normal(1.5, 0.5, rated),
        "level_shift": rng.normal(0, 0.3, len(design.own_intercept)),
        "category_log_odds": rng.normal(-1, 0.5, rated * (design.categories - 1)),
    }


def rough_variances(patterns: Patterns, design: PackDesign) -> np.ndarray:
    """Posterior variances from counts alone, in the order of the program's parameters.

    They only start the warm-up, which would spend most of a fit finding these scales.
    """
    table = patterns.table
    records = patterns.records.join(table, on="pattern")
    rated = table.dropna(subset="rating")

    def children(rows: pd.DataFrame, by: str, labels: Iterable[str | int]) -> np.ndarray:
        return rows.groupby(by)["children"].sum().reindex(labels, fill_value=0).to_numpy(float)

    by_type = children(records, "pat_type", design.types)
    n_pat, n_both = by_type.sum(), children(table, "source", [BOTH])
    precisions = [
        1 + children(records, "year_level", design.levels.index),
        6 + np.minimum(by_type[1:], by_type[0]) / 2,
        [10 + 1.5 * n_pat, 10, 0.5 + n_pat / 1000],
    ]
    if design.rated_levels:
        by_level = children(rated, "year_level", design.rated_levels)
        by_rating = children(rated, "rating", range(1, design.categories + 1))
        precisions += [
            1 + n_both / 10,
            1 + np.full(len(design.own_intercept), by_level.min() / 6),
            0.5 + 0.7 * np.delete(by_rating, by_rating.argmax()),
        ]
    return 1 / np.concatenate(precisions)
