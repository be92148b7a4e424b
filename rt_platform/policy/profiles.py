"""The cuts behind audit cohorts and profiles, and the evidence gates."""

from rt_platform.policy.section import Section


class Profiles(Section):
    """Audit cohorts and profiles."""


class Evidence(Section):
    """The evidence gates."""
