"""A late file meets the same rules as one that came in time."""

from dataclasses import replace

from rt_platform.expectations import contract

RULES = tuple(
    replace(rule, assets=("late_responses",))
    for rule in contract.RULES
    if "responses" in rule.assets
)
