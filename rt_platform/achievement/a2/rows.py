"""A2's rows, and their reduction to sufficient statistics."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rt_platform.achievement.credit import assessed, continuous_probes, credit, scorable
from rt_platform.achievement.distinct import distinct_rows
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import PERSON

ITEM = ["probe", "item_id", "partial"]


def a2_rows(responses: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    """The rows that M0 sums, with `points`: 0 or 1, or 0, 1 or 2 where credit is `partial`."""
    rows = responses.loc[assessed(responses, policy) & scorable(responses)]
    partial = rows["probe"].isin(continuous_probes(policy))
    points = (credit(rows, policy) * np.where(partial, 2, 1)).astype(np.int8)
    kept = rows.filter([*PERSON, "school_id", "probe", "item_id"])
    return kept.assign(partial=partial, points=points)


def numbered(rows: pd.DataFrame, key: list[str]) -> tuple[pd.DataFrame, np.ndarray]:
    """The distinct values of `key` in order, and each row's place among them."""
    groups = rows.groupby(key, observed=True)
    return groups.size().index.to_frame(index=False), groups.ngroup().to_numpy()


@dataclass(frozen=True)
class Scores:
    """Rows as numbers: which person got how many points on which item."""

    person: np.ndarray
    item: np.ndarray
    points: np.ndarray

    def __getitem__(self, which: np.ndarray | slice) -> "Scores":
        return Scores(self.person[which], self.item[which], self.points[which])


@dataclass(frozen=True)
class ProbePatterns:
    """One probe's scores. Under Rasch, only the items scored and their total bear on ability."""

    probe: str
    items: np.ndarray  # the probe's places in the item table
    sets: np.ndarray  # boolean, distinct set × item of the probe
    pattern_set: np.ndarray
    pattern_score: np.ndarray
    persons: np.ndarray
    pattern_of_person: np.ndarray


def probe_patterns(scores: Scores, items: pd.DataFrame) -> Iterator[ProbePatterns]:
    """The patterns of each probe that has a score, in the order of the probes' names."""
    probe_of_item, probes = pd.factorize(items["probe"].astype(str), sort=True)
    for number, probe in enumerate(probes):
        own = scores[probe_of_item[scores.item] == number]
        if not len(own.item):
            continue
        own_items = np.flatnonzero(probe_of_item == number)
        persons, person = np.unique(own.person, return_inverse=True)
        scored = np.zeros((len(persons), len(own_items)), dtype=bool)
        scored[person, np.searchsorted(own_items, own.item)] = True
        first, set_of_person = distinct_rows(scored)
        total = np.bincount(person, own.points).astype(int)
        codes, pattern = np.unique(set_of_person * (total.max() + 1) + total, return_inverse=True)
        pattern_set, pattern_score = np.divmod(codes, total.max() + 1)
        yield ProbePatterns(
            probe, own_items, scored[first], pattern_set, pattern_score, persons, pattern
        )
