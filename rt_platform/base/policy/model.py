"""The whole of policy.toml."""

import re
from typing import Self

from pydantic import Field, model_validator

from rt_platform.base.policy.achievement import A2Priors, Bands, NotReached
from rt_platform.base.policy.context import Context
from rt_platform.base.policy.deliveries import Monitoring, Rapid, Responses
from rt_platform.base.policy.layouts import Enrolments, Layouts, Ratings
from rt_platform.base.policy.model_checks import ModelChecks
from rt_platform.base.policy.operations import Calendar, Redelivery
from rt_platform.base.policy.outcomes import Outcomes
from rt_platform.base.policy.profiles import Evidence, Profiles
from rt_platform.base.policy.release import Releases
from rt_platform.base.policy.sampling import CalibrationSettings, Diagnostics, Priors, Sampler
from rt_platform.base.policy.screener import DEFAULT_PROBES, DEFAULT_YEAR_LEVELS, Probe, YearLevel
from rt_platform.base.policy.screening import Screening
from rt_platform.base.policy.section import Name, Section, Term, Text
from rt_platform.base.schema.partition import TERM_PATTERN


class Policy(Section):
    simulated: bool = False
    """Whether the inbox holds simulated data; every report then says so."""
    responses: Responses = Responses()
    pat: Layouts = Layouts()
    """PAT records."""
    ratings: Ratings = Ratings()
    """Teacher ratings."""
    roster: Enrolments = Enrolments()
    """Enrolled students."""
    withdrawn: Layouts = Layouts()
    """Lists of students whose consent was withdrawn."""
    year_levels: dict[Name, YearLevel] = Field(DEFAULT_YEAR_LEVELS, min_length=1)
    """The year levels, youngest first. This table replaces the default one whole."""
    probes: dict[Text, Probe] = DEFAULT_PROBES
    """The probes. This table replaces the default one whole."""
    cohorts: dict[Name, list[Term]] = {}
    """Pools of terms beside each year's default, such as "2025-late" = ["2025-T3", "2025-T4"]."""
    redelivery: Redelivery = Redelivery()
    rapid: Rapid = Rapid()
    monitoring: Monitoring = Monitoring()
    priors: Priors = Priors()
    sampler: Sampler = Sampler()
    diagnostics: Diagnostics = Diagnostics()
    calibration: CalibrationSettings = CalibrationSettings()
    model_checks: ModelChecks = ModelChecks()
    bands: Bands = Bands()
    a2: A2Priors = A2Priors()
    not_reached: NotReached = NotReached()
    profiles: Profiles = Profiles()
    context: Context = Context()
    evidence: Evidence = Evidence()
    outcomes: Outcomes = Outcomes()
    screening: Screening = Screening()
    release: Releases = Releases()
    calendar: Calendar = Calendar()

    @model_validator(mode="after")
    def _cohorts_lie_within_a_year(self) -> Self:
        for name, terms in self.cohorts.items():
            if len({term[:4] for term in terms}) != 1:
                raise ValueError(f"cohorts.{name} must list terms of exactly one year")
            if name.isdigit() or re.fullmatch(TERM_PATTERN, name):
                raise ValueError(f"cohorts.{name} is named like a year or a term; rename it")
        return self
