"""Checks on the live bands, on items reached, and on A2."""

from rt_platform.base.policy.model import Policy
from rt_platform.expectations.rule import Expect, Rule, expect
from rt_platform.expectations.sampling import gate_rules


def _accuracy_is_below_the_caution(policy: Policy) -> list[Expect]:
    return [
        expect(
            "ExpectColumnValuesToBeBetween",
            column="reached_accuracy",
            max_value=policy.bands.caution_accuracy,
            strict_max=True,
        )
    ]


def _never(column: str, *values: str) -> Expect:
    return expect("ExpectColumnValuesToNotBeInSet", column=column, value_set=list(values))


RULES = (
    Rule(
        name="accurate_children_at_risk_carry_a_caution",
        assets=("live_bands",),
        description="No child with high reached accuracy is banded at risk without a caution.",
        frame="at_risk_without_caution",
        expectations=_accuracy_is_below_the_caution,
        problem="{year_level}, form {form}: an accurate child is at risk with no caution.",
        remedy="No delivery or policy should cause this. Report it as a fault in the banding.",
    ),
    Rule(
        name="every_form_has_cuts",
        assets=("live_bands",),
        description="Every form has enough children for percentiles, or fixed cuts.",
        frame="live_bands.cuts",
        expectations=_never("reason", "form_too_small"),
        problem="{year_level}, form {form}: too few children for percentiles, so no bands.",
        remedy=(
            "Deliver the probes that these children lack, or give the form cuts under "
            "[[bands.fixed_cuts]] in policy.toml."
        ),
        blocking=False,
    ),
    Rule(
        name="positions_fit_the_probe",
        assets=("item_reach",),
        description="No child has more items than the policy says, or two at one position.",
        frame="item_reach.probes",
        expectations=_never("counts_only", "more_than_items", "repeated_position"),
        problem="{year_level}, {probe}: not-reached items cannot be counted ({counts_only}).",
        remedy="Correct the probe's `items` in policy.toml, or the export's position column.",
        blocking=False,
    ),
    *gate_rules("fit_a2"),
)
