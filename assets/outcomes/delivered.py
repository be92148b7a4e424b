"""The year's delivered files."""

from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result
from rt_platform.engine.graph.recipe import Inputs, recipe
from rt_platform.outcomes import deliveries
from rt_platform.outcomes.tables.deliveries import PAT_RECORDS, ROSTER, TEACHER_RATINGS
from rt_platform.outcomes.type_gate import TYPE_GATE_POLICY


@recipe(
    Scope.YEAR,
    *PAT_RECORDS,
    redact=deliveries.redact,
    policy=(
        "pat",
        "year_levels",
        *TYPE_GATE_POLICY,
        "outcomes.reference_date",
        "outcomes.max_score_distance_sd",
        "outcomes.max_record_days",
    ),
    inbox="pat",
)
def pat_records(inputs: Inputs) -> Result:
    """A student's PAT sitting, and whether its type passes the type gate."""
    return deliveries.pat_records(
        inputs.files, inputs.partition.year, inputs.policy, inputs.withdrawn
    )


@recipe(
    Scope.YEAR,
    *TEACHER_RATINGS,
    redact=deliveries.redact,
    policy=("ratings", "year_levels.*.aliases", "outcomes.rating_categories"),
    inbox="ratings",
)
def teacher_ratings(inputs: Inputs) -> Result:
    """A student's end-of-year rating by their teacher."""
    return deliveries.teacher_ratings(inputs.files, inputs.policy, inputs.withdrawn)


@recipe(
    Scope.YEAR,
    *ROSTER,
    redact=deliveries.redact,
    policy=("roster", "year_levels.*.aliases", "responses.subgroups"),
    inbox="roster",
)
def roster(inputs: Inputs) -> Result:
    """An enrolled student, with their school, year level and subgroups."""
    return deliveries.roster(inputs.files, inputs.policy, inputs.withdrawn)
