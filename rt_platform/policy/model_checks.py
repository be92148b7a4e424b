"""What a fit's predictive checks and prior sensitivity allow."""

from rt_platform.policy.section import Section


class ModelChecks(Section):
    """Checks on each fit. They inform the evidence gates and block nothing."""
