"""What reports show."""

from rt_platform.policy.section import Section


class Reports(Section):
    """The HTML reports."""
