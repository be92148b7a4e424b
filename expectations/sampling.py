"""The diagnostics gate, for any asset that is a Stan fit."""

from rt_platform.expectations.rule import Expect, Rule, expect

RULES: tuple[Rule, ...] = ()  # each subject lists gate_rules() for its own fits


def gate_rules(*assets: str) -> tuple[Rule, Rule]:
    """A rule that blocks a fit whose status is `fail`, and one that only marks a `warn`."""
    return (
        Rule(
            name="diagnostics_gate",
            assets=assets,
            description="The chains converged well enough for the fit to be published.",
            frame="{asset}.diagnostics",
            expectations=_status_in("pass", "warn"),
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
            expectations=_status_in("pass", "fail"),
            problem="The fit is published with status warn: {reason}",
            remedy="Raise sampler.draws or sampler.max_attempts in policy.toml.",
            blocking=False,
        ),
    )


def _status_in(*statuses: str) -> Expect:
    return expect("ExpectColumnValuesToBeInSet", column="status", value_set=list(statuses))
