"""What changed since the term before. Each comparison only warns."""

import numpy as np
import pandas as pd

from rt_platform.base.inputs.cells import loose_ids
from rt_platform.base.policy.deliveries import Monitoring
from rt_platform.contract.summary import ITEM, PROBE

# With fewer items, a probe's overall shift cannot be told from one item's drift.
MIN_ITEMS = 3
_THEN = "_then"


def probe_students(
    now: pd.DataFrame, before: pd.DataFrame, term: str, limits: Monitoring
) -> pd.DataFrame:
    """A probe is missed if the policy plans it, or, with no plan, if the last term had it."""
    term_of_year = term.partition("-")[2]
    plans = {
        level: terms[term_of_year]
        for level, terms in limits.planned_probes.items()
        if term_of_year in terms
    }
    planned = pd.DataFrame(
        [(level, probe) for level, probes in plans.items() for probe in set(probes)],
        columns=PROBE,
        dtype=str,
    )
    both = _students(now, before, PROBE).merge(planned, how="outer", indicator="plan")
    both = both.fillna({"previous": 0, "current": 0, "change": 0})
    is_expected = (both["plan"] != "left_only") | ~both["year_level"].isin(list(plans))
    return both.assign(measure="probe_students", warning=is_expected & (both["current"] == 0))


def school_students(now: pd.DataFrame, before: pd.DataFrame) -> pd.DataFrame:
    both = _students(now, before, ["school_id"])
    return both.assign(measure="school_students", warning=both["current"] == 0)


def respelt_ids(now: pd.Series, before: pd.Series) -> pd.DataFrame:
    """Count the new students whose id, but for leading zeros or case, is that of one who left."""
    new, left = now[~now.isin(before)], before[~before.isin(now)]
    n = loose_ids(new).isin(loose_ids(left)).sum()
    return pd.DataFrame({"measure": ["respelt_ids"], "current": [float(n)], "warning": [n > 0]})


def _students(now: pd.DataFrame, before: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    current = now[key].assign(current=now["n_students"])
    both = current.merge(before[key].assign(previous=before["n_students"]), how="outer")
    both = both.fillna({"previous": 0, "current": 0})
    return both.assign(change=both["current"] - both["previous"])


def rate_rise(
    now: pd.DataFrame, before: pd.DataFrame, rate: str, n: str, most: float, limits: Monitoring
) -> pd.DataFrame:
    """The change in a probe's `rate` out of `n` rows, with the two-sample z statistic."""
    both = _comparable(now, before, PROBE, n, limits)
    previous, current = both[rate + _THEN], both[rate]
    pooled = (previous * both[n + _THEN] + current * both[n]) / (both[n + _THEN] + both[n])
    change = current - previous
    z = change / np.sqrt(pooled * (1 - pooled) * (1 / both[n + _THEN] + 1 / both[n]))
    warning = (change > most) & (z > limits.min_z)
    return both[PROBE].assign(
        measure=rate, previous=previous, current=current, change=change, z=z, warning=warning
    )


def accuracy_drift(now: pd.DataFrame, before: pd.DataFrame, limits: Monitoring) -> pd.DataFrame:
    both = _comparable(now, before, ITEM, "n_scored", limits)
    previous, current = both["accuracy" + _THEN], both["accuracy"]
    odds_then, variance_then = _log_odds(previous, both["n_scored" + _THEN])
    odds, variance = _log_odds(current, both["n_scored"])
    items = both[ITEM].assign(measure="item_accuracy", previous=previous, current=current)
    most = limits.max_accuracy_drift
    return _drift(items, odds - odds_then, variance + variance_then, most, limits.min_z)


def time_drift(now: pd.DataFrame, before: pd.DataFrame, limits: Monitoring) -> pd.DataFrame:
    both = _comparable(now, before, ITEM, "n_clean", limits)
    previous, current = both["mean_log_rt" + _THEN], both["mean_log_rt"]
    variance = sum(both["sd_log_rt" + when] ** 2 / both["n_clean" + when] for when in ("", _THEN))
    items = both[ITEM].assign(
        measure="item_time", previous=np.exp(previous), current=np.exp(current)
    )
    return _drift(items, current - previous, variance, np.log(limits.max_time_drift), limits.min_z)


def _comparable(
    now: pd.DataFrame, before: pd.DataFrame, key: list[str], n: str, limits: Monitoring
) -> pd.DataFrame:
    both = now.merge(before, on=key, suffixes=("", _THEN))
    return both[np.minimum(both[n], both[n + _THEN]) >= limits.min_rows]


def _log_odds(accuracy: pd.Series, n: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Haldane's estimate and its variance, which are finite when everyone is right."""
    right, wrong = accuracy * n + 0.5, (1 - accuracy) * n + 0.5
    return np.log(right / wrong), 1 / right + 1 / wrong


def _drift(
    items: pd.DataFrame, shift: pd.Series, variance: pd.Series, most: float, min_z: float
) -> pd.DataFrame:
    """Children grow, so an item drifts only by what it moves beyond its probe's median item."""
    probes = items.assign(shift=shift, variance=variance).groupby(PROBE)
    n_items = probes["shift"].transform("size")
    change = shift - probes["shift"].transform("median")
    # The variance of a median of normal values is π/2 times that of their mean.
    error = np.sqrt(variance + np.pi / 2 * probes["variance"].transform("median") / n_items)
    z = change / error
    warning = (change.abs() > most) & (z.abs() > min_z)
    return items.assign(change=change, z=z.where(error > 0), warning=warning)[n_items >= MIN_ITEMS]
