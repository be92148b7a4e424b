"""The assets that judge the live bands against end-of-year outcomes."""

from collections.abc import Sequence

import pandas as pd

from rt_platform.analysis.evidence.children import memberships
from rt_platform.analysis.screener import accuracy, cuts, next_cuts, teaching
from rt_platform.analysis.screener.accuracy_tables import BAND_ACCURACY, BY_SPEED
from rt_platform.analysis.screener.criteria import EARLIER, SENT
from rt_platform.analysis.speed_effects.quintiles import speed_quintiles
from rt_platform.assets.screener import issued
from rt_platform.base.schema.columns import PERSON, SHADOW_ONLY
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result, Skip
from rt_platform.base.schema.table import Table
from rt_platform.engine.graph.recipe import Inputs, Need, Read, recipe
from rt_platform.errors import InputError

_RISK = (*PERSON, "p_below_p25", EARLIER)
_READS = (
    *issued.BANDS,
    issued.read_schools(Need.REQUIRED),
    Read("anchor_truth", ("student_id", "below_p25"), Need.TOLERANT),
    *issued.read_outcomes(Need.TOLERANT),
    issued.read_a2(Need.TOLERANT),
    Read("screener_risk", _RISK, Need.TOLERANT),
    Read("released_bands", (*PERSON, "band", "p_below_p25"), Need.TOLERANT),
)
_NO_LOSS = {("late_bands", "skipped"), ("released_bands", "skipped")}
_FORMS = ("live_bands.scale", "score_m0.items")
_POLICY = tuple(
    f"screening.min_{name}" for name in ("sensitivity", "specificity", "auc", "students")
)


def _children(inputs: Inputs) -> pd.DataFrame:
    risk = inputs.table("screener_risk")[list(_RISK)]
    sent = inputs.table("released_bands")[[*PERSON, "band", "p_below_p25"]]
    children = (
        issued.with_outcomes(issued.banded_children(inputs), inputs)
        .merge(inputs.table("anchor_truth")[["student_id", "below_p25"]], how="left")
        .merge(risk.rename(columns={"p_below_p25": "p_risk"}), how="left")
        .merge(sent.rename(columns={"band": SENT}), how="left")
    )
    # The model that a list was ordered by may no longer be the policy's.
    return children.assign(p_risk=children["p_below_p25"].fillna(children["p_risk"]))


def _result(
    inputs: Inputs, tables: Sequence[Table], frames: Sequence[pd.DataFrame], *fits: str
) -> Result:
    """The frames as these tables, and last the inputs that were absent."""
    status = issued.fit_status(*map(inputs.table, ("outcome_pack_b", "fit_a2.persons", *fits)))
    absent = pd.DataFrame(
        [
            (entry.asset, entry.partition, entry.absent, entry.reason)
            for entry in inputs.lineage
            if entry.absent and (entry.asset, entry.absent) not in _NO_LOSS
        ],
        columns=list(tables[-1].column_names),
    )
    if frames[0].empty:
        blocked = [a for a in inputs.absences("anchor_truth") if a.status == "blocked"]
        if blocked:
            raise InputError(f"anchor_truth {blocked[0].partition} is blocked: {blocked[0].reason}")
        raise Skip("too few children have both a band and an end-of-year outcome.")
    return Result(
        {
            table.name: frame.assign(fit_status=status).reindex(columns=list(table.column_names))
            for table, frame in zip(tables, [*frames, absent], strict=True)
        }
    )


@recipe(
    Scope.COHORT,
    *BAND_ACCURACY,
    reads=(
        *_READS,
        *(Read(table, need=Need.OPTIONAL) for table in _FORMS),
        # These two are read whole, since the policy names their subgroups.
        Read("responses.students"),
        Read("roster", need=Need.TOLERANT),
    ),
    policy=(*_POLICY, "responses.subgroups"),
    code_version=2,
)
def band_accuracy(inputs: Inputs) -> Result:
    """How well the issued bands find the children who end the year below P25: by term, rule,
    subgroup and cut, with A2 and the risk model beside them, and whether being flagged helped.
    It reads no response time.
    """
    children, standard = _children(inputs), inputs.policy.screening
    subgroups = inputs.policy.responses.subgroups
    students = children[PERSON].merge(inputs.table("responses.students"), how="left")
    groups = memberships(students, [inputs.table("roster")], subgroups)[subgroups]
    curves, proposals = cuts.cuts_and_proposals(children, standard)
    frames = [
        accuracy.band_accuracy(children, standard),
        accuracy.by_group(children, groups.set_axis(children.index), standard),
        curves,
        cuts.at_equal_workload(children, children["term"], standard),
        proposals,
        next_cuts.fixed_cuts(children, proposals, *map(inputs.table, _FORMS)),
        accuracy.coverage(children),
        teaching.in_pat_points(children),
    ]
    return _result(inputs, BAND_ACCURACY, frames)


@recipe(
    Scope.COHORT,
    *BY_SPEED,
    reads=(*_READS, Read("fit_t1b.persons", (*PERSON, "mean", "n_rows", "fit_status"))),
    policy=("screening.min_students",),
    code_version=2,
    interprets_time=True,
)
def band_accuracy_by_speed(inputs: Inputs) -> Result:
    """Which of the children below P25 each score finds, by how fast they work. Shadow only."""
    children = _children(inputs).merge(speed_quintiles(inputs.table("fit_t1b.persons")), how="left")
    table = cuts.at_equal_workload(children, children["speed_quintile"], inputs.policy.screening)
    table = table.rename(columns={"group": "speed_quintile"})
    return _result(inputs, BY_SPEED, [table.assign(use=SHADOW_ONLY)], "fit_t1b.persons")
