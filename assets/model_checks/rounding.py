"""The asset that refits T1c under each rounding convention."""

import logging

import pandas as pd

from rt_platform.analysis.criticism import tables
from rt_platform.analysis.criticism.rounding import (
    Findings,
    label_movement,
    movement,
    possible_conventions,
)
from rt_platform.analysis.profiles.tables import REACH_COLUMNS
from rt_platform.base.policy.deliveries import Rounding
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result, Skip
from rt_platform.contract import thresholds
from rt_platform.contract.bounds import with_bounds
from rt_platform.engine.graph.recipe import Inputs, Need, Read, recipe
from rt_platform.models import MODELS, RESIDUAL_FLAG
from rt_platform.sampling.tables import FIT_POLICY
from rt_platform.speed.design import NotFittable
from rt_platform.speed.flags import residual_flag
from rt_platform.speed.program import PROGRAM

log = logging.getLogger(__name__)


@recipe(
    Scope.COHORT,
    tables.ROUNDING,
    tables.ROUNDING_LABELS,
    tables.ROUNDING_DIAGNOSTICS,
    reads=(
        Read(
            "clean_rt_rows",
            ("student_id", "school_id", "probe", "family", "item_id", "score", "rt_sec"),
        ),
        Read("item_p05_thresholds", (*thresholds.ITEM, *thresholds.THRESHOLDS)),
        Read("item_reach", REACH_COLUMNS, Need.OPTIONAL),
    ),
    policy=(
        *(*FIT_POLICY, "priors", "calibration.max_persons", "profiles"),
        *("responses.rounding", "probes.*.cap_sec", "rapid.legacy_cut_sec", "rapid.residual_cut"),
    ),
    program=PROGRAM,
    interprets_time=True,
    on_request=True,
)
def rounding_sensitivity(inputs: Inputs) -> Result:
    """A row for each rounding convention and family: how far speeds, flags and profiles move
    when T1c is refitted under it. Built on request.
    """
    rows = thresholds.with_flags(
        inputs.table("clean_rt_rows"),
        inputs.table("item_p05_thresholds"),
        inputs.policy.rapid.legacy_cut_sec,
    )
    conventions = possible_conventions(rows["rt_sec"])
    if len(conventions) == 1:
        raise Skip("The times have fractions of a second, so no rounding convention is in doubt.")
    findings, attempts = {}, []
    for convention in conventions:
        attempt, found = _refit(inputs, rows, convention)
        attempts.append(attempt.assign(convention=convention))
        if found is None:
            return Result({tables.ROUNDING_DIAGNOSTICS.name: pd.concat(attempts)})
        findings[convention] = found
    return _compared(findings, pd.concat(attempts), inputs.policy.responses.rounding)


def _refit(
    inputs: Inputs, rows: pd.DataFrame, convention: Rounding
) -> tuple[pd.DataFrame, Findings | None]:
    """The fit's diagnostics, and its findings unless it failed."""
    from rt_platform.speed.fitting import fit_model

    log.info("Fitting T1c with rounding = %s", convention)
    policy = inputs.policy
    caps = {name: probe.cap_sec for name, probe in policy.probes.items()}
    try:
        t1c = fit_model(MODELS["t1c"], with_bounds(rows, convention, caps), policy, inputs.scratch)
    except NotFittable as reason:
        raise Skip(f"T1c is not fitted: {reason}.") from reason
    if t1c.fit.status == "fail":
        return t1c.fit.diagnostics, None
    flag = residual_flag(rows, t1c.summary, t1c.persons, t1c.items, policy.rapid.residual_cut)
    flagged, reach = rows.assign(**{RESIDUAL_FLAG: flag}), inputs.table("item_reach")
    return t1c.fit.diagnostics, Findings.of(flagged, t1c.persons, reach, policy.profiles)


def _compared(
    findings: dict[Rounding, Findings], diagnostics: pd.DataFrame, baseline: Rounding
) -> Result:
    status = "warn" if diagnostics["status"].eq("warn").any() else "pass"
    made = {tables.ROUNDING_DIAGNOSTICS.name: diagnostics}
    for table, compare in [(tables.ROUNDING, movement), (tables.ROUNDING_LABELS, label_movement)]:
        made[table.name] = pd.concat(
            compare(found, findings[baseline]).assign(
                convention=convention, is_baseline=convention == baseline, fit_status=status
            )
            for convention, found in findings.items()
        )
    most = made[tables.ROUNDING.name]["profile_changed"].max()
    return Result(
        made, notes={"baseline": baseline, "most_profiles_changed": round(float(most), 4)}
    )
