"""The outcome-pack report's sections, and the policy that they show."""

from rt_platform.reports.outcome_packs import (
    anchor,
    benchmark,
    coherence,
    comparison,
    decisions,
    distributions,
    measurement,
    membership,
    posteriors,
    schools,
    verdict,
)

ANSWER = verdict.answer
SECTIONS = (
    membership.SECTION,
    measurement.SECTION,
    distributions.SECTION,
    coherence.SECTION,
    decisions.SECTION,
    comparison.SECTION,
    schools.SECTION,
    anchor.SECTION,
    benchmark.SECTION,
    posteriors.SECTION,
)
POLICY = (
    "outcomes.inconclusive_se_percentile",
    "outcomes.inconclusive_days",
    "outcomes.se_rule_spares_flags",
    "outcomes.operating_threshold",
    "outcomes.review_threshold",
    "outcomes.anchor_truth.max_residual",
    "diagnostics",
    "model_checks.prior_sensitivity_threshold",
)
ASSUMED_IN = ("outcomes",)
STUDENTS_IN = ("outcome_eligibility",)
