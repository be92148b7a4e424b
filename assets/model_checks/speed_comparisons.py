"""The asset that compares the speeds of all models."""

from rt_platform.analysis.criticism import comparisons, tables
from rt_platform.assets.speed_models.estimates import PERSON_READS, absent_models, stacked_estimates
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result
from rt_platform.engine.graph.recipe import Inputs, Read, recipe


@recipe(
    Scope.COHORT,
    tables.SPEED_COMPARISONS,
    tables.ABSENT_MODELS,
    reads=(
        *PERSON_READS,
        Read(tables.T1_FE_PERSONS.name, ("student_id", "term", "trait", "mean")),
        Read(
            "rapid_flags",
            ("student_id", "term", "family", "score", "rt_sec", "rapid_j2a", "rapid_j2b"),
        ),
    ),
    interprets_time=True,
)
def speed_comparisons(inputs: Inputs) -> Result:
    """A row for each model's speed and what it is correlated with: fixed effects, other speeds,
    median time, rapid rates and accuracy.
    """
    compared = comparisons.speed_comparisons(
        stacked_estimates(inputs),
        inputs.table(tables.T1_FE_PERSONS.name),
        inputs.table("rapid_flags"),
    )
    absent = absent_models(inputs)
    return Result(
        {tables.SPEED_COMPARISONS.name: compared, tables.ABSENT_MODELS.name: absent},
        notes={"models_left_out": ", ".join(absent["model"]) or "none"},
    )
