"""The checks that every fit gets: an asset of each kind for each entry in the table of models."""

from functools import partial

import numpy as np
import pandas as pd

from rt_platform.analysis.criticism.tables import predictive_checks_table
from rt_platform.assets.speed_models.rows import row_policy, row_reads
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result, Skip
from rt_platform.engine.graph.recipe import Inputs, Read, Recipe
from rt_platform.models import MODELS, RESIDUAL_FLAG, Model
from rt_platform.sampling.cohort import calibration_rows
from rt_platform.sampling.posterior import by_parameter, read_netcdf
from rt_platform.sampling.power_scaling import prior_sensitivity
from rt_platform.sampling.problem import LOG_PRIOR
from rt_platform.sampling.tables import DRAWS_FILE, prior_sensitivity_table
from rt_platform.scoring.calibration import Calibration
from rt_platform.speed.flags import residual_cut_sec

GROUP = "model_checks"
_ROW_COLUMNS = ("student_id", "school_id", "probe", "family", "item_id", "score", "rt_sec")


def _predictive(model: Model) -> Recipe:
    table = predictive_checks_table(model.name)
    return Recipe(
        name=table.name,
        group=GROUP,
        scope=Scope.COHORT,
        description=(
            "A row for each statistic of a family, probe or item: the data against replicates "
            f"from {model.asset}."
        ),
        tables=(table,),
        build=partial(_predictive_checks, model),
        reads=(
            Read(f"{model.asset}.diagnostics", ("status",), files=(DRAWS_FILE,)),
            Read("rounding_bounds", (*_ROW_COLUMNS, "rt_lower", "rt_upper")),
            Read("item_p05_thresholds", ("probe", "item_id", "threshold")),
            *_t1c_reads(model),
        ),
        policy=(
            *("model_checks.predictive", "calibration.max_persons"),
            *("responses.rounding", "probes.*.cap_sec", "rapid.legacy_cut_sec", *row_policy(model)),
            "profiles",
        ),
        code_version=2,
        interprets_time=True,
    )


def _sensitivity(model: str, *, interprets_time: bool = True) -> Recipe:
    table = prior_sensitivity_table(f"prior_sensitivity_{model}")
    return Recipe(
        name=table.name,
        group=GROUP,
        scope=Scope.COHORT,
        description=f"A row for each scalar parameter of fit_{model}: how far it rests on priors.",
        tables=(table,),
        build=partial(_prior_sensitivity, model),
        reads=(Read(f"fit_{model}", ("parameter", "r_hat"), files=(DRAWS_FILE,)),),
        policy=("model_checks.prior_sensitivity_threshold",),
        interprets_time=interprets_time,
    )


def _t1c_reads(model: Model) -> list[Read]:
    """T1c's summary, persons and items, if the model's flag rests on them."""
    return [read for read in row_reads(model) if read.asset == "fit_t1c"]


def _predictive_checks(model: Model, inputs: Inputs) -> Result:
    from rt_platform.analysis.criticism.predictive import predictive_checks
    from rt_platform.analysis.criticism.replicates import Recording

    policy, calibration = inputs.policy, Calibration.read(inputs.file(model.asset, DRAWS_FILE))
    rows = calibration_rows(inputs.table("rounding_bounds"), policy.calibration.max_persons)
    rows = rows[calibration.covers(rows)]
    if rows.empty:
        raise Skip("The frozen calibration has none of this cohort's probes.")
    caps = {name: probe.cap_sec or np.inf for name, probe in policy.probes.items()}
    cap_sec = rows["probe"].map(caps).to_numpy(float)
    recording = Recording(policy.responses.rounding, cap_sec, _flag_cuts(model, inputs, rows))
    checks = predictive_checks(
        calibration, rows, recording, policy.model_checks.predictive, policy.profiles
    )
    status = inputs.table(f"{model.asset}.diagnostics")["status"].item()
    families = checks[checks["level"] == "family"]
    return Result(
        {f"predictive_checks_{model.name}": checks.assign(fit_status=status)},
        evidence={"families": families},
        notes={"rows_checked": len(rows), "family_failures": int((~families["passed"]).sum())},
    )


def _flag_cuts(model: Model, inputs: Inputs, rows: pd.DataFrame) -> dict[str, np.ndarray]:
    item, rapid = ["probe", "item_id"], inputs.policy.rapid
    thresholds = rows[item].astype(str).merge(inputs.table("item_p05_thresholds"), "left", item)
    cuts = {
        "rapid_j2a": np.full(len(rows), rapid.legacy_cut_sec),
        "rapid_j2b": thresholds["threshold"].to_numpy(),
    }
    if model.flag == RESIDUAL_FLAG:
        summary, persons, items = (inputs.table(read.table) for read in _t1c_reads(model))
        cuts[RESIDUAL_FLAG] = residual_cut_sec(rows, summary, persons, items, rapid.residual_cut)
    return cuts


def _prior_sensitivity(model: str, inputs: Inputs) -> Result:
    # A row without an R-hat was computed from person estimates, and has no draws.
    sampled = inputs.table(f"fit_{model}").dropna(subset="r_hat")["parameter"]
    stored = read_netcdf(inputs.file(f"fit_{model}", DRAWS_FILE))
    named, log_prior = by_parameter(stored), stored["log_prior"][LOG_PRIOR].to_numpy()
    threshold = inputs.policy.model_checks.prior_sensitivity_threshold
    table = prior_sensitivity({name: named[name] for name in sampled}, log_prior, threshold)
    return Result(
        {f"prior_sensitivity_{model}": table},
        notes={"max_sensitivity": round(float(table["sensitivity"].max()), 4)},
    )


predictive_checks_t1b = _predictive(MODELS["t1b"])
predictive_checks_t1c = _predictive(MODELS["t1c"])
predictive_checks_j0 = _predictive(MODELS["j0"])
predictive_checks_j1 = _predictive(MODELS["j1"])
predictive_checks_j2a = _predictive(MODELS["j2a"])
predictive_checks_j2b = _predictive(MODELS["j2b"])
predictive_checks_j3 = _predictive(MODELS["j3"])
predictive_checks_j4 = _predictive(MODELS["j4"])

prior_sensitivity_t1b = _sensitivity("t1b")
prior_sensitivity_t1c = _sensitivity("t1c")
prior_sensitivity_j0 = _sensitivity("j0")
prior_sensitivity_j1 = _sensitivity("j1")
prior_sensitivity_j2a = _sensitivity("j2a")
prior_sensitivity_j2b = _sensitivity("j2b")
prior_sensitivity_j3 = _sensitivity("j3")
prior_sensitivity_j4 = _sensitivity("j4")
prior_sensitivity_a2 = _sensitivity("a2", interprets_time=False)
