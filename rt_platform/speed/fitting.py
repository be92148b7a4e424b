"""From a data frame of clean rows to a fitted model."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.sampling import Priors
from rt_platform.base.schema.columns import ITEM, PERSON, SHADOW_ONLY
from rt_platform.models import MODELS, POOLED, RESIDUAL_FLAG, THETA, Model
from rt_platform.sampling.cohort import (
    SAMPLER,
    SCORER,
    calibration_rows,
    keep_scored,
    person_digests,
)
from rt_platform.sampling.fit import Fit, fit
from rt_platform.sampling.fitted import Fitted, Notes, Rescored
from rt_platform.sampling.terms import TERM_MEAN, changed_probes, linking, on_other_items
from rt_platform.scoring.calibration import Calibration
from rt_platform.scoring.later_terms import with_later_terms
from rt_platform.scoring.persons import score_persons
from rt_platform.speed.design import Design, NotFittable
from rt_platform.speed.estimates import estimate_correlations, item_estimates, sampled_persons
from rt_platform.speed.flags import residual_flag
from rt_platform.speed.stan_problem import stan_problem

if TYPE_CHECKING:
    import xarray as xr

ONLY_ITS_PRIOR = "No row is flagged, so gamma_rapid is only its prior."


class SpeedFit(Fitted):
    @property
    def calibration(self) -> Calibration:
        return Calibration.from_draws(self.draws)


def fit_model(
    model: Model, rows: pd.DataFrame, policy: Policy | None = None, scratch: Path | None = None
) -> SpeedFit:
    """Fit one year level's rows; past calibration.max_persons, fit a sample and score everyone.

    `rows` has student_id, term, probe, item_id, family, rt_lower and rt_upper; school_id if it is
    known; score for a joint model; and the model's flag. Given rt_sec in place of its flag, J3
    fits T1c to make it.
    """
    policy = policy or Policy()
    if model.flag == RESIDUAL_FLAG and RESIDUAL_FLAG not in rows:
        rows = _with_residual_flag(rows, policy, scratch)
    sample = calibration_rows(rows, policy.calibration.max_persons)
    design = Design.of(model, sample, term_means=policy.priors.term_means)
    result = fit(stan_problem(design, policy.priors), policy, scratch)
    draws = result.draws(_constant_data(design, policy.priors))

    persons = sampled_persons(design, result).assign(estimated_by=SAMPLER)
    if result.status == "fail":
        persons = persons.iloc[:0]
    elif len(sample) < len(rows):
        persons = _scored(Calibration.from_draws(draws), rows).assign(estimated_by=SCORER)
    digests = person_digests(rows, _response_columns(model))
    persons = persons.merge(digests, on=PERSON).assign(fit_status=result.status, use=SHADOW_ONLY)

    notes = _notes(design, len(digests), result)
    links = linking(_rows_by_trait(model, sample))
    summary = _summary(model, result, persons, notes, links)
    return SpeedFit(result, summary, persons, item_estimates(design, result), draws, notes, links)


def score_frozen(
    rows: pd.DataFrame,
    priors: Priors,
    draws: "xr.DataTree",
    earlier: pd.DataFrame,
    fitted_terms: list[str],
) -> Rescored:
    """The persons table under a frozen calibration, which moves nobody whose rows are unchanged."""
    calibration = Calibration.from_draws(draws)
    if not calibration.terms:
        calibration = calibration.fitted_on(fitted_terms, _term_mean_sd(priors))
    known, changed = calibration.speed_index(rows) >= 0, on_other_items(rows, calibration.items)
    calibration, later = with_later_terms(
        calibration, _with_rapid(calibration, rows[known & ~changed])
    )

    def score(new: pd.DataFrame) -> pd.DataFrame:
        left_out = on_other_items(new, calibration.items)
        scored = _scored(calibration, new[~left_out])
        # Such a child did sit the family, so the population's speed must not pass for theirs.
        unscored = pd.MultiIndex.from_frame(new.loc[left_out, [*PERSON, "family"]])
        sat = pd.MultiIndex.from_frame(scored[[*PERSON, "trait"]]).isin(unscored)
        return scored[~sat | (scored["n_rows"] > 0)]

    persons = keep_scored(rows[known], _response_columns(calibration.model), earlier, score)
    notes: Notes = {
        "rows_in_uncalibrated_families": int((~known).sum()),
        "rows_on_changed_probes": int((known & changed).sum()),
    }
    return Rescored(persons.assign(use=SHADOW_ONLY), notes, later, changed_probes(rows, changed))


def _with_residual_flag(rows: pd.DataFrame, policy: Policy, scratch: Path | None) -> pd.DataFrame:
    t1c = fit_model(MODELS["t1c"], rows, policy, scratch)
    if t1c.fit.status == "fail":
        raise NotFittable("J3's flag rests on T1c, which failed its diagnostics")
    flag = residual_flag(rows, t1c.summary, t1c.persons, t1c.items, policy.rapid.residual_cut)
    return rows.assign(**{RESIDUAL_FLAG: flag})


def _response_columns(model: Model) -> list[str]:
    accuracy = ["score"] if model.joint else []
    return [*ITEM, "rt_lower", "rt_upper", *accuracy, *([model.flag] if model.flag else [])]


def _with_rapid(calibration: Calibration, rows: pd.DataFrame) -> pd.DataFrame:
    flag = calibration.model.flag
    return rows.assign(rapid=rows[flag] if flag else False)


def _scored(calibration: Calibration, rows: pd.DataFrame) -> pd.DataFrame:
    return score_persons(calibration, _with_rapid(calibration, rows))


def _term_mean_sd(priors: Priors) -> float:
    return priors.term_mean_sd if priors.term_means else 0.0


def _rows_by_trait(model: Model, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    sat = rows[["term", "family", *ITEM]].drop_duplicates()
    families = {str(family): own for family, own in sat.groupby("family", observed=True)}
    return ({THETA: sat} if model.joint else {}) | (families if model.by_family else {POOLED: sat})


def _constant_data(design: Design, priors: Priors) -> "xr.Dataset":
    import xarray as xr

    columns = {name: ("item", values.to_numpy(object)) for name, values in design.items.items()}
    columns["term"] = ("terms", np.array(design.terms, object))
    if design.model.shaped:
        columns["reference"] = ("speed", design.reference)
    about = {"model": design.model.name, "term_mean_sd": _term_mean_sd(priors)}
    return xr.Dataset(columns, attrs=about)


def _notes(design: Design, n_persons: int, result: Fit) -> Notes:
    notes: Notes = {
        "status": result.status,
        "cmdstan": result.cmdstan_version,
        "rows_fitted": len(design.item),
    }
    if len(design.persons) < n_persons:
        notes["calibration"] = (
            f"Calibrated on a sample of {len(design.persons):,} of {n_persons:,} "
            "person-administrations, stratified by school and term; all were then scored."
        )
    if design.model.flag:
        notes["rows_flagged"] = int(design.rapid.sum())
        if not design.rapid.any():
            notes["gamma_rapid"] = ONLY_ITS_PRIOR
        elif design.rapid.all():
            notes["gamma_rapid"] = "Every row is flagged, so only priors part gamma_rapid from b0."
    return notes


def _summary(
    model: Model, result: Fit, persons: pd.DataFrame, notes: Notes, links: pd.DataFrame
) -> pd.DataFrame:
    rows, unlinked = result.summary.to_dict("records"), links.dropna().set_index("trait")["note"]
    for row in rows:
        remarks = [str(notes[key]) for key in (row["parameter"], "calibration") if key in notes]
        if row["parameter"].startswith(TERM_MEAN):
            remarks += unlinked.filter([row["parameter"][:-1].partition(",")[2]]).tolist()
        row["note"] = " ".join(remarks) or None
    return pd.DataFrame(rows + ([] if model.joint else estimate_correlations(persons)))
