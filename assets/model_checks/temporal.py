"""The asset that refits T1c without each term in turn."""

import logging

import pandas as pd

from rt_platform.analysis.criticism import tables
from rt_platform.analysis.criticism.held_out_term import agreement, common_origin
from rt_platform.analysis.profiles.tables import REACH_COLUMNS
from rt_platform.assets.speed_models.rows import ROW_COLUMNS
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result, Skip
from rt_platform.contract import thresholds
from rt_platform.engine.graph.recipe import Inputs, Need, Read, recipe
from rt_platform.models import MODELS
from rt_platform.sampling.tables import FIT_POLICY
from rt_platform.speed.design import NotFittable
from rt_platform.speed.program import PROGRAM

log = logging.getLogger(__name__)


@recipe(
    Scope.COHORT,
    tables.TEMPORAL,
    tables.TEMPORAL_DIAGNOSTICS,
    reads=(
        Read("rounding_bounds", (*ROW_COLUMNS, "score", "rt_sec")),
        Read("fit_t1c.persons", ("student_id", "term", "trait", "mean", "n_rows", "fit_status")),
        Read("item_p05_thresholds", (*thresholds.ITEM, *thresholds.THRESHOLDS)),
        Read("item_reach", REACH_COLUMNS, Need.OPTIONAL),
    ),
    policy=(*FIT_POLICY, "priors", "calibration.max_persons", "profiles", "rapid.legacy_cut_sec"),
    program=PROGRAM,
    interprets_time=True,
    on_request=True,
)
def temporal_generalisation(inputs: Inputs) -> Result:
    """A row for each term and family: how far speeds, flags and profiles move when the term is
    scored from a calibration of the other terms. Built on request.
    """
    rows = inputs.table("rounding_bounds")
    terms = sorted(rows["term"].unique())
    if len(terms) < 2:
        raise Skip("The cohort has one term, so none can be left out.")
    attempts, found = [], []
    for term in terms:
        attempt, compared = _without(inputs, rows, term)
        attempts.append(attempt.assign(term=term))
        if compared is None:
            return Result({tables.TEMPORAL_DIAGNOSTICS.name: pd.concat(attempts)})
        found.append(compared.assign(term=term))
    made = {tables.TEMPORAL: found, tables.TEMPORAL_DIAGNOSTICS: attempts}
    return Result(
        {table.name: pd.concat(parts, ignore_index=True) for table, parts in made.items()}
    )


def _without(
    inputs: Inputs, rows: pd.DataFrame, term: str
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """The refit's diagnostics, and unless it failed its agreement with the full fit."""
    from rt_platform.speed.fitting import fit_model, score_frozen

    log.info("Fitting T1c without %s", term)
    policy, full = inputs.policy, inputs.table("fit_t1c.persons")
    own, others = rows[rows["term"] == term], rows[rows["term"] != term]
    try:
        t1c = fit_model(MODELS["t1c"], others, policy, inputs.scratch)
    except NotFittable as reason:
        raise Skip(f"T1c is not fitted without {term}: {reason}.") from reason
    if t1c.fit.status == "fail":
        return t1c.fit.diagnostics, None
    scored = score_frozen(rows, policy.priors, t1c.draws, t1c.persons, []).persons

    families = thresholds.family_thresholds(others)
    carried = thresholds.item_thresholds(
        own,
        thresholds.family_thresholds(own, families),
        thresholds.item_thresholds(others, families),
    )
    flagged, flagged_in_full = (
        thresholds.with_flags(own, items, policy.rapid.legacy_cut_sec)
        for items in (carried, inputs.table("item_p05_thresholds"))
    )
    compared = agreement(
        (flagged, common_origin(scored, full, rows, term)),
        (flagged_in_full, full),
        inputs.table("item_reach"),
        policy.profiles,
    )
    warned = t1c.fit.status == "warn" or full["fit_status"].eq("warn").any()
    return t1c.fit.diagnostics, compared.assign(fit_status="warn" if warned else "pass")
