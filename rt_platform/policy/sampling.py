"""How models are sampled, and what the diagnostics gate allows."""

from pydantic import Field

from rt_platform.policy.section import Name, Section


class Sampler(Section):
    """Settings of every Stan fit."""


class Diagnostics(Section):
    """The diagnostics gate."""


class Priors(Section):
    """Priors of the speed and joint models that the source leaves open."""


class Calibration(Section):
    """Fitting on a sample, and scoring from a fit made earlier."""

    max_persons: int = Field(6000, ge=50)
    """Past this many person-administrations a fit uses a sample and scores everyone. Assumed."""
    frozen: dict[str, Name] = {}
    """Cohort = the name given to `rt-platform freeze`. That cohort is scored, not refitted."""
