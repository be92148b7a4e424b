"""The scorer against each model's full fit, and its cost on a cohort of 100 times the pilot.

python -m benchmarks.scorer agreement [MODEL]...
python -m benchmarks.scorer scale
"""

import resource
import time
from typing import Annotated

import numpy as np
import pandas as pd
import typer

from rt_platform.policy.model import Policy
from rt_platform.scoring.persons import score_persons
from rt_platform.speed.fitting import fit_model
from rt_platform.speed.flags import residual_flag
from rt_platform.speed.models import MODELS, RESIDUAL_FLAG
from rt_platform.speed.simulate import Design, Population, Simulation, simulate
from tests.support.scoring import known_calibration

app = typer.Typer()


def pilot_simulation() -> Simulation:
    return simulate(1, Design(cap_sec=60), Population(gamma_rapid=-1.04))


@app.command()
def agreement(
    models: Annotated[list[str] | None, typer.Argument()] = None,
    draws: Annotated[int, typer.Option(help="For each chain; fewer blur the fit's SDs.")] = 600,
) -> None:
    """For each trait: the correlation of means, and the scorer's SDs over the full fit's."""
    rows, policy = pilot_simulation().rows, Policy.model_validate({"sampler": {"draws": draws}})
    print("model trait           correlation  SD ratio: mean   least greatest  within 5%  CPU-s")
    for model in (MODELS[name] for name in models or MODELS):
        if model.flag == RESIDUAL_FLAG:
            t1c = fit_model(MODELS["t1c"], rows)
            cut = policy.rapid.residual_cut
            rows[RESIDUAL_FLAG] = residual_flag(rows, t1c.summary, t1c.persons, t1c.items, cut)
        fitted = fit_model(model, rows, policy)
        start = time.process_time()
        scored = score_persons(fitted.calibration, rows.assign(rapid=rows.get(model.flag, False)))
        cpu_sec = time.process_time() - start
        both = scored.merge(
            fitted.persons, on=["student_id", "term", "trait"], suffixes=("", "_fit")
        )
        for trait, own in both.groupby("trait"):
            ratio = own["sd"] / own["sd_fit"]
            print(
                f"{model.name:6}{trait:16}{own['mean'].corr(own['mean_fit']):11.5f}"
                f"{ratio.mean():16.3f}{ratio.min():8.3f}{ratio.max():9.3f}"
                f"{ratio.between(0.95, 1.05).mean():11.2%}{cpu_sec:7.1f}",
                flush=True,
            )


@app.command()
def scale(times: int = 100) -> None:
    """CPU and the process's peak memory, scoring copies of the pilot under J2b."""
    simulation = pilot_simulation()
    # The cost does not depend on the draws' values, so no sampler is run.
    pilot, calibration = simulation.rows, known_calibration(simulation, "j2b", draws=2400)
    text = dict.fromkeys(["student_id", "term", "probe", "item_id", "family"], "category")
    pilot = pilot[[*text, "score", "rt_lower", "rt_upper", "rapid_j2b"]].astype(text)
    copy, row = np.divmod(np.arange(times * len(pilot)), len(pilot))
    ids = pilot["student_id"].cat
    rows = pilot.iloc[row].reset_index(drop=True).rename(columns={"rapid_j2b": "rapid"})
    rows["student_id"] = pd.Categorical.from_codes(
        copy * len(ids.categories) + ids.codes.to_numpy()[row],
        [f"{n:03}-{name}" for n in range(times) for name in ids.categories],
    )
    start = time.process_time()
    scored = score_persons(calibration, rows)
    print(
        f"{scored['student_id'].nunique():,} person-administrations, {len(rows):,} rows: "
        f"{time.process_time() - start:.0f} CPU-s, "
        f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GiB"
    )


if __name__ == "__main__":
    app()
