"""The gates that are read off a fit's own checks, or off the policy."""

import pandas as pd

from rt_platform.analysis.evidence.verdict import GateVerdict, met_if, no_evidence
from rt_platform.base.policy.profiles import SignOff


def diagnostics_verdict(diagnostics: pd.DataFrame) -> GateVerdict:
    """Only `pass` will do: a `warn` fit is good enough to study, and not to report from."""
    if diagnostics.empty:
        return no_evidence("The model was not fitted.")
    attempt = diagnostics.iloc[0]
    figures = attempt[["max_r_hat", "min_ess_bulk", "min_ebfmi"]].astype("Float64").astype(float)
    return met_if(
        attempt["status"] == "pass",
        "The fit's status is {}: {} divergences, largest R-hat {:.3f}, least bulk ESS {:.0f}, "
        "least E-BFMI {:.2f}.".format(attempt["status"], attempt["divergences"], *figures),
    )


def predictive_verdict(checks: pd.DataFrame) -> GateVerdict:
    """Family statistics alone judge the model, since some of many items fail by chance."""
    families = checks[checks["level"] == "family"]
    names = families["statistic"].astype(str) + " in " + families["family"].astype(str)
    return _all_passed(families["passed"], names, "family statistics match the model's replicates")


def prior_verdict(sensitivity: pd.DataFrame) -> GateVerdict:
    claim = "parameters are insensitive to their priors"
    return _all_passed(sensitivity["passed"], sensitivity["parameter"], claim)


def _all_passed(passed: pd.Series, names: pd.Series, claim: str) -> GateVerdict:
    if passed.empty:
        return no_evidence("The check has no result.")
    failures = "" if passed.all() else f" The exceptions: {'; '.join(names[~passed])}."
    return met_if(passed.all(), f"{passed.sum()} of {len(passed)} {claim}.{failures}")


def rounding_verdict(rounding: str, confirmed: bool) -> GateVerdict:
    state = "confirmed" if confirmed else "not confirmed (responses.rounding_confirmed)"
    return met_if(confirmed, f"The rounding convention, {rounding}, is {state}.")


def sign_off_verdict(model: str, sign_off: SignOff | None) -> GateVerdict:
    if sign_off is None:
        return no_evidence(f"The policy has no evidence.sign_off.{model}.")
    return met_if(True, f"Signed off by {sign_off.name} on {sign_off.date.isoformat()}.")
