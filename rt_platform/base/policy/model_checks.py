"""What a fit's predictive checks and prior sensitivity allow."""

from typing import Self

from pydantic import Field, model_validator

from rt_platform.base.policy.section import Section, Share


class Predictive(Section):
    """Posterior predictive checks."""

    replicates: int = Field(200, ge=20, le=4000)
    """Data sets replicated from each fit. Assumed."""
    interval: float = Field(0.99, gt=0, lt=1)
    """A statistic can fail only outside this central interval of its replicates. Assumed."""
    tolerance: Share = 0.02
    """It must also lie further than this from their mean; 0.02 is 2 points. Assumed."""

    @model_validator(mode="after")
    def _replicates_reach_the_interval(self) -> Self:
        needed = round(2 / (1 - self.interval))
        if self.replicates < needed:
            raise ValueError(f"an interval of {self.interval} needs {needed} replicates or more")
        return self


class ModelChecks(Section):
    """Checks on each fit. They inform the evidence gates and block nothing."""

    predictive: Predictive = Predictive()
    prior_sensitivity_threshold: float = Field(0.05, gt=0)
    """A parameter with a greater power-scaling sensitivity rests on its prior; ArviZ's value."""
