"""The assets that set achievement against speed. All are downstream of the live bands."""

import pandas as pd

from rt_platform.achievement.bands import NORMAL_SCORE_COLUMNS
from rt_platform.analysis.speed_effects import comparisons, tables
from rt_platform.analysis.speed_effects.quintiles import band_counts, bands_under_a2, method_shifts
from rt_platform.assets.speed_models.estimates import PERSON_READS, absent_models, stacked_estimates
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result, Skip
from rt_platform.engine.graph.recipe import Inputs, Need, Read, recipe

_ESTIMATE = ("student_id", "term", "mean", "n_rows", "fit_status")
_SPEEDS = Read("fit_t1b.persons", _ESTIMATE)
_A2 = Read("fit_a2.persons", _ESTIMATE, Need.TOLERANT)
_COUNTS = ("items", "n_scorable", "n_not_reached", "valid_rate", "trailing_rate")


def _status(*fits: pd.DataFrame) -> str:
    return "warn" if any(persons["fit_status"].eq("warn").any() for persons in fits) else "pass"


def _absent_a2(inputs: Inputs) -> pd.DataFrame:
    absent = [("a2", absence.status, absence.reason) for absence in inputs.absences(_A2.table)]
    return pd.DataFrame(absent, columns=["model", "status", "reason"])


@recipe(
    Scope.COHORT,
    tables.BANDS_BY_SPEED,
    tables.absent_models_table(tables.BANDS_BY_SPEED),
    reads=(
        Read("live_bands", ("student_id", "band", "reached_accuracy")),
        _SPEEDS,
        _A2,
    ),
    policy=("bands.caution_accuracy",),
    code_version=2,
    interprets_time=True,
)
def bands_by_speed(inputs: Inputs) -> Result:
    """Children in each band and speed quintile, under M0, which rewards reaching more items, and
    under A2, which treats not-reached items as missing.
    """
    live, speeds, a2 = (inputs.table(name) for name in ("live_bands", _SPEEDS.table, _A2.table))
    if live["band"].isna().all():
        raise Skip("No child has a live band.")
    accuracy = inputs.policy.bands.caution_accuracy
    counts = [band_counts(live, speeds, accuracy).assign(score="m0", fit_status=_status(speeds))]
    if len(a2):
        under_a2 = band_counts(bands_under_a2(live, a2), speeds, accuracy)
        counts.append(under_a2.assign(score="a2", fit_status=_status(speeds, a2)))
    return Result(
        {"bands_by_speed": pd.concat(counts), "bands_by_speed.absent": _absent_a2(inputs)}
    )


@recipe(
    Scope.COHORT,
    tables.ACHIEVEMENT_COMPARISONS,
    tables.absent_models_table(tables.ACHIEVEMENT_COMPARISONS),
    reads=(
        *PERSON_READS,
        _A2,
        Read("live_bands", ("student_id", *NORMAL_SCORE_COLUMNS)),
        Read("item_reach", ("student_id", "probe", "family", *_COUNTS)),
    ),
    policy=("probes.*.timing",),
    code_version=2,
    interprets_time=True,
)
def achievement_comparisons(inputs: Inputs) -> Result:
    """A correlation for each model's trait and measure: speed against M0, A2, valid rate and
    trailing rate, and θ against A2.
    """
    estimates = stacked_estimates(inputs)
    if estimates.empty:
        raise Skip("No speed or joint model was published.")
    timed = [name for name, probe in inputs.policy.probes.items() if probe.timing == "timed"]
    compared = comparisons.achievement_comparisons(
        estimates,
        inputs.table("live_bands"),
        inputs.table(_A2.table),
        comparisons.completion_rates(inputs.table("item_reach"), timed),
    )
    absent = pd.concat([absent_models(inputs), _absent_a2(inputs)])
    return Result({"achievement_comparisons": compared, "achievement_comparisons.absent": absent})


@recipe(
    Scope.COHORT,
    tables.NOT_REACHED_SHIFTS,
    reads=(
        Read("not_reached_scores", ("student_id", "term", "probe", "method", "theta")),
        _SPEEDS,
    ),
    interprets_time=True,
)
def not_reached_shifts(inputs: Inputs) -> Result:
    """How many children change score quintile between the not-reached methods, for each probe
    and speed quintile.
    """
    scores, speeds = inputs.table("not_reached_scores"), inputs.table(_SPEEDS.table)
    if scores.empty:
        raise Skip("No probe has not-reached scores; not_reached_scores.probes says why.")
    return Result(
        {"not_reached_shifts": method_shifts(scores, speeds).assign(fit_status=_status(speeds))}
    )
