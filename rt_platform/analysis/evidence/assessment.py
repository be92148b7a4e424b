"""Put every model through every gate."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from rt_platform.analysis.evidence import fairness, gates, stability, tables, validity
from rt_platform.analysis.evidence.verdict import MET, GateVerdict, no_evidence
from rt_platform.analysis.profiles.wording import ADVERSE
from rt_platform.base.policy.model import Policy
from rt_platform.models import MODELS, THETA

# Beside the speed and joint models: the labels, the score that they must beat, and the bands.
PROFILES, A2, LIVE_BANDS = "profiles", "a2", "live_bands"
A2_GATES = ("diagnostics", "prior_sensitivity", "external_validity")


@dataclass(frozen=True)
class Fit:
    """What is known of one model. A frame is empty where its asset is absent."""

    diagnostics: pd.DataFrame
    predictive_checks: pd.DataFrame
    prior_sensitivity: pd.DataFrame
    traits: pd.DataFrame  # by person-administration, a column for each speed and for any θ
    status: str | None  # pass or warn; None unless the fit is published

    @property
    def speeds(self) -> pd.DataFrame:
        return self.traits.drop(columns=THETA, errors="ignore")


@dataclass(frozen=True)
class Children:
    """What is known of the children, apart from their speeds."""

    scores: pd.DataFrame  # m0 and a2, by person-administration
    groups: pd.DataFrame  # school_id and the subgroups, likewise
    profiles: pd.DataFrame
    bands: pd.DataFrame
    pack_b: pd.DataFrame


def assess(fits: Mapping[str, Fit], children: Children, policy: Policy) -> dict[str, pd.DataFrame]:
    """The gates and the tables behind them, by table name."""
    fits = {**fits, PROFILES: fits[policy.profiles.speeds_from]}
    behind = _tables_behind(fits, children, policy)
    rows = [
        (model, gate, *verdict, _status(fits, model, *_others_behind(model, gate)))
        for model in fits
        for gate, verdict in _verdicts(model, fits, children, behind, policy).items()
        if model != A2 or gate in A2_GATES
    ]
    of_bands = fairness.fairness_verdict(
        behind[tables.BAND_FAIRNESS.name],
        policy.responses.subgroups,
        policy.evidence,
        "at-risk rate",
    )
    rows.append((LIVE_BANDS, "fairness", *of_bands, _status(fits, A2)))
    made = pd.DataFrame(rows, columns=["model", "gate", "status", "evidence", "fit_status"])
    return {tables.EVIDENCE_GATES.name: made, **behind}


def _tables_behind(
    fits: Mapping[str, Fit], children: Children, policy: Policy
) -> dict[str, pd.DataFrame]:
    rules, profiles, groups = policy.evidence, children.profiles, children.groups
    speeds = {model: fits[model].speeds for model in MODELS if len(fits[model].speeds.columns)}
    predictors = {model: validity.trait_predictors(fits[model].traits) for model in speeds}
    predictors[PROFILES] = validity.profile_predictors(profiles)
    cases = validity.cases(children.scores, groups["school_id"], children.pack_b)
    gains = validity.external_validity(cases, predictors, rules)
    pairs = stability.speed_stability(speeds)
    ratios = fairness.fairness(profiles, children.scores["a2"], groups, rules)
    banded = fairness.band_fairness(children.bands, children.scores["a2"], groups, rules)
    labelled = {"fit_status": _status(fits, PROFILES)}
    return {
        tables.VALIDITY.name: gains.assign(
            fit_status=[
                _status(fits, model, *_others_behind(model, "external_validity"))
                for model in gains["model"]
            ]
        ),
        tables.STABILITY.name: pairs.assign(
            fit_status=[_status(fits, model) for model in pairs["model"]]
        ),
        tables.FAIRNESS.name: ratios.assign(fit_status=_status(fits, PROFILES, A2)),
        tables.BAND_FAIRNESS.name: banded.assign(fit_status=_status(fits, A2)),
        tables.LABEL_STABILITY.name: stability.label_stability(profiles, ADVERSE).assign(
            **labelled
        ),
        tables.PROFILE_RATES.name: fairness.profile_rates(profiles, groups).assign(**labelled),
        tables.PROFILE_STABILITY.name: stability.profile_stability(profiles).assign(**labelled),
    }


def _verdicts(
    model: str,
    fits: Mapping[str, Fit],
    children: Children,
    behind: Mapping[str, pd.DataFrame],
    policy: Policy,
) -> dict[str, GateVerdict]:
    rules, responses, fit = policy.evidence, policy.responses, fits[model]
    gains, pairs = behind[tables.VALIDITY.name], behind[tables.STABILITY.name]
    timed_by = policy.profiles.speeds_from if model == PROFILES else model
    from_results = fit_verdicts(fit) | {
        "external_validity": validity.validity_verdict(gains, model, rules),
        "fairness": fairness.fairness_verdict(
            behind[tables.FAIRNESS.name], responses.subgroups, rules, "rate of adverse profiles"
        ),
        "stability": stability.stability_verdict(
            pairs[pairs["model"] == timed_by], fit.speeds.columns, rules
        ),
    }
    if model == PROFILES:
        from_results["stability"] = stability.label_verdict(
            from_results["stability"], behind[tables.LABEL_STABILITY.name], ADVERSE, rules
        )
    if fit.status is None or (model == PROFILES and children.profiles.empty):
        from_results = without_results(from_results)
    return from_results | policy_verdicts(model, policy)


def fit_verdicts(fit: Fit) -> dict[str, GateVerdict]:
    return {
        "diagnostics": gates.diagnostics_verdict(fit.diagnostics),
        "predictive_checks": gates.predictive_verdict(fit.predictive_checks),
        "prior_sensitivity": gates.prior_verdict(fit.prior_sensitivity),
    }


def policy_verdicts(model: str, policy: Policy) -> dict[str, GateVerdict]:
    responses = policy.responses
    sign_offs = {str(name): entry for name, entry in policy.evidence.sign_off.items()}
    return {
        "rounding_confirmed": gates.rounding_verdict(
            responses.rounding, responses.rounding_confirmed
        ),
        "sign_off": gates.sign_off_verdict(model, sign_offs.get(model)),
    }


def without_results(verdicts: dict[str, GateVerdict]) -> dict[str, GateVerdict]:
    """An unpublished model meets nothing; diagnostics that failed still show why it is so."""
    return {
        gate: verdict
        if gate == "diagnostics" and verdict.status != MET
        else no_evidence("The model has no published result.")
        for gate, verdict in verdicts.items()
    }


def _others_behind(model: str, gate: str) -> tuple[str, ...]:
    rivals = () if model == A2 else validity.baselines(model)
    return {"external_validity": rivals, "fairness": (PROFILES, A2)}.get(gate, ())


def _status(fits: Mapping[str, Fit], model: str, *others: str) -> str | None:
    """The model's diagnostics status, lowered to `warn` if one that it leans on has that."""
    own = fits[model].status
    return "warn" if own and "warn" in (fits[name].status for name in others) else own
