"""Data sets that a fit would have produced for the same children on the same items."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from rt_platform.base.policy.deliveries import Rounding
from rt_platform.contract.bounds import OFFSETS
from rt_platform.scoring.likelihood import Draw
from rt_platform.scoring.posterior import PersonPosterior


@dataclass(frozen=True)
class Recording:
    """How each row's time is recorded and flagged."""

    rounding: Rounding
    cap_sec: np.ndarray  # inf where there is none
    flag_cuts: Mapping[str, np.ndarray]  # by flag: it marks recorded times up to these

    def record(self, seconds: np.ndarray) -> np.ndarray:
        _, above = OFFSETS[self.rounding]
        rounded = seconds if self.rounding == "exact" else np.ceil(seconds - above)
        return np.minimum(rounded, self.cap_sec)


def replicate(
    posterior: PersonPosterior,
    draw: Draw,
    flag: str | None,
    scores: np.ndarray,
    recording: Recording,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Recorded times and scores, with persons drawn from their posterior given the draw.

    A speed-only model says nothing of accuracy, so its replicates keep the observed `scores`.
    """
    rows, traits = posterior.rows, posterior.given(draw).sample(rng)
    noise = rng.standard_normal(len(rows.item))
    log_times = draw.residual[rows.item].log_time(draw.location(rows, traits), noise)
    times = recording.record(np.exp(log_times))
    if not draw.accuracy:
        return times, scores
    rapid = times <= recording.flag_cuts[flag] if flag else rows.rapid
    chance = expit(draw.accuracy.logit(rows.item, traits[rows.person, 0], rapid))
    return times, (rng.random(len(chance)) < chance).astype(float)
