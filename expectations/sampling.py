"""The diagnostics gate, for any asset that is a Stan fit."""

from rt_platform.expectations.rule import Rule, among, between


def gate_rules(*assets: str) -> tuple[Rule, Rule]:
    """A rule that blocks a fit whose status is `fail`, and one that only marks a `warn`."""
    return (
        Rule(
            name="diagnostics_gate",
            assets=assets,
            description="The chains converged well enough for the fit to be published.",
            frame="{asset}.diagnostics",
            expectations=among("status", ["pass", "warn"]),
            problem="The fit failed its diagnostics after {attempts} attempt(s): {reason}",
            remedy=(
                "Look for a probe or family with very few rows or with near-constant values, or "
                "raise sampler.warmup, sampler.draws or sampler.max_attempts in policy.toml."
            ),
        ),
        Rule(
            name="diagnostics_pass",
            assets=assets,
            description="The fit is not published as `warn`.",
            frame="{asset}.diagnostics",
            expectations=among("status", ["pass", "fail"]),
            problem="The fit is published with status warn: {reason}",
            remedy="Raise sampler.draws or sampler.max_attempts in policy.toml.",
            blocking=False,
        ),
    )


def item_rules(*assets: str) -> tuple[Rule, Rule]:
    """Warnings for a fit with items, where too few of them are shared."""
    return (
        Rule(
            name="terms_share_items",
            assets=assets,
            description="Shared items link every term to every other.",
            frame="linking",
            expectations=between("n_groups", None, 1),
            problem="{note}",
            remedy="Do not read the difference as growth. Keep some items from term to term.",
            blocking=False,
        ),
        Rule(
            name="calibration_has_the_items",
            assets=assets,
            description="A frozen calibration has most of the items that each child sat.",
            frame="changed_probes",
            expectations=between("n_changed", None, 0),
            problem=(
                "{term}, {probe}: {n_changed} children sat mostly items that the frozen "
                "calibration lacks, so the probe is left out of their estimates."
            ),
            remedy="To count it, take the cohort out of calibration.frozen, run, and freeze again.",
            blocking=False,
        ),
    )
