"""The record of a release in one term: who approved it, and each gate as it then stood."""

from collections.abc import Iterable, Mapping

import pandas as pd

from rt_platform.analysis.evidence.assessment import PROFILES, policy_verdicts
from rt_platform.analysis.evidence.verdict import GateVerdict, met_if, no_evidence
from rt_platform.analysis.release.gates import gate_rows, profile_rules
from rt_platform.analysis.release.tables import CALIBRATION, GATE_COLUMNS, RISK
from rt_platform.analysis.screener import risk
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.release import Release
from rt_platform.base.schema.columns import PERSON
from rt_platform.base.schema.result import Result


def _not_calibrated(policy: Policy, year: str) -> GateVerdict:
    if name := policy.calibration.frozen.get(year):
        return no_evidence(
            f"The calibration {name} is not frozen from an earlier year that has evidence on this "
            "year level."
        )
    return no_evidence(
        f"calibration.frozen names no calibration for {year}. Freeze an earlier year whose "
        "evidence supports the release, and name it there."
    )


def risk_record(evidence: pd.DataFrame, policy: Policy, year: str) -> pd.DataFrame:
    """One year level's gates, from `risk_gates` in the year that was frozen."""
    return _with_own(RISK, evidence, {CALIBRATION: _calibrated(evidence, policy, year)})


def label_record(label: str, evidence: pd.DataFrame, policy: Policy, year: str) -> pd.DataFrame:
    """Likewise from `profile_gates`. A sign-off or a vendor's word may come after that year."""
    evidence, calibrated = evidence[evidence["model"] == label], _calibrated(evidence, policy, year)
    if changed := set(evidence["rules"]) - {profile_rules(policy)}:
        calibrated = met_if(
            False,
            f"The evidence is for labels made with {changed.pop()}, but the policy now has "
            f"{profile_rules(policy)}.",
        )
    return _with_own(label, evidence, {CALIBRATION: calibrated} | policy_verdicts(PROFILES, policy))


def _calibrated(evidence: pd.DataFrame, policy: Policy, year: str) -> GateVerdict:
    if evidence.empty:
        return _not_calibrated(policy, year)
    name, cohort = policy.calibration.frozen[year], evidence["cohort"].iloc[0]
    return met_if(True, f"{year} is scored by {name}, which was frozen from {cohort}.")


def _with_own(model: str, evidence: pd.DataFrame, own: Mapping[str, GateVerdict]) -> pd.DataFrame:
    rows = pd.concat([gate_rows(model, own), evidence[GATE_COLUMNS]]).drop_duplicates("gate")
    return rows.assign(evidence_from=next(iter(evidence["cohort"]), None))


def approved(table: str, gates: pd.DataFrame, release: Release, calibration: str | None) -> Result:
    rows = gates.reset_index(drop=True).assign(
        approved_by=release.approved_by,
        approved_on=pd.Timestamp(release.date),
        calibration=calibration,
    )
    return Result({table: rows}, notes={"approved by": f"{release.approved_by}, {release.date}"})


def models_in_use(
    risks: pd.DataFrame, judged: pd.DataFrame, levels: Iterable[str], term: str
) -> pd.DataFrame:
    """For each year level, whether this year's risks come from the model that met the gates.

    The frozen year may have been corrected since, and its evidence is then of another model. So
    `agreement` is the rank correlation of the risks with those that `judged`, its models today,
    would give.
    """

    def in_use(level: str) -> dict[str, object]:
        own, models = (rows[rows["year_level"] == level] for rows in (risks, judged))
        both = own[own["term"] == term].merge(risk.predict(own, models), on=PERSON)
        return {
            "year_level": level,
            "has_model": models["term"].str.endswith(term[-2:]).any(),
            "n_with_risk": (own["term"] == term).sum(),
            "fitted_on": next(iter(own["fitted_on"]), "nobody"),
            "fit_status": next(iter(own["fit_status"]), None),
            "agreement": both["p_below_p25_x"].corr(both["p_below_p25_y"], "spearman"),
        }

    return pd.DataFrame(map(in_use, levels))
