"""From A2's rows to its tables and draws."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from rt_platform.achievement.a2.calibration import A2Calibration, constant_data
from rt_platform.achievement.a2.problem import a2_problem
from rt_platform.achievement.a2.rows import ITEM, calibration_sample
from rt_platform.achievement.a2.scorer import later_term_mean, score_persons
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.sampling import Priors
from rt_platform.base.schema.columns import PERSON
from rt_platform.models import THETA
from rt_platform.sampling.cohort import SCORER, keep_scored, person_digests
from rt_platform.sampling.fit import fit
from rt_platform.sampling.fitted import Fitted, Notes, Rescored
from rt_platform.sampling.terms import (
    TERM_MEAN,
    changed_probes,
    linking,
    on_other_items,
    term_mean_label,
)

if TYPE_CHECKING:
    import xarray as xr

_RESPONSE = [*ITEM, "points"]


def fit_a2(rows: pd.DataFrame, policy: Policy, scratch: Path | None = None) -> Fitted:
    """Calibrate on one year level's `a2_rows`, or on a sample of them, and score everyone."""
    sample = calibration_sample(rows, policy)
    problem, items = a2_problem(sample, policy)
    result = fit(problem, policy, scratch)
    terms = sorted(set(sample["term"].unique()))
    draws = result.draws(constant_data(items, terms, problem.data["lattice"]))
    calibration = A2Calibration.from_draws(draws)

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
    links = linking({THETA: sample})
    summary = result.summary.assign(note=notes.get("calibration"))
    for unlinked in links["note"].dropna():
        summary.loc[summary["parameter"].str.startswith(TERM_MEAN), "note"] = unlinked
    return Fitted(
        fit=result,
        summary=summary,
        persons=persons.assign(estimated_by=SCORER, fit_status=result.status),
        items=calibration.item_summary(),
        draws=draws,
        notes=notes,
        linking=links,
    )


def score_frozen(
    rows: pd.DataFrame,
    priors: Priors,
    draws: "xr.DataTree",
    earlier: pd.DataFrame,
    fitted_terms: list[str],
) -> Rescored:
    """The persons under a frozen calibration, which moves nobody whose rows are unchanged.

    A term that it was not fitted on gets a mean of its own. A probe whose items have mostly
    changed is left out.
    """
    calibration = A2Calibration.from_draws(draws).thinned()
    changed = on_other_items(rows, calibration.items)
    usable = rows[~changed]
    later = {
        str(term): later_term_mean(calibration, of_term, priors.term_mean_sd)
        for term, of_term in usable.groupby("term", observed=True)
        if priors.term_means and term not in fitted_terms
    }
    calibration = replace(calibration, term_mean=calibration.term_mean | later)

    def score(new: pd.DataFrame) -> pd.DataFrame:
        return score_persons(calibration, new[~on_other_items(new, calibration.items)])

    persons = keep_scored(rows, _RESPONSE, earlier, score)
    means = [(term_mean_label(t, THETA), mean.mean(), mean.std()) for t, mean in later.items()]
    return Rescored(
        persons,
        notes={"rows_of_uncalibrated_items": len(rows) - int(persons["n_rows"].sum())},
        later_terms=pd.DataFrame(means, columns=["parameter", "mean", "sd"]),
        changed_probes=changed_probes(rows, changed),
    )
