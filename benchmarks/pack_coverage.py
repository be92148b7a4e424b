"""How often Pack B's 90% intervals cover true attainment, by source and year level.

`python -m benchmarks.pack_coverage` fits simulated years, in which half the PAT schools sit 120
days early, until every cell has 2,000 children. It exits with status 1 if a cell's coverage is
outside 87 to 93%, or its bias is a point or more.
"""

import sys
from itertools import count

import numpy as np
import pandas as pd

from benchmarks.pack_years import PILOT_STUDENTS, POLICY, simulated_year
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.outcomes import MISSING_TYPE
from rt_platform.outcomes.evidence import student_evidence
from rt_platform.outcomes.fitting import fit_pack
from rt_platform.outcomes.growth import carried
from rt_platform.outcomes.pack import score_pack
from rt_platform.outcomes.type_gate import included_types

CHILDREN_PER_CELL = 2000
CELL = ["source", "year_level"]


def replication(seed: int) -> pd.DataFrame:
    rng, policy = np.random.default_rng(seed), Policy.model_validate(POLICY)
    year = simulated_year(PILOT_STUDENTS, rng, pat_school_share=0.45, early_school_share=0.5)
    pat = year.pat.replace({"pat_type": {"": MISSING_TYPE}})
    pat = pat[pat["pat_type"].isin(included_types(policy))]
    tested_on = pd.to_datetime(pat["tested_on"], dayfirst=True)
    pat = carried(pat.assign(tested_on=tested_on), "2025", policy)
    # Ratings are thinned at random, so that "PAT only" fills as fast as "Both".
    students = student_evidence(pat, year.ratings.sample(frac=0.57, random_state=rng))
    fitted = fit_pack(students, pat, policy)
    scored = score_pack(students, pat, fitted.draws, policy).students.merge(
        year.truth[["student_id", "eta"]], on="student_id"
    )
    print(f"year {seed}: {fitted.fit.status}", file=sys.stderr, flush=True)
    return scored[CELL].assign(
        covered=scored["eta"].between(scored["eta_q05"], scored["eta_q95"]),
        error=scored["eta_hat"] - scored["eta"],
    )


def main() -> int:
    years = []
    for seed in count(1):
        years.append(replication(seed))
        cells = (
            pd.concat(years)
            .groupby(CELL)
            .agg(children=("covered", "size"), coverage=("covered", "mean"), bias=("error", "mean"))
        )
        if cells["children"].min() >= CHILDREN_PER_CELL:
            break
    print(f"{len(years)} simulated years\n{cells.round(3)}")
    return int(not (cells["coverage"].between(0.87, 0.93) & (cells["bias"].abs() < 1)).all())


if __name__ == "__main__":
    sys.exit(main())
