"""Sensitivity, specificity, predictive values and AUC, with their intervals."""

import numpy as np
import pandas as pd

from rt_platform.analysis.screener import jackknife
from rt_platform.analysis.screener.criteria import Outcome

PERCENTILES = np.arange(1, 101)


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Blank where the whole is nothing but rounding error."""
    return np.clip(part / np.where(whole > 1e-9, whole, np.nan), 0, 1)


def sensitivities(outcome: Outcome, flags: np.ndarray) -> np.ndarray:
    """For each sample and each column of flags."""
    return _ratio(outcome.low @ flags, outcome.low.sum(axis=1, keepdims=True))


def aucs(outcome: Outcome, score: pd.Series) -> np.ndarray:
    """For each sample, the chance that a low child scores under another child. A tie is half."""
    place = np.unique(score.to_numpy(float), return_inverse=True)[1]
    low, others = (
        np.stack([np.bincount(place, sample) for sample in weights])
        for weights in (outcome.low, outcome.others)
    )
    above = others.sum(axis=1, keepdims=True) - others.cumsum(axis=1) + others / 2
    return _ratio((low * above).sum(axis=1), low.sum(axis=1) * others.sum(axis=1))


def rates(outcome: Outcome, flags: pd.DataFrame, score: pd.Series) -> pd.DataFrame:
    """A row for each column of `flags`. A flag may be a fraction; a low `score` means risk."""
    flagged = flags.to_numpy(float)
    found, false_alarms = outcome.low @ flagged, outcome.others @ flagged
    low, others = (
        np.broadcast_to(weights.sum(axis=1, keepdims=True), found.shape)
        for weights in (outcome.low, outcome.others)
    )
    n, n_flagged = low + others, found + false_alarms
    ratios = {
        "base_rate": (low, n),
        "flag_rate": (n_flagged, n),
        "sensitivity": (found, low),
        "specificity": (others - false_alarms, others),
        "ppv": (found, n_flagged),
        "npv": (others - false_alarms, n - n_flagged),
    }
    shares = {name: (_ratio(part, whole), whole[0]) for name, (part, whole) in ratios.items()}
    auc = np.broadcast_to(aucs(outcome, score)[:, None], found.shape)
    # As a share, an AUC is worth from one to about three times the smaller class; one at worst.
    shares["auc"] = auc, np.minimum(low, others)[0] * np.where(np.isin(auc[0], (0, 1)), 1, 3)

    table = {**outcome.labels, "n_low": low[0], "n_flagged": n_flagged[0], "n_found": found[0]}
    for name, (values, most) in shares.items():
        lower, upper = jackknife.share_interval(values, most)
        table |= {name: values[0], f"{name}_lower": lower, f"{name}_upper": upper}
    return pd.DataFrame(table, index=flags.columns)


def under_every_cut(percentile: pd.Series) -> pd.DataFrame:
    return pd.DataFrame(percentile.to_numpy(float)[:, None] <= PERCENTILES)


def at_every_cut(outcome: Outcome, percentile: pd.Series) -> pd.DataFrame:
    return rates(outcome, under_every_cut(percentile), percentile).assign(cut=PERCENTILES)
