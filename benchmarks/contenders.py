"""One contender of the speed comparison, measured in a process of its own.

`python -m benchmarks.contenders NAME` prints one line of JSON. NAME is `literal`, `nutpie` or one
of the product's models. Compiling is done before the clock starts.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import arviz as az
import numpy as np
import pandas as pd

from benchmarks.cost import Cost, measured
from benchmarks.literal import LITERAL, literal_scalars, sample_literal
from rt_platform.sampling.program import compiled
from rt_platform.simulation.speed import simulate

SEED = 2025

# The cost, the draws (chain, draw) of each scalar parameter, and the gate's status if it has one.
Outcome = tuple[Cost, dict[str, np.ndarray], str]


def literal(rows: pd.DataFrame) -> Outcome:
    """One chain, which is all that an hour allows."""
    compiled(LITERAL)
    with TemporaryDirectory() as folder:
        with measured() as cost:
            paths = sample_literal(rows, Path(folder), chains=1)
        return cost, literal_scalars(paths, sorted(set(rows["family"]))), ""


def with_nutpie(rows: pd.DataFrame) -> Outcome:
    """One chain, with nutpie's default settings."""
    import nutpie

    from benchmarks.pymc_j1 import j1

    model = nutpie.compile_pymc_model(j1(rows))
    with measured() as cost:
        posterior = nutpie.sample(model, chains=1, seed=1, progress_bar=False)["posterior"]
    scalars = {
        name: posterior[name].to_numpy() for name in ("b0", "beta0", "sigma_b", "sigma_beta")
    }
    for name in ("sigma_rt", "sd_person", "cor"):
        for k, draws in enumerate(np.moveaxis(posterior[name].to_numpy(), -1, 0), start=1):
            scalars[f"{name}[{k}]"] = draws
    return cost, scalars, ""


def product(name: str, rows: pd.DataFrame) -> Outcome:
    """From the data frame to the tables, with every attempt and the gate. J3 includes its T1c."""
    from rt_platform.models import MODELS
    from rt_platform.speed.fitting import fit_model
    from rt_platform.speed.program import PROGRAM

    compiled(PROGRAM)
    with measured() as cost:
        fit = fit_model(MODELS[name], rows).fit
    return cost, fit.scalars, f"{fit.status} at attempt {fit.diagnostics['attempts'].item()}"


def main(name: str) -> None:
    rows = simulate(SEED).rows
    peers = {"literal": literal, "nutpie": with_nutpie}
    cost, scalars, status = peers[name](rows) if name in peers else product(name, rows)
    ess = {parameter: float(az.ess(draws, method="bulk")) for parameter, draws in scalars.items()}
    slowest = min(ess, key=ess.__getitem__)
    figures = {"contender": name, "status": status, "slowest": slowest, "least_ess": ess[slowest]}
    means = {parameter: float(draws.mean()) for parameter, draws in scalars.items()}
    print(json.dumps({**figures, **vars(cost), "rows": len(rows), "means": means}))


if __name__ == "__main__":
    main(sys.argv[1])
