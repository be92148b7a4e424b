"""The protection of accurate children."""

from rt_platform.expectations.rule import A_DEFECT, Rule, between

RULES = (
    Rule(
        name="no_adverse_label_with_high_accuracy",
        assets=("audit_cohorts", "profiles"),
        description="Nobody with high reached accuracy is rapid_risk or slow_low_accuracy.",
        frame="adverse",
        # Judged on the accuracy itself, not on the condition that the labelling derived from it.
        expectations=lambda policy: [
            between("reached_accuracy", None, policy.profiles.high_accuracy, strict_max=True)
        ],
        problem="{term}, {family}: a child with high accuracy has an adverse label.",
        remedy=A_DEFECT,
    ),
    Rule(
        name="no_adverse_label_on_uncertain_accuracy",
        assets=("profiles",),
        description="Whoever has an adverse label probably has a true accuracy that is not high.",
        frame="adverse",
        expectations=lambda policy: [
            between("p_accuracy_not_high", policy.profiles.adverse_probability, None)
        ],
        problem="{term}, {family}: a child whose true accuracy may be high has an adverse label.",
        remedy=A_DEFECT,
    ),
)
