"""Data sets that a fit would have produced for the same children on the same items."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from rt_platform.base.policy.deliveries import Rounding
from rt_platform.contract.bounds import OFFSETS
from rt_platform.scoring.calibration import Calibration
from rt_platform.scoring.coding import posterior_mean, thinned_draws
from rt_platform.scoring.likelihood import Responses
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


def replicates(
    calibration: Calibration,
    rows: Responses,
    scores: np.ndarray,
    recording: Recording,
    n: int,
    rng: np.random.Generator,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Recorded times and scores, with persons drawn from their posterior given each draw.

    A speed-only model says nothing of accuracy, so its replicates keep the observed `scores`.
    """
    posterior = PersonPosterior(rows, posterior_mean(calibration))
    flag = calibration.model.flag
    for draw in thinned_draws(calibration, n):
        traits = posterior.given(draw).sample(rng)
        noise = rng.standard_normal(len(rows.item))
        log_times = draw.residual[rows.item].log_time(draw.location(rows, traits), noise)
        times = recording.record(np.exp(log_times))
        if draw.accuracy:
            rapid = times <= recording.flag_cuts[flag] if flag else rows.rapid
            chance = expit(draw.accuracy.logit(rows.item, traits[rows.person, 0], rapid))
            scores = (rng.random(len(chance)) < chance).astype(float)
        yield times, scores
