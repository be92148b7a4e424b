"""Simulation-based calibration of J2b (Talts et al., 2018).

Each replication draws every parameter from its prior, simulates a small term, fits it, and ranks
the truth among the posterior draws. A correct sampler gives uniform ranks. No fit is left out.
"""

import argparse
import sys

import numpy as np
import pandas as pd
from scipy import stats

from rt_platform.base.policy.model import Policy
from rt_platform.models import MODELS
from rt_platform.simulation.speed import Design, Population, simulate
from rt_platform.speed.fitting import fit_model

# `ceiling` records every time as 1 s or more, so no row is lost to a zero.
DESIGN = Design(persons=30, items=4, time_limit_sec=np.inf, rounding="ceiling", cap_sec=60)
POLICY = Policy.model_validate({"sampler": {"chains": 2, "draws": 400, "max_attempts": 2}})
RANKED_DRAWS, BINS, LEVEL = 99, 10, 0.01


def from_the_prior(rng: np.random.Generator) -> Population:
    # LKJ(2) in three dimensions, by rejection from the cube: its density is the determinant.
    while True:
        x, y, z = rng.uniform(-1, 1, 3)
        if rng.random() < 1 + 2 * x * y * z - x**2 - y**2 - z**2:
            break
    return Population(
        b0=rng.normal(0, 1.5),
        beta0=rng.normal(np.log(5), 1),
        sigma_b=0.01 + rng.exponential(),
        sigma_beta=0.01 + rng.exponential(),
        gamma_rapid=rng.normal(),
        sigma_rt=tuple(0.05 + rng.exponential(size=2)),
        sd_person=tuple(0.01 + rng.exponential(size=3)),
        cor=(x, y, z),
    )


def replicate(seed: int) -> tuple[str, dict[str, int]]:
    """The fit's status, and the truth's rank for each scalar and one item."""
    simulation = simulate(seed, DESIGN, from_the_prior(np.random.default_rng([1, seed])))
    fit = fit_model(MODELS["j2b"], simulation.rows, POLICY).fit
    draws = {**fit.scalars, **{name: values[..., 0] for name, values in fit.items.items()}}
    truth = {**simulation.parameters, **simulation.items.loc[0, ["b", "beta"]]}
    thinned = np.linspace(0, fit.log_prior.size - 1, RANKED_DRAWS).astype(int)
    return fit.status, {n: int((v.ravel()[thinned] < truth[n]).sum()) for n, v in draws.items()}


def uniformity(ranks: pd.DataFrame) -> pd.DataFrame:
    """Each parameter's histogram of ranks, and its chi-squared p value."""
    bins = ranks * BINS // (RANKED_DRAWS + 1)
    counts = bins.apply(np.bincount, minlength=BINS).T
    return counts.assign(p=stats.chisquare(counts, axis=1).pvalue)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replications", type=int, default=100)
    results = []
    for seed in range(parser.parse_args().replications):
        results.append(replicate(seed))
        print(f"Replication {seed + 1}: {results[-1][0]}", file=sys.stderr)
    statuses, ranks = zip(*results, strict=True)
    table = uniformity(pd.DataFrame(ranks))
    print(table.round(3).to_string(), pd.Series(statuses).value_counts().to_dict(), sep="\n")
    if table["p"].min() < LEVEL / len(table):
        sys.exit(f"The ranks are not uniform, at the {LEVEL:.0%} level after Bonferroni.")


if __name__ == "__main__":
    main()
