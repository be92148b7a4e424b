"""Late children get assets of their own, so that no late file can touch an issued result."""

from dataclasses import replace

from rt_platform.achievement.bands import band_by_cuts
from rt_platform.achievement.m0 import score_m0
from rt_platform.assets import rt_contract as contract
from rt_platform.assets.achievement import bands as achievement
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result, Skip
from rt_platform.base.schema.table import Table
from rt_platform.contract.responses import build_responses
from rt_platform.engine.graph.recipe import Inputs, Read, Recipe

_ISSUED = {recipe.name: recipe for recipe in (*contract.RECIPES, *achievement.RECIPES)}
_RESPONSES, _M0, _BANDS = (_ISSUED[name] for name in ("responses", "score_m0", "live_bands"))


def _late_responses(inputs: Inputs) -> Result:
    delivered = build_responses(inputs.files, inputs.policy, inputs.withdrawn)
    rows, issued = delivered.tables["responses"], inputs.table("responses.students")["student_id"]
    is_issued = rows["student_id"].isin(issued)
    notes = {"rows of children already issued, which are not used": int(is_issued.sum())}
    return Result({"late_responses": rows[~is_issued]}, evidence=delivered.evidence, notes=notes)


def _late_bands(inputs: Inputs) -> Result:
    rows = inputs.table("late_responses")
    if rows["student_id"].isna().all():
        raise Skip("the late files hold no new child. Reopen the term to take in a correction.")
    scores, cuts = score_m0(rows, inputs.policy), inputs.table("live_bands.cuts")
    return Result({"late_bands": band_by_cuts(scores, cuts, inputs.policy.bands.caution_accuracy)})


def _renamed(table: Table, name: str, grain: str) -> Table:
    columns = tuple(replace(column, derived_from=()) for column in table.columns)
    return replace(table, name=name, grain=grain, columns=columns)


RECIPES = (
    Recipe(
        "late_responses",
        "late_children",
        Scope.TERM,
        "The rows of children who were not in the term when it was closed.",
        (_renamed(_RESPONSES.tables[0], "late_responses", "a delivered row of a late child"),),
        _late_responses,
        reads=(Read("responses.students", ("student_id",)),),
        policy=_RESPONSES.policy,
        inbox=_RESPONSES.inbox,
        late=True,
    ),
    Recipe(
        "late_bands",
        "late_children",
        Scope.TERM,
        "Late children's bands, by the closed term's cuts. An export of live_bands has them too.",
        (_renamed(_BANDS.tables[0], "late_bands", "a late child's person-administration"),),
        _late_bands,
        reads=(replace(_M0.reads[0], table="late_responses"), Read("live_bands.cuts")),
        policy=(*_M0.policy, "bands.caution_accuracy"),
        late=True,
        extends="live_bands",
    ),
)
