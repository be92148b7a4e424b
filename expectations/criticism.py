"""Checks on each fit. Only the refits' diagnostics gate blocks anything."""

from rt_platform.expectations.rule import Rule, among, true
from rt_platform.expectations.sampling import gate_rules
from rt_platform.models import MODELS

RULES = (
    Rule(
        name="replicates_resemble_data",
        assets=tuple(f"predictive_checks_{model}" for model in MODELS),
        description="Each family's accuracy, time tails and rapid rates are as the model predicts.",
        frame="families",
        expectations=true("passed"),
        problem=(
            "{family}, {statistic}: {observed:.1%} in the data against {replicated:.1%} in the "
            "replicates ({lower:.1%} to {upper:.1%})."
        ),
        remedy="The model misdescribes this family. The table's probe and item rows show where.",
        blocking=False,
    ),
    Rule(
        name="data_outweigh_priors",
        assets=tuple(f"prior_sensitivity_{model}" for model in (*MODELS, "a2")),
        description="No scalar parameter is sensitive to power-scaling of the priors.",
        frame="{asset}",
        expectations=true("passed"),
        problem="{parameter} has a prior sensitivity of {sensitivity:.3f}: {diagnosis}.",
        remedy=(
            "With a dominant prior the data say little: do not report the parameter as a finding. "
            "With a conflict, check the data, then whether the prior suits this test."
        ),
        blocking=False,
    ),
    Rule(
        name="design_is_connected",
        assets=("fit_t1_fe",),
        description="Shared items link every child to every other.",
        frame="design",
        expectations=among("components", [1]),
        problem="The children fall into {components} groups that share no item.",
        remedy="Compare fixed-effects speeds only within one `component`.",
        blocking=False,
    ),
    *gate_rules("rounding_sensitivity", "temporal_generalisation"),
)
