"""The response-time report's sections, and the policy that they show."""

from rt_platform.reports.response_times import (
    bands,
    cohorts,
    context,
    coverage,
    diagnostics,
    evidence,
    gates,
    generalisation,
    joint,
    model_checks,
    not_reached,
    profiles,
    specifications,
    speeds,
    thresholds,
)

ANSWER = gates.answer
SECTIONS = (
    coverage.SECTION,
    thresholds.SECTION,
    speeds.SECTION,
    joint.SECTION,
    bands.SECTION,
    not_reached.SECTION,
    *context.SECTIONS,
    cohorts.SECTION,
    profiles.SECTION,
    diagnostics.SECTION,
    model_checks.SECTION,
    *generalisation.SECTIONS,
    gates.SECTION,
    evidence.SECTION,
    specifications.SECTION,
)
POLICY = (
    "responses.rounding",
    "responses.rounding_confirmed",
    "rapid.legacy_cut_sec",
    "probes.*.family",
    "probes.*.timing",
    "diagnostics",
    "model_checks.prior_sensitivity_threshold",
)
ASSUMED_IN = (
    *("rapid", "priors", "calibration", "model_checks", "bands"),
    *("a2", "not_reached", "profiles", "context", "evidence"),
)
STUDENTS_IN = ("responses.students",)
