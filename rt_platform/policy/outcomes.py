"""The outcome packs and the anchor-truth policy."""

from rt_platform.policy.section import Section


class Outcomes(Section):
    """The outcome packs."""
