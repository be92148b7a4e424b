"""The assets that summarise a term and compare it with the one before."""

import pandas as pd

from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result
from rt_platform.contract import changes, summary
from rt_platform.contract.monitoring_tables import (
    ITEM_SUMMARY,
    MEASURES,
    SCHOOL_SUMMARY,
    TERM_CHANGES,
    TERM_SUMMARY,
)
from rt_platform.engine.graph.recipe import Inputs, Need, Read, recipe

_SUMMARIES = (TERM_SUMMARY, SCHOOL_SUMMARY, ITEM_SUMMARY)
# In a shifted column a "school" is one student's id, so a warning names no small one.
_LEAST_NAMED_SCHOOL = 10


@recipe(
    Scope.TERM,
    *_SUMMARIES,
    reads=(
        Read(
            "responses",
            (*summary.ITEM, "student_id", "score", "is_attempted", "is_practice", "skipped_as"),
        ),
        Read("responses.students", ("school_id",)),
        Read("clean_rt_rows", (*summary.ITEM, "rt_sec"), Need.TOLERANT),
        Read("clean_rt_rows.summary", need=Need.TOLERANT),
    ),
    interprets_time=True,
)
def term_summary(inputs: Inputs) -> Result:
    """A row for each year level and probe, with its students and its excluded rows."""
    responses = inputs.table("responses")
    ledger, clean = inputs.table("clean_rt_rows.summary"), inputs.table("clean_rt_rows")
    return Result(
        {
            TERM_SUMMARY.name: summary.probe_summary(responses, ledger),
            SCHOOL_SUMMARY.name: summary.school_summary(inputs.table("responses.students")),
            ITEM_SUMMARY.name: summary.item_summary(responses, clean),
        },
        notes={"times": "left out: no clean rows" if clean.empty else "included"},
    )


@recipe(
    Scope.TERM,
    TERM_CHANGES,
    reads=(
        *(Read(table.name) for table in _SUMMARIES),
        *(Read(table.name, need=Need.TOLERANT, previous_term=True) for table in _SUMMARIES),
        Read("responses.students", ("student_id",)),
        Read("responses.students", ("student_id",), Need.TOLERANT, previous_term=True),
    ),
    policy=("monitoring",),
    interprets_time=True,
)
def term_changes(inputs: Inputs) -> Result:
    """A row for each measure of a probe, school or item, set beside the term before."""
    limits = inputs.policy.monitoring
    probes, schools, items = (
        (inputs.table(table.name), inputs.table(table.name, previous_term=True))
        for table in _SUMMARIES
    )
    ids = (
        inputs.table("responses.students", previous_term=earlier)["student_id"]
        for earlier in (False, True)
    )
    previous_term = next(iter(probes[1]["term"]), None)
    found = [
        changes.probe_students(*probes, inputs.partition.key, limits),
        changes.school_students(*schools),
        changes.respelt_ids(*ids),
        changes.rate_rise(*probes, "exclusion_rate", "n_rows", limits.max_exclusion_rise, limits),
        changes.rate_rise(*probes, "lost_rt_rate", "n_timed", limits.max_lost_rt_rise, limits),
        changes.accuracy_drift(*items, limits),
        changes.time_drift(*items, limits),
    ]
    table = pd.concat(found, ignore_index=True).assign(previous_term=previous_term)
    if previous_term is None:
        table = table[table["warning"]].assign(previous=float("nan"), change=float("nan"))
    return Result(
        {TERM_CHANGES.name: table},
        evidence={"changes": _evidence(table)},
        notes={"compared_with": previous_term or "nothing: no earlier term is current"},
    )


def _evidence(table: pd.DataFrame) -> pd.DataFrame:
    is_named = table["previous"] >= _LEAST_NAMED_SCHOOL
    school = ("School " + table["school_id"]).where(is_named, "A small school")
    steady = {measure: ~(table["warning"] & (table["measure"] == measure)) for measure in MEASURES}
    return table.assign(school=school, **steady)
