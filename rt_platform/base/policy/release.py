"""A board's decisions to let a shadow result reach the schools."""

import datetime
from typing import Literal

from pydantic import Field

from rt_platform.base.policy.section import Name, Section, Term, Text

Label = Literal[
    "efficient_accurate",
    "slow_accurate",
    "rapid_risk",
    "slow_low_accuracy",
    "completion_constrained",
]


class Release(Section):
    from_term: Term
    """The first term whose lists it applies to, such as "2026-T1"."""
    year_levels: list[Name] | None = Field(None, min_length=1)
    """The year levels that it applies to; all of them if left out."""
    approved_by: Text
    """Who decided, such as "Assessment board"."""
    date: datetime.date
    """When, such as 2026-01-20."""


class ProfileRelease(Release):
    labels: list[Label] = Field(min_length=1)
    """The profiles that schools are shown, such as ["slow_accurate"]."""


class Releases(Section):
    """Nothing is released by default. A release whose gates are not met blocks the lists."""

    screener_risk: Release | None = None
    """The risk model orders the schools' lists, in place of M0."""
    profiles: ProfileRelease | None = None
    """These profiles appear beside the band. They never change it."""
