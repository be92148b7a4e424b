"""When deliveries are due and who hears of a failure."""

from rt_platform.policy.section import Section


class Calendar(Section):
    """The school calendar."""
