"""From A2's rows to its tables and draws."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from rt_platform.achievement.a2.calibration import Calibration, constant_data
from rt_platform.achievement.a2.problem import a2_problem
from rt_platform.achievement.a2.rows import ITEM
from rt_platform.achievement.a2.scorer import score_persons
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import PERSON
from rt_platform.sampling.cohort import SCORER, calibration_rows, keep_scored, person_digests
from rt_platform.sampling.fit import fit
from rt_platform.sampling.fitted import Fitted, Notes

if TYPE_CHECKING:
    import xarray as xr

_RESPONSE = [*ITEM, "points"]


def fit_a2(rows: pd.DataFrame, policy: Policy, scratch: Path | None = None) -> Fitted:
    """Calibrate on one year level's `a2_rows`, or on a sample of them, and score everyone."""
    # A2 has a parameter for each probe, so it is probes that the sample must not miss.
    sample = calibration_rows(rows.assign(family=rows["probe"]), policy.calibration.max_persons)
    problem, items = a2_problem(sample, policy.a2)
    result = fit(problem, policy, scratch)
    draws = result.draws(constant_data(items, problem.data["lattice"]))
    calibration = Calibration.from_draws(draws)

    notes: Notes = {
        "status": result.status,
        "rows_fitted": len(sample),
        "cmdstan": result.cmdstan_version,
    }
    scored = rows.iloc[:0] if result.status == "fail" else rows
    persons = score_persons(calibration, scored).astype(dict.fromkeys(PERSON, str))
    persons = persons.merge(person_digests(scored, _RESPONSE), on=PERSON)
    if len(sample) < len(scored):
        notes["calibration"] = (
            f"Calibrated on a sample of {problem.data['n_persons']:,} of {len(persons):,} "
            "person-administrations, stratified by school and term; all were then scored."
        )
        notes["rows_of_uncalibrated_items"] = len(rows) - int(persons["n_rows"].sum())
    return Fitted(
        fit=result,
        summary=result.summary.assign(note=notes.get("calibration")),
        persons=persons.assign(estimated_by=SCORER, fit_status=result.status),
        items=calibration.item_summary(),
        draws=draws,
        notes=notes,
    )


def score_frozen(
    rows: pd.DataFrame, draws: "xr.DataTree", earlier: pd.DataFrame
) -> tuple[pd.DataFrame, Notes]:
    """The persons table under a frozen calibration, which moves nobody whose rows are unchanged."""
    calibration = Calibration.from_draws(draws)
    persons = keep_scored(rows, _RESPONSE, earlier, lambda new: score_persons(calibration, new))
    return persons, {"rows_of_uncalibrated_items": len(rows) - int(persons["n_rows"].sum())}
