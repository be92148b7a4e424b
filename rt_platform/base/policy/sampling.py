"""How models are sampled, and what the diagnostics gate allows."""

from typing import Self

from pydantic import Field, model_validator

from rt_platform.base.policy.section import Name, Section, Share


class Sampler(Section):
    """Settings of every Stan fit."""

    chains: int = Field(4, ge=2, le=32)
    """Chains in a fit. They run side by side, up to the number of cores."""
    draws: int = Field(600, ge=10)
    """Draws kept from each chain, and added by each extension."""
    warmup: int = Field(500, ge=20)
    """Warm-up iterations when the sampler must learn the posterior's scales, as in a retry."""
    short_warmup: int = Field(60, ge=20)
    """Warm-up iterations when the model supplies those scales and only the step size is tuned."""
    target_acceptance: float = Field(0.8, gt=0, lt=1)
    """Stan's adapt_delta, unless a model starts with its own. A retry moves it nearer to 1."""
    max_treedepth: int = Field(10, ge=1, le=15)
    """A draw takes at most 2 to this power steps."""
    max_attempts: int = Field(4, ge=1, le=10)
    """The most runs, counting extensions and restarts, that a fit gets to reach `pass`."""
    seed: int = Field(0, ge=0)
    """Mixed into each fit's seed, which otherwise comes from its data, program and settings."""


class Diagnostics(Section):
    """The diagnostics gate."""

    pass_r_hat: float = Field(1.01, gt=1)
    """The largest R-hat of a scalar or item parameter in a fit that passes."""
    pass_ess: float = Field(400, gt=0)
    """The least bulk and tail effective sample size in a fit that passes. It has no divergence."""
    warn_r_hat: float = Field(1.05, gt=1)
    """A fit with a larger R-hat fails; one between the two is published as `warn`."""
    warn_ess: float = Field(100, gt=0)
    """A fit with a smaller effective sample size fails."""
    warn_divergent_share: Share = 0.005
    """A fit with a larger share of divergent draws fails."""
    min_ebfmi: float = Field(0.3, gt=0, lt=1)
    """A fit with a chain whose E-BFMI is lower fails."""
    max_person_r_hat: float = Field(1.1, gt=1)
    """A fit with a person parameter whose R-hat is larger fails."""

    @model_validator(mode="after")
    def _pass_is_the_stricter(self) -> Self:
        if self.pass_r_hat > self.warn_r_hat or self.pass_ess < self.warn_ess:
            raise ValueError("pass_r_hat and pass_ess must be as strict as warn_r_hat and warn_ess")
        return self


class Priors(Section):
    """Priors of the speed and joint models that the source leaves open."""

    b0_sd: float = Field(1.5, gt=0)
    """The SD of the normal prior, centred on 0, on the accuracy intercept b0. Assumed."""
    item_sd_rate: float = Field(1, gt=0)
    """The rate of the exponential priors on the item SDs, sigma_b and sigma_beta. Assumed."""
    term_means: bool = True
    """Whether each term has its own mean of every trait, in A2 too. false is the printed model."""
    term_mean_sd: float = Field(1, gt=0)
    """The SD of the normal prior on a term's mean, about the average of the terms. Assumed."""


class CalibrationSettings(Section):
    """Fitting on a sample, and scoring from a fit made earlier."""

    max_persons: int = Field(6000, ge=50)
    """Past this many person-administrations a fit uses a sample and scores everyone. Assumed."""
    frozen: dict[str, Name] = {}
    """Cohort = the name given to `rt-platform freeze`. That cohort is scored, not refitted."""
