"""The protection of accurate children."""

from rt_platform.base.policy.model import Policy
from rt_platform.expectations.rule import Expect, Rule, expect


def _accuracy_is_not_high(policy: Policy) -> list[Expect]:
    # Judged on the accuracy itself, not on the condition that the labelling derived from it.
    return [
        expect(
            "ExpectColumnValuesToBeBetween",
            column="reached_accuracy",
            max_value=policy.profiles.high_accuracy,
            strict_max=True,
        )
    ]


RULES = (
    Rule(
        name="no_adverse_label_with_high_accuracy",
        assets=("audit_cohorts", "profiles"),
        description="Nobody with high reached accuracy is rapid_risk or slow_low_accuracy.",
        frame="adverse",
        expectations=_accuracy_is_not_high,
        problem="{term}, {family}: a child with high accuracy has an adverse label.",
        remedy="No delivery or policy should cause this. Report it as a fault in the labelling.",
    ),
)
