"""Posterior predictive checks: shares in the data against the same shares in replicates."""

import hashlib

import numpy as np
import pandas as pd

from rt_platform.analysis.criticism.replicates import Recording, replicate
from rt_platform.analysis.criticism.statistics import Statistics
from rt_platform.base.cores import side_by_side
from rt_platform.base.policy.model_checks import Predictive
from rt_platform.base.policy.profiles import Profiles
from rt_platform.base.schema.columns import PERSON
from rt_platform.scoring.calibration import Calibration
from rt_platform.scoring.coding import code_rows, posterior_mean, thinned_draws
from rt_platform.scoring.later_terms import with_later_terms
from rt_platform.scoring.posterior import PersonPosterior


def predictive_checks(
    calibration: Calibration,
    rows: pd.DataFrame,
    recording: Recording,
    settings: Predictive,
    pattern: Profiles,
) -> pd.DataFrame:
    """A row for each statistic of each family, probe and item.

    `rows` are those of `rounding_bounds`. `recording` has a cut for `rapid_j2b`, which the rapid
    pattern rests on, and for the model's own flag.
    """
    times, scores = rows["rt_sec"].to_numpy(float), rows["score"].to_numpy(float)
    if flag := calibration.model.flag:
        rows = rows.assign(rapid=times <= recording.flag_cuts[flag])
    calibration, _ = with_later_terms(calibration, rows)
    coded = code_rows(calibration, rows, rows.groupby(PERSON, observed=True).ngroup().to_numpy())
    typical_sec = np.exp(posterior_mean(calibration).intensity)[coded.item]
    statistics = Statistics(rows, typical_sec, recording.flag_cuts, pattern)

    rng = np.random.default_rng(int.from_bytes(hashlib.sha256(times.tobytes()).digest()))
    posterior = PersonPosterior(coded, posterior_mean(calibration))
    draws = thinned_draws(calibration, settings.replicates)
    streams = rng.spawn(len(draws))  # one for each, so that the number of cores changes nothing

    def shares(n: int) -> np.ndarray:
        data_set = replicate(posterior, draws[n], flag, scores, recording, streams[n])
        return statistics.shares(*data_set)

    replicated = np.array(list(side_by_side(shares, range(len(draws)))))
    checks = statistics.labels.join(judge(statistics.shares(times, scores), replicated, settings))
    return checks if calibration.model.joint else checks[checks["statistic"] != "accuracy"]


def judge(observed: np.ndarray, replicated: np.ndarray, settings: Predictive) -> pd.DataFrame:
    """A statistic fails when it is outside its replicates' interval and far from their mean."""
    tail = (1 - settings.interval) / 2
    lower, upper = np.nanquantile(replicated, [tail, 1 - tail], axis=0)
    mean = np.nanmean(replicated, axis=0)
    outside = (observed < lower) | (observed > upper)
    return pd.DataFrame(
        {
            "observed": observed,
            "replicated": mean,
            "lower": lower,
            "upper": upper,
            "p_value": (1 + np.nanmean(np.sign(replicated - observed), axis=0)) / 2,
            "passed": ~(outside & (np.abs(observed - mean) > settings.tolerance)),
        }
    )
