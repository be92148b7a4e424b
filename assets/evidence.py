"""The evidence gates' asset."""

import pandas as pd

from rt_platform.achievement.bands import NORMAL_SCORE_COLUMNS
from rt_platform.analysis.evidence import tables
from rt_platform.analysis.evidence.assessment import A2, Children, Fit, assess
from rt_platform.analysis.evidence.children import achievement, memberships, traits
from rt_platform.analysis.release import readiness
from rt_platform.base.schema.columns import PERSON
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result
from rt_platform.engine.graph.recipe import Inputs, Need, Read, recipe
from rt_platform.models import MODELS

# What the gates read of one model, which is named in the braces.
FIT = {
    "fit_{}.diagnostics": ("status", "divergences", "max_r_hat", "min_ess_bulk", "min_ebfmi"),
    "fit_{}.persons": (*PERSON, "trait", "mean", "n_rows", "fit_status"),
    "predictive_checks_{}": ("level", "family", "statistic", "passed"),
    "prior_sensitivity_{}": ("parameter", "passed"),
}
_OF_CHILDREN = {
    "fit_a2.persons": FIT["fit_{}.persons"],
    "profiles": (*PERSON, "family", "profile", "n_rows", "n_rapid"),
    "live_bands": (*PERSON, "band", *NORMAL_SCORE_COLUMNS),
    "outcome_pack_b": ("student_id", "p_below_p25", "inconclusive", "follow_up"),
    "outcome_eligibility": ("student_id", "school_id"),
    "roster": (),  # whole, since the policy names its subgroups
}
_TOLERATED = {
    **{name.format(model): columns for name, columns in FIT.items() for model in MODELS},
    "fit_a2.diagnostics": FIT["fit_{}.diagnostics"],
    "prior_sensitivity_a2": FIT["prior_sensitivity_{}"],
    **_OF_CHILDREN,
}
POLICY = ("evidence", "responses.rounding", "responses.rounding_confirmed", "responses.subgroups")


def _reads(tolerated: dict[str, tuple[str, ...]]) -> tuple[Read, ...]:
    reads = (Read(name, columns, Need.TOLERANT) for name, columns in tolerated.items())
    return Read("responses.students"), *reads


CHILDREN = _reads(_OF_CHILDREN)


def read_fit(inputs: Inputs, model: str) -> Fit:
    persons = inputs.table(f"fit_{model}.persons")
    checks = pd.DataFrame(columns=["level", "family", "statistic", "passed"])
    return Fit(
        diagnostics=inputs.table(f"fit_{model}.diagnostics"),
        predictive_checks=checks if model == A2 else inputs.table(f"predictive_checks_{model}"),
        prior_sensitivity=inputs.table(f"prior_sensitivity_{model}"),
        traits=traits(persons),
        status=next(iter(persons["fit_status"]), None),
    )


def read_children(inputs: Inputs) -> Children:
    registers = [inputs.table("roster"), inputs.table("outcome_eligibility")]
    subgroups = inputs.policy.responses.subgroups
    return Children(
        scores=achievement(inputs.table("live_bands"), inputs.table("fit_a2.persons")),
        groups=memberships(inputs.table("responses.students"), registers, subgroups),
        profiles=inputs.table("profiles"),
        bands=inputs.table("live_bands"),
        pack_b=inputs.table("outcome_pack_b"),
    )


def _absent(inputs: Inputs) -> pd.DataFrame:
    status = {
        name.partition(".")[0]: absence.status
        for name in _TOLERATED
        for absence in inputs.absences(name)
    }
    return pd.DataFrame(list(status.items()), columns=list(tables.ABSENT.column_names))


@recipe(
    Scope.COHORT,
    tables.EVIDENCE_GATES,
    tables.VALIDITY,
    tables.FAIRNESS,
    tables.BAND_FAIRNESS,
    tables.PROFILE_RATES,
    tables.STABILITY,
    tables.PROFILE_STABILITY,
    tables.LABEL_STABILITY,
    tables.ABSENT,
    reads=_reads(_TOLERATED | {"risk_gates": (), "profile_gates": ()}),
    policy=(*POLICY, "profiles.speeds_from", "calibration.frozen"),
    interprets_time=True,
    code_version=4,
)
def evidence_gates(inputs: Inputs) -> Result:
    """Whether each model meets each gate on the way to reporting, with the external-validity,
    fairness and stability tables behind it, and whether the risk model and each profile could be
    released. It releases nothing.
    """
    fits = {model: read_fit(inputs, model) for model in (*MODELS, A2)}
    made = assess(fits, read_children(inputs), inputs.policy)
    gates = pd.concat([inputs.table("risk_gates"), inputs.table("profile_gates")])
    releases = readiness.as_gates(gates, inputs.partition, inputs.policy)
    made["evidence_gates"] = pd.concat([made["evidence_gates"], releases], ignore_index=True)
    statuses = made["evidence_gates"]["status"].value_counts()
    return Result(
        made | {tables.ABSENT.name: _absent(inputs)},
        notes={f"gates {status}": int(n) for status, n in statuses.items()},
    )
