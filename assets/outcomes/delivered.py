"""The year's delivered files."""

from rt_platform.assets.enrolments import ROSTER_READS, read_roster
from rt_platform.base.inputs.delivery import Delivery, read_files
from rt_platform.base.inputs.wanted import Wanted
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result
from rt_platform.engine.graph.recipe import Inputs, recipe
from rt_platform.outcomes import deliveries
from rt_platform.outcomes.tables.deliveries import PAT_RECORDS, ROSTER, TEACHER_RATINGS
from rt_platform.outcomes.type_gate import TYPE_GATE_POLICY


def _read(kind: str, inputs: Inputs) -> Delivery:
    return read_files(inputs.files, Wanted.of(kind, inputs.policy))


@recipe(
    Scope.YEAR,
    *PAT_RECORDS,
    policy=(
        "pat",
        "year_levels",
        *TYPE_GATE_POLICY,
        "outcomes.reference_date",
        "outcomes.max_score_distance_sd",
        "outcomes.max_record_days",
    ),
    inbox="pat",
    reads=ROSTER_READS,
    code_version=3,
)
def pat_records(inputs: Inputs) -> Result:
    """A student's PAT sitting, and whether its type passes the type gate."""
    return deliveries.pat_records(
        _read("pat", inputs),
        inputs.partition.year,
        inputs.policy,
        inputs.withdrawn,
        read_roster(inputs),
    )


@recipe(
    Scope.YEAR,
    *TEACHER_RATINGS,
    policy=(
        "ratings",
        "year_levels.*.aliases",
        "outcomes.rating_categories",
        "outcomes.reference_date",
    ),
    inbox="ratings",
    reads=ROSTER_READS,
    code_version=3,
)
def teacher_ratings(inputs: Inputs) -> Result:
    """A student's end-of-year rating by their teacher."""
    return deliveries.teacher_ratings(
        _read("ratings", inputs),
        inputs.partition.year,
        inputs.policy,
        inputs.withdrawn,
        read_roster(inputs),
    )


@recipe(
    Scope.YEAR,
    *ROSTER,
    policy=("roster", "year_levels.*.aliases", "responses.subgroups"),
    inbox="roster",
    code_version=3,
)
def roster(inputs: Inputs) -> Result:
    """An enrolled student, with their school, year level, class and subgroups."""
    return deliveries.roster(
        _read("roster", inputs), inputs.partition.year, inputs.policy, inputs.withdrawn
    )
