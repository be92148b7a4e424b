"""One contender of the speed comparison, measured in a process of its own.

`python -m benchmarks.contenders NAME` prints one line of JSON. NAME is `literal`, `nutpie` or one
of the product's models.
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
from rt_platform.speed.simulate import simulate

SEED = 2025

Outcome = tuple[Cost, dict[str, np.ndarray], str]


def literal(rows: pd.DataFrame) -> Outcome:
    """One chain, which is all that an hour allows."""
    compiled(LITERAL)
    with TemporaryDirectory() as folder:
        with measured() as cost:
            paths = sample_literal(rows, Path(folder), chains=1)
        return cost, literal_scalars(paths, sorted(set(rows["family"]))), ""


def main(name: str) -> None:
    rows = simulate(SEED).rows
    cost, scalars, status = literal(rows)
    ess = {parameter: float(az.ess(draws, method="bulk")) for parameter, draws in scalars.items()}
    slowest = min(ess, key=ess.__getitem__)
    figures = {"contender": name, "status": status, "slowest": slowest, "least_ess": ess[slowest]}
    means = {parameter: float(draws.mean()) for parameter, draws in scalars.items()}
    print(json.dumps({**figures, **vars(cost), "rows": len(rows), "means": means}))


if __name__ == "__main__":
    main(sys.argv[1])
