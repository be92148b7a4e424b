"""Who has which evidence, and so which pack they are in."""

from rt_platform.assets.outcomes.reading import (
    RECORDS,
    STUDENT,
    pat_types_of,
    result_of,
)
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result
from rt_platform.engine.graph.recipe import Inputs, Need, Read, recipe
from rt_platform.errors import InputError
from rt_platform.outcomes import mentions, reconciliation
from rt_platform.outcomes.evidence import eligibility, student_evidence
from rt_platform.outcomes.growth import GROWTH_POLICY, carried
from rt_platform.outcomes.rates import tally
from rt_platform.outcomes.rating_direction import rating_direction
from rt_platform.outcomes.tables.eligibility import ELIGIBILITY, EVIDENCE, REASONS
from rt_platform.outcomes.type_gate import TYPE_GATE_POLICY, type_gate_counts

NAMED_STUDENTS = ("pat_records.students", "teacher_ratings.students")
NAMED_READS = (
    Read("pat_records.students"),
    Read("teacher_ratings.students", need=Need.OPTIONAL),
)


@recipe(
    Scope.YEAR,
    *EVIDENCE,
    reads=(
        Read("pat_records", (*RECORDS, "se")),
        Read("teacher_ratings", (*STUDENT, "rating"), Need.OPTIONAL),
        *NAMED_READS,
    ),
    policy=(*TYPE_GATE_POLICY, *GROWTH_POLICY, "outcomes.min_rating_correlation"),
    code_version=2,
)
def outcome_evidence(inputs: Inputs) -> Result:
    """A student with a rating or type-gated PAT: all that the pack fits read."""
    records = inputs.table("pat_records")
    gated = carried(records[records["gated"]], inputs.partition.year, inputs.policy)
    students = student_evidence(gated, inputs.table("teacher_ratings"))
    direction = rating_direction(students, gated)
    schools = ("school " + direction["school_id"].astype("str")).fillna("all schools")
    named = mentions.stacked({name: inputs.table(name) for name in NAMED_STUDENTS})
    return result_of(
        "outcome_evidence",
        students,
        {
            "pat": gated,
            "type_gate": type_gate_counts(records, inputs.policy),
            "rating_direction": direction,
        },
        rating_direction=direction.assign(schools=schools),
        year_levels=mentions.year_level_agreement(named),
        pat_types=pat_types_of(gated),
    )


@recipe(
    Scope.YEAR,
    *ELIGIBILITY,
    reads=(
        Read("outcome_evidence", (*STUDENT, "source", "pat_backed_school")),
        Read("roster", (*STUDENT, "source_file", "source_row"), Need.OPTIONAL),
        Read("responses.students", STUDENT, Need.TOLERANT),
        *NAMED_READS,
    ),
)
def outcome_eligibility(inputs: Inputs) -> Result:
    """A student of the year, and why they are in both packs, in one or in neither."""
    roster, evidence = inputs.table("roster"), inputs.table("outcome_evidence")
    blocked = [a.partition for a in inputs.absences("responses.students") if a.status == "blocked"]
    if blocked and roster.empty:
        raise InputError(
            f"The responses of {', '.join(blocked)} are blocked, and without a roster they are "
            "needed to count the year's students. Mend them, or deliver a roster."
        )
    delivered = {"roster": roster, **{name: inputs.table(name) for name in NAMED_STUDENTS}}
    delivered["responses"] = mentions.latest_sittings(inputs.table("responses.students"))
    named = mentions.stacked(delivered)
    others = named if roster.empty else roster
    students = eligibility(evidence, others)
    counts = tally(students["reason"], REASONS)
    on_roster = roster.empty | evidence["student_id"].isin(roster["student_id"])
    return result_of(
        "outcome_eligibility",
        students,
        {"counts": counts},
        notes={
            "students from": "every input" if roster.empty else "the roster",
            "blocked terms whose year levels were not compared": ", ".join(blocked) or "none",
        },
        year_levels=mentions.year_level_agreement(named),
        ids=mentions.id_agreement(named),
        off_roster=named[named["student_id"].isin(evidence["student_id"][~on_roster])].assign(
            on_roster=False
        ),
        totals=reconciliation.eligibility_totals(students, counts, evidence, others),
    )
