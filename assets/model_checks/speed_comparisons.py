"""The assets that criticise and compare the fits."""

import pandas as pd

from rt_platform.analysis.criticism import tables
from rt_platform.analysis.criticism.comparisons import speed_comparisons
from rt_platform.analysis.criticism.fixed_effects import fit_fixed_effects
from rt_platform.assets.model_checks.fit_checks import (
    GROUP,
    predictive_recipe,
    prior_sensitivity_recipe,
)
from rt_platform.assets.model_checks.rounding import ROUNDING_SENSITIVITY
from rt_platform.assets.speed_models.estimates import PERSON_READS, absent_models, stacked_estimates
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result
from rt_platform.engine.graph.recipe import Inputs, Read, Recipe
from rt_platform.models import MODELS


def _fixed_effects(inputs: Inputs) -> Result:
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


def _speed_comparisons(inputs: Inputs) -> Result:
    comparisons = speed_comparisons(
        stacked_estimates(inputs),
        inputs.table(tables.T1_FE_PERSONS.name),
        inputs.table("rapid_flags"),
    )
    absent = absent_models(inputs)
    return Result(
        {tables.SPEED_COMPARISONS.name: comparisons, tables.ABSENT_MODELS.name: absent},
        notes={"models_left_out": ", ".join(absent["model"]) or "none"},
    )


RECIPES = (
    *(predictive_recipe(model) for model in MODELS.values()),
    *(prior_sensitivity_recipe(model, interprets_time=True) for model in MODELS),
    prior_sensitivity_recipe("a2", interprets_time=False),
    Recipe(
        name=tables.T1_FE.name,
        group="speed_models",
        scope=Scope.COHORT,
        description="Person and item fixed effects on log time. A row is a scalar parameter.",
        tables=(tables.T1_FE, tables.T1_FE_PERSONS, tables.T1_FE_ITEMS),
        build=_fixed_effects,
        reads=(Read("clean_rt_rows", ("student_id", "probe", "item_id", "rt_sec")),),
        interprets_time=True,
    ),
    Recipe(
        name=tables.SPEED_COMPARISONS.name,
        group=GROUP,
        scope=Scope.COHORT,
        description=(
            "A row for each model's speed and what it is correlated with: fixed effects, other "
            "speeds, median time, rapid rates and accuracy."
        ),
        tables=(tables.SPEED_COMPARISONS, tables.ABSENT_MODELS),
        build=_speed_comparisons,
        reads=(
            *PERSON_READS,
            Read(tables.T1_FE_PERSONS.name, ("student_id", "term", "trait", "mean")),
            Read(
                "rapid_flags",
                ("student_id", "term", "family", "score", "rt_sec", "rapid_j2a", "rapid_j2b"),
            ),
        ),
        interprets_time=True,
    ),
    ROUNDING_SENSITIVITY,
)
