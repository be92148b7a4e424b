"""The share of children in each profile, as a statistic for predictive checks.

It must be the same function of the data and of each replicate, so a child's speed is their mean
log time against the items' usual ones, and the spread of true accuracy is held at the data's.
A replicate has the data's own rows, so completion is not modelled and plays no part.
"""

import numpy as np
import pandas as pd

from rt_platform.analysis.profiles.accuracy import SHAPES, fit_shapes
from rt_platform.analysis.profiles.cuts import GROUP
from rt_platform.analysis.profiles.labelling import conditions, first_reason
from rt_platform.analysis.profiles.patterns import often_rapid, rapid_pattern
from rt_platform.analysis.profiles.wording import CHECKED_PROFILES, REASONS
from rt_platform.base.policy.profiles import Profiles

_GIVES = np.equal.outer(CHECKED_PROFILES, list(REASONS.values()))  # by profile and reason


class ProfileRates:
    """`labels` names each value that `shares` returns."""

    def __init__(
        self, rows: pd.DataFrame, typical_sec: np.ndarray, rapid_cut: np.ndarray, rules: Profiles
    ) -> None:
        self._typical_sec, self._rapid_cut, self._rules = typical_sec, rapid_cut, rules
        by_child = rows.groupby([*GROUP, "student_id"], observed=True)
        self._child = by_child.ngroup().to_numpy()
        children = by_child["score"].agg(n_rows="size", accuracy="mean").reset_index()
        self._family, families = pd.factorize(children["family"])
        self._groups = [
            members
            for members in children.groupby(GROUP, observed=True).indices.values()
            if len(members) >= rules.min_students
        ]
        n_rows, accuracy = children["n_rows"].to_numpy(), children["accuracy"].to_numpy(float)
        rapid = often_rapid(n_rows, np.bincount(self._child, rows["rt_sec"] <= rapid_cut), rules)
        self._shapes = np.full((len(children), len(SHAPES)), np.nan)
        for own in self._groups:
            self._shapes[own] = fit_shapes(
                n_rows[own], accuracy[own], rapid[own], rules.min_students
            )
        sizes = pd.DataFrame({"family": families, "n": np.bincount(self._family)})
        names = pd.DataFrame({"statistic": [f"profile_{name}" for name in CHECKED_PROFILES]})
        self.labels = sizes.merge(names, how="cross").assign(level="family")

    def shares(self, times: np.ndarray, scores: np.ndarray) -> np.ndarray:
        reason = first_reason(self._children(times, scores))
        size = (self._family.max() + 1, len(REASONS))
        counts = np.bincount(self._family * size[1] + reason, minlength=size[0] * size[1])
        by_reason = counts.reshape(size) / np.bincount(self._family)[:, None]
        return (by_reason @ _GIVES.T).ravel()

    def _children(self, times: np.ndarray, scores: np.ndarray) -> dict[str, np.ndarray]:
        kept, rules = times > 0, self._rules
        rapid = kept & (times <= self._rapid_cut)
        haste = -np.log(np.where(kept, times / self._typical_sec, 1))
        n_rows, n_right, n_rapid, n_rapid_right, total_haste = (
            np.bincount(self._child, mark)
            for mark in (kept, kept * scores, rapid, rapid * scores, haste)
        )
        speed = total_haste / np.maximum(n_rows, 1)
        cuts = np.full((len(speed), 2), np.nan)
        for members in self._groups:
            outer = [rules.outer_speed_share, 1 - rules.outer_speed_share]
            cuts[members] = np.quantile(speed[members], outer)
        child = {
            "n_rows": n_rows,
            "reached_accuracy": n_right / np.maximum(n_rows, 1),
            "n_rapid": n_rapid,
            "speed": speed,
            "rapid_pattern": rapid_pattern(n_rows, n_rapid, n_rapid_right, rules),
            **dict(zip(["slow_max", "fast_min", *SHAPES], [*cuts.T, *self._shapes.T], strict=True)),
            **dict.fromkeys(["trailing_rate", "trailing_cut"], np.zeros(len(speed))),
        }
        return child | conditions(child, rules)
