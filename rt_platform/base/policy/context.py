"""The cuts behind response states, number-line styles and timing readiness."""

from typing import Self

from pydantic import Field, model_validator

from rt_platform.base.policy.section import Section, Share


class Context(Section):
    """Context for the speed models. It is shadow only."""

    stopped_share: float = Field(0.8, gt=0, le=1)
    """A child stopped early if they can have used at most this share of time_limit_sec.
    Assumed."""
    max_stopped_share: Share = 0.5
    """If more of a probe's children seem to stop early, its limit is not believed. Assumed."""
    min_placements: int = Field(3, ge=1)
    """A number-line style needs this many placements with a score and a time. Assumed."""
    quick_time_ratio: float = Field(0.4, gt=0, lt=1)
    """Placements are quick up to this multiple of their items' median times. Assumed."""
    clicking_min_error: Share = 0.15
    """Rapid clicking needs a mean error of this share of the line, or more. Assumed."""
    deliberate_max_error: Share = 0.3
    """Deliberate placing needs a mean error under this; random marks average 1/3. Assumed."""
    max_tied_share: Share = 0.3
    """A deferred probe is not ready if more of its rows share one recorded time. Assumed."""
    min_correlation: Share = 0.3
    """Nor unless its speed correlates this much with some timed family's. Assumed."""

    @model_validator(mode="after")
    def _errors_are_in_order(self) -> Self:
        if self.clicking_min_error > self.deliberate_max_error:
            raise ValueError("clicking_min_error must not be above deliberate_max_error")
        return self
