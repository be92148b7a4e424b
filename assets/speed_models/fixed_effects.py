"""The two-way fixed-effects comparator."""

import pandas as pd

from rt_platform.analysis.criticism import tables
from rt_platform.analysis.criticism.fixed_effects import fit_fixed_effects
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result
from rt_platform.engine.graph.recipe import Inputs, Read, recipe


@recipe(
    Scope.COHORT,
    tables.T1_FE,
    tables.T1_FE_PERSONS,
    tables.T1_FE_ITEMS,
    reads=(Read("clean_rt_rows", ("student_id", "probe", "item_id", "rt_sec")),),
    interprets_time=True,
)
def fit_t1_fe(inputs: Inputs) -> Result:
    """Person and item fixed effects on log time. A row is a scalar parameter."""
    fit = fit_fixed_effects(inputs.table("clean_rt_rows"))
    components = fit.items["component"].nunique()
    return Result(
        {
            tables.T1_FE.name: fit.scalars,
            tables.T1_FE_PERSONS.name: fit.persons,
            tables.T1_FE_ITEMS.name: fit.items,
        },
        evidence={"design": pd.DataFrame({"components": [components]})},
        notes={"components": components},
    )
