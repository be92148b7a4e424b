"""From A2's rows to its tables and draws."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from rt_platform.achievement.a2.calibration import Calibration, constant_data
from rt_platform.achievement.a2.problem import a2_problem
from rt_platform.achievement.a2.rows import ITEM, PERSON
from rt_platform.achievement.a2.scorer import score_persons
from rt_platform.policy.model import Policy
from rt_platform.sampling.cohort import SCORER, calibration_rows, keep_scored, person_digests
from rt_platform.sampling.fit import Fit, fit

if TYPE_CHECKING:
    import xarray as xr

_RESPONSE = [*ITEM, "points"]


@dataclass(frozen=True)
class A2Fit:
    """A fit whose status is `fail` gives no person estimates."""

    fit: Fit
    summary: pd.DataFrame
    persons: pd.DataFrame
    items: pd.DataFrame
    draws: "xr.DataTree"
    notes: dict[str, str | int | float]


def fit_a2(rows: pd.DataFrame, policy: Policy, scratch: Path | None = None) -> A2Fit:
    """Calibrate on one year level's `a2_rows`, or on a sample of them, and score everyone."""
    # A2 has a parameter for each probe, so it is probes that the sample must not miss.
    sample = calibration_rows(rows.assign(family=rows["probe"]), policy.calibration.max_persons)
    problem, items = a2_problem(sample, policy.a2)
    result = fit(problem, policy, scratch)
    draws = result.draws(constant_data(items, problem.data["lattice"]))
    calibration = Calibration.from_draws(draws)

    notes: dict[str, str | int | float] = {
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
    return A2Fit(
        fit=result,
        summary=result.summary.assign(note=notes.get("calibration")),
        persons=persons.assign(estimated_by=SCORER, fit_status=result.status),
        items=calibration.item_summary(),
        draws=draws,
        notes=notes,
    )


def score_frozen(
    calibration: Calibration, status: str, earlier: pd.DataFrame, rows: pd.DataFrame
) -> pd.DataFrame:
    """The persons table under a frozen calibration, which moves nobody whose rows are unchanged."""
    persons = keep_scored(rows, _RESPONSE, earlier, lambda new: score_persons(calibration, new))
    return persons.assign(fit_status=status)
