"""The shares that predictive checks compare, computed alike for the data and each replicate."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rt_platform.analysis.profiles.patterns import rapid_pattern
from rt_platform.analysis.profiles.rates import ProfileRates
from rt_platform.base.policy.profiles import Profiles
from rt_platform.base.schema.columns import PERSON

LEVELS = {
    "family": ["family"],
    "probe": ["family", "probe"],
    "item": ["family", "probe", "item_id"],
}
# Heavy tails widen a fitted lognormal until it about matches them at 5%. The misfit then shows
# at the quartiles, which it puts too far apart.
FAST_TAILS = {"fastest_5": 0.05, "fastest_25": 0.25}
SLOW_TAILS = {"slowest_25": 0.75, "slowest_5": 0.95}


class Statistics:
    """`labels` names each value that `shares` returns. Every cut is fixed by the observed rows."""

    def __init__(
        self,
        rows: pd.DataFrame,
        typical_sec: np.ndarray,
        flag_cuts: Mapping[str, np.ndarray],
        pattern: Profiles,
    ) -> None:
        self._typical_sec, self._flag_cuts, self._pattern = typical_sec, flag_cuts, pattern
        self._item, items = _groups(rows, LEVELS["item"])
        self._child, children = _groups(rows, [*PERSON, "family"])
        self._family_of_child, families = _groups(children, ["family"])

        relative = (rows["rt_sec"] / typical_sec).groupby(rows["family"], observed=True)
        self._tail_cuts = {
            name: relative.transform("quantile", share).to_numpy()
            for name, share in (FAST_TAILS | SLOW_TAILS).items()
        }
        self._levels, labels = [], []
        names = pd.DataFrame({"statistic": ["accuracy", *FAST_TAILS, *SLOW_TAILS, *flag_cuts]})
        for level, key in LEVELS.items():
            group_of_item, groups = _groups(items, key)
            self._levels.append(group_of_item)
            groups["n"] = np.bincount(group_of_item[self._item])
            labels.append(names.merge(groups, how="cross").assign(level=level))
        labels.append(families.assign(level="family", statistic="rapid_pattern"))
        self._profiles = ProfileRates(rows, typical_sec, flag_cuts["rapid_j2b"], pattern)
        self.labels = pd.concat([*labels, self._profiles.labels], ignore_index=True)

    def shares(self, times: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """A time recorded as zero is left out, as the RT contract leaves it out of the data."""
        kept = times > 0
        relative = times / self._typical_sec
        flags = {name: kept & (times <= cut) for name, cut in self._flag_cuts.items()}
        marks = [
            kept * scores,
            *(kept & (relative <= self._tail_cuts[name]) for name in FAST_TAILS),
            *(relative > self._tail_cuts[name] for name in SLOW_TAILS),
            *flags.values(),
        ]
        n, *marked = (np.bincount(self._item, mark) for mark in (kept, *marks))
        shares = [_ratio(group, count, n) for group in self._levels for count in marked]
        pattern_rate = self._pattern_rate(kept, flags["rapid_j2b"], scores)
        return np.concatenate([*shares, pattern_rate, self._profiles.shares(times, scores)])

    def _pattern_rate(self, kept: np.ndarray, rapid: np.ndarray, scores: np.ndarray) -> np.ndarray:
        n_rows, n_rapid, n_correct = (
            np.bincount(self._child, mark) for mark in (kept, rapid, rapid * scores)
        )
        has_pattern = rapid_pattern(n_rows, n_rapid, n_correct, self._pattern)
        return _ratio(self._family_of_child, has_pattern, n_rows > 0)


def _groups(frame: pd.DataFrame, key: list[str]) -> tuple[np.ndarray, pd.DataFrame]:
    groups = frame.groupby(key, observed=True)
    return groups.ngroup().to_numpy(), groups.size().reset_index(name="n")


def _ratio(group: np.ndarray, count: np.ndarray, total: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):  # a replicate can lose a thin item's only row
        return np.bincount(group, count) / np.bincount(group, total)
