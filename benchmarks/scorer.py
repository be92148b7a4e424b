"""The scorer against each model's full fit, on a simulated term of the pilot's size."""

import sys
from functools import cache
from typing import Annotated

import pandas as pd
import typer

from rt_platform.base.policy.model import Policy
from rt_platform.models import MODELS, RESIDUAL_FLAG
from rt_platform.scoring.persons import score_persons
from rt_platform.simulation.speed import Design, Population, simulate
from rt_platform.speed.fitting import SpeedFit, fit_model
from rt_platform.speed.flags import residual_flag

LEAST_CORRELATION, SD_WITHIN = 0.995, 0.05


def agreement(fitted: SpeedFit, rows: pd.DataFrame) -> pd.DataFrame:
    """For each trait: the correlation of means, and the scorer's SDs over the full fit's."""
    calibration = fitted.calibration
    scored = score_persons(calibration, rows.assign(rapid=rows.get(calibration.model.flag, False)))
    both = scored.merge(fitted.persons, on=["student_id", "term", "trait"], suffixes=("", "_fit"))
    traits = both.assign(ratio=both["sd"] / both["sd_fit"]).groupby("trait")
    return (
        traits["ratio"]
        .agg(
            sd_mean="mean",
            sd_least="min",
            sd_greatest="max",
            n_outside=lambda ratio: ((ratio - 1).abs() > SD_WITHIN).sum(),
        )
        .assign(correlation=traits.apply(lambda own: own["mean"].corr(own["mean_fit"])))
    )


def main(
    models: Annotated[list[str] | None, typer.Argument()] = None,
    draws: Annotated[int, typer.Option(help="For each chain; fewer blur the fit's SDs.")] = 6000,
) -> None:
    rows = simulate(1, Design(cap_sec=60), Population(gamma_rapid=-1.04)).rows
    policy = Policy.model_validate({"sampler": {"draws": draws}})
    full_fit = cache(lambda name: fit_model(MODELS[name], rows, policy))
    found = {}
    for name in models or MODELS:
        if MODELS[name].flag == RESIDUAL_FLAG:
            t1c, cut = full_fit("t1c"), policy.rapid.residual_cut
            rows[RESIDUAL_FLAG] = residual_flag(rows, t1c.summary, t1c.persons, t1c.items, cut)
        found[name] = agreement(full_fit(name), rows)
        print(name, found[name], sep="\n", file=sys.stderr)
    table = pd.concat(found, names=["model"])
    print(table.round(5).to_string())
    if table["correlation"].min() < LEAST_CORRELATION or table["n_outside"].any():
        sys.exit("The scorer is short of its target.")


if __name__ == "__main__":
    typer.run(main)
