"""Whether the risk model, or one profile, has earned a place on the schools' lists."""

from collections.abc import Iterable, Mapping

import pandas as pd

from rt_platform.analysis.evidence import fairness, stability, validity
from rt_platform.analysis.evidence.assessment import (
    PROFILES,
    Children,
    Fit,
    fit_verdicts,
    policy_verdicts,
    without_results,
)
from rt_platform.analysis.evidence.children import by_person
from rt_platform.analysis.evidence.verdict import NOT_MET, GateVerdict, met_if, no_evidence
from rt_platform.analysis.profiles.wording import ADVERSE, LABELS
from rt_platform.analysis.release.sent import reordered
from rt_platform.analysis.release.tables import GATE_COLUMNS, RISK
from rt_platform.analysis.screener.cuts import auc_gain
from rt_platform.analysis.screener.jackknife import MIN_SCHOOLS, SCHOOLS
from rt_platform.analysis.screener.risk import OTHER_CHILDREN
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.profiles import Evidence


def gate_rows(model: str, verdicts: Mapping[str, GateVerdict]) -> pd.DataFrame:
    """A pilot is too small to show that bands are fair, so they need only not be shown unfair."""
    rows = [
        (model, gate, *verdict, (model, gate) != (RISK, "fairness"))
        for gate, verdict in verdicts.items()
    ]
    return pd.DataFrame(rows, columns=GATE_COLUMNS)


def risk_gates(children: pd.DataFrame, groups: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    """The risk model's gates, from the banded children who have a risk."""
    if children.empty:
        lack = no_evidence(
            "The risk model has no result: A2 or the year's outcomes are absent or blocked."
        )
        return gate_rows(
            RISK, dict.fromkeys(("diagnostics", "external_validity", "fairness"), lack)
        )
    rules, status = policy.evidence, children["fit_status"].iloc[0]
    ratios = fairness.band_fairness(
        children.assign(band=reordered(children, policy.bands)),
        by_person(children)["theta"],
        groups,
        rules,
    )
    verdicts = {
        "diagnostics": met_if(
            status == "pass", f"The worse status of the fits of A2 and Pack B is {status}."
        ),
        "external_validity": _beats_m0(children, rules),
        "fairness": fairness.fairness_verdict(
            ratios, policy.responses.subgroups, rules, "at-risk rate"
        ),
    }
    return gate_rows(RISK, verdicts)


def _beats_m0(children: pd.DataFrame, rules: Evidence) -> GateVerdict:
    gain = auc_gain(children, rules.min_students)
    if gain.get("resampled") != SCHOOLS or (children["fitted_on"] == OTHER_CHILDREN).any():
        return no_evidence(
            f"Needs PAT for {rules.min_students} children in a term, from {MIN_SCHOOLS} schools, "
            "and a model fitted without each one's school."
        )
    return met_if(gain["gain_lower"] > 0, f"{in_words(gain)} It must be wholly above zero.")


def in_words(gain: Mapping[str, object]) -> str:
    return (
        "On PAT, its AUC less M0's is {gain:.3f}, with an interval of {gain_lower:.3f} to "
        "{gain_upper:.3f}."
    ).format_map(gain)


def profile_gates(fit: Fit, children: Children, policy: Policy) -> pd.DataFrame:
    """The profiles' gates for each label, with its own stability, and fairness if it is adverse."""
    rules, profiles = policy.evidence, children.profiles
    cases = validity.cases(children.scores, children.groups["school_id"], children.pack_b)
    predictors = {PROFILES: validity.profile_predictors(profiles)}
    gains = validity.external_validity(cases, predictors, rules)
    shared = fit_verdicts(fit)
    shared["external_validity"] = validity.validity_verdict(gains, PROFILES, rules)
    pairs = stability.speed_stability({PROFILES: fit.speeds})
    speeds = stability.stability_verdict(pairs, fit.speeds.columns, rules)
    kappas = stability.label_stability(profiles, LABELS)

    def verdicts(label: str) -> dict[str, GateVerdict]:
        found = shared | {"stability": stability.label_verdict(speeds, kappas, [label], rules)}
        if label in ADVERSE:
            found["fairness"] = _label_fairness(label, children, policy)
        if fit.status is None or profiles.empty:
            found = without_results(found)
        return found | policy_verdicts(PROFILES, policy)

    return pd.concat(gate_rows(label, verdicts(label)) for label in LABELS)


def _label_fairness(label: str, children: Children, policy: Policy) -> GateVerdict:
    """One label is too rare to be shown fair, but it may be shown unfair where both are not."""

    def verdict(labels: Iterable[str], rate: str) -> GateVerdict:
        rules, a2 = policy.evidence, children.scores["a2"]
        ratios = fairness.fairness(children.profiles, a2, children.groups, rules, labels)
        return fairness.fairness_verdict(ratios, policy.responses.subgroups, rules, rate)

    own = verdict([label], f"rate of {label}")
    return own if own.status == NOT_MET else verdict(ADVERSE, "rate of adverse profiles")


def profile_rules(policy: Policy) -> str:
    """The settings that decide who gets a label. Evidence holds only for those that it had."""
    changed = policy.profiles.model_dump(exclude_defaults=True)
    settings = {"responses.rounding": policy.responses.rounding}
    settings |= {f"profiles.{key}": value for key, value in changed.items()}
    return ", ".join(f"{key} = {value}" for key, value in settings.items())
