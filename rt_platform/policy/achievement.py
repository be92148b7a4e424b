"""Achievement scores, live bands and not-reached items."""

from rt_platform.policy.section import Section


class Bands(Section):
    """M0 and the live bands."""


class NotReached(Section):
    """The 2PL behind the not-reached scores."""
