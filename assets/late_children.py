"""Late children get assets of their own, so that no late file can touch an issued result."""

from dataclasses import replace

import pandas as pd

from rt_platform.achievement import m0
from rt_platform.achievement.bands import band_late
from rt_platform.achievement.cuts import Cuts
from rt_platform.achievement.reissue import LATE_SITTINGS, as_issued, sittings
from rt_platform.assets.achievement.bands import live_bands, score_m0
from rt_platform.assets.enrolments import ROSTER_READS, read_roster
from rt_platform.assets.rt_contract import responses
from rt_platform.base.inputs.cells import loose_ids
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result, Skip
from rt_platform.base.schema.table import Table
from rt_platform.contract.responses import build_responses
from rt_platform.engine.graph.recipe import Inputs, Read, recipe


def _renamed(table: Table, name: str, grain: str) -> Table:
    columns = tuple(replace(column, derived_from=()) for column in table.columns)
    return replace(table, name=name, grain=grain, columns=columns)


@recipe(
    Scope.TERM,
    _renamed(responses.tables[0], "late_responses", "a delivered row of a late child"),
    reads=(Read("responses.students", ("student_id",)), *ROSTER_READS),
    policy=responses.policy,
    inbox=responses.inbox,
    code_version=responses.code_version + 1,
    late=True,
)
def late_responses(inputs: Inputs) -> Result:
    """The rows of children who were not in the term when it was closed."""
    delivered = build_responses(inputs.files, inputs.policy, inputs.withdrawn, read_roster(inputs))
    rows, archived = delivered.tables["responses"], inputs.archived_rows()
    issued = pd.concat([inputs.table("responses.students"), archived])["student_id"]
    issued = issued.dropna().drop_duplicates().astype("str")
    is_issued = rows["student_id"].isin(issued)
    notes = {"rows of children already issued, which are not used": int(is_issued.sum())}
    late = rows[~is_issued]
    newcomers = late.drop_duplicates("student_id").dropna(subset="student_id")
    spellings = dict(zip(loose_ids(issued), issued, strict=True))
    newcomers = newcomers.assign(issued_as=loose_ids(newcomers["student_id"]).map(spellings))
    evidence = {**delivered.evidence, "newcomers": newcomers}
    if len(archived):
        late = pd.concat([archived.drop(columns="term"), late], ignore_index=True)
    return Result({"late_responses": late}, evidence=evidence, notes=notes)


@recipe(
    Scope.TERM,
    _renamed(live_bands.tables[0], "late_bands", "a late child's person-administration"),
    LATE_SITTINGS,
    reads=(
        replace(score_m0.reads[0], table="late_responses"),
        *score_m0.reads,
        *map(Read, ("score_m0.items", "live_bands.cuts", "live_bands.scale")),
    ),
    policy=(*score_m0.policy, "bands"),
    code_version=3,
    late=True,
    extends="live_bands",
)
def late_bands(inputs: Inputs) -> Result:
    """Late children's bands, by the closed term's cuts. An export of live_bands has them too."""
    rows = inputs.table("late_responses")
    if rows["student_id"].isna().all():
        raise Skip("the late files hold no new child. Reopen the term to take in a correction.")
    policy = inputs.policy
    # From the responses, since a term may have closed before score_m0 had its probes and items.
    issued = m0.score_m0(inputs.table("responses"), policy, inputs.table("score_m0.items"))
    late = m0.score_m0(rows, policy, issued.items)
    pinned = Cuts(inputs.table("live_bands.cuts"), inputs.table("live_bands.scale"))
    bands, sat = band_late(late, issued, pinned, policy, inputs.partition.key), sittings(rows)
    if last := inputs.last_issued:
        bands = as_issued(bands, sat, last.table("late_bands"), last.table(LATE_SITTINGS.name))
    return Result({"late_bands": bands, LATE_SITTINGS.name: sat})
