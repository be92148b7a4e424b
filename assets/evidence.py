"""The evidence gates' asset."""

import pandas as pd

from rt_platform.achievement.bands import NORMAL_SCORE_COLUMNS
from rt_platform.analysis.evidence import tables
from rt_platform.analysis.evidence.assessment import A2, Children, Fit, assess
from rt_platform.analysis.evidence.children import achievement, memberships, traits
from rt_platform.base.schema.columns import PERSON
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result
from rt_platform.engine.graph.recipe import Inputs, Need, Read, recipe
from rt_platform.models import MODELS

_DIAGNOSTICS = ("status", "divergences", "max_r_hat", "min_ess_bulk", "min_ebfmi")
_TOLERATED = {
    **{f"fit_{model}.diagnostics": _DIAGNOSTICS for model in (*MODELS, A2)},
    **{
        f"fit_{model}.persons": (*PERSON, "trait", "mean", "n_rows", "fit_status")
        for model in (*MODELS, A2)
    },
    **{
        f"predictive_checks_{model}": ("level", "family", "statistic", "passed") for model in MODELS
    },
    **{f"prior_sensitivity_{model}": ("parameter", "passed") for model in (*MODELS, A2)},
    "profiles": (*PERSON, "family", "profile", "n_rows", "n_rapid"),
    "live_bands": (*PERSON, "band", *NORMAL_SCORE_COLUMNS),
    "outcome_pack_b": ("student_id", "p_below_p25", "inconclusive", "follow_up"),
    "outcome_eligibility": ("student_id", "school_id"),
    "roster": (),  # whole, since the policy names its subgroups
}


def _fit(inputs: Inputs, model: str) -> Fit:
    persons = inputs.table(f"fit_{model}.persons")
    checks = pd.DataFrame(columns=["level", "family", "statistic", "passed"])
    return Fit(
        diagnostics=inputs.table(f"fit_{model}.diagnostics"),
        predictive_checks=checks if model == A2 else inputs.table(f"predictive_checks_{model}"),
        prior_sensitivity=inputs.table(f"prior_sensitivity_{model}"),
        traits=traits(persons),
        status=next(iter(persons["fit_status"]), None),
    )


def _children(inputs: Inputs) -> Children:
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
    reads=(
        Read("responses.students"),
        *(Read(name, columns, Need.TOLERANT) for name, columns in _TOLERATED.items()),
    ),
    policy=(
        "evidence",
        "responses.rounding",
        "responses.rounding_confirmed",
        "responses.subgroups",
    ),
    interprets_time=True,
    code_version=2,
)
def evidence_gates(inputs: Inputs) -> Result:
    """Whether each model meets each gate on the way to reporting, with the external-validity,
    fairness and stability tables behind it. It promotes nothing.
    """
    fits = {model: _fit(inputs, model) for model in (*MODELS, A2)}
    made = assess(fits, _children(inputs), inputs.policy)
    statuses = made[tables.EVIDENCE_GATES.name]["status"].value_counts()
    return Result(
        made | {tables.ABSENT.name: _absent(inputs)},
        notes={f"gates {status}": int(n) for status, n in statuses.items()},
    )
