"""Checks on items reached, and on A2."""

from rt_platform.expectations.rule import Rule, never
from rt_platform.expectations.sampling import gate_rules, item_rules

RULES = (
    Rule(
        name="positions_fit_the_probe",
        assets=("item_reach",),
        description="No child has more items than the policy says, or two at one position.",
        frame="item_reach.probes",
        expectations=never("counts_only", ["more_than_items", "repeated_position"]),
        problem="{year_level}, {probe}: not-reached items cannot be counted ({counts_only}).",
        remedy="Correct the probe's `items` in policy.toml, or the export's position column.",
        blocking=False,
    ),
    *gate_rules("fit_a2"),
    *item_rules("fit_a2"),
)
