"""A2's rows, and their reduction to sufficient statistics."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from rt_platform.achievement.credit import assessed, continuous_probes, credit, scorable
from rt_platform.achievement.distinct import distinct_rows, numbered
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import PERSON
from rt_platform.sampling.cohort import calibration_rows

ITEM = ["probe", "item_id", "partial"]


def a2_rows(responses: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    """The rows that M0 sums, with `points`: 0 or 1, or 0, 1 or 2 where credit is `partial`."""
    rows = responses.loc[assessed(responses, policy) & scorable(responses)]
    partial = rows["probe"].isin(continuous_probes(policy))
    points = (credit(rows, policy) * np.where(partial, 2, 1)).astype(np.int8)
    kept = rows.filter([*PERSON, "school_id", "probe", "item_id", "position"])
    return kept.assign(partial=partial, points=points)


def can_be_fitted(rows: pd.DataFrame) -> bool:
    return rows["student_id"].nunique() >= 2 and len(rows[ITEM].drop_duplicates()) >= 2


def calibration_sample(rows: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    """All the rows, or a large cohort's sample. It misses no probe of any term."""
    _, pair = numbered(rows, ["probe", "term"])
    return calibration_rows(rows.assign(family=pair), policy.calibration.max_persons)


@dataclass(frozen=True)
class Scores:
    """Rows as numbers: which person got how many points on which item."""

    person: np.ndarray
    item: np.ndarray
    points: np.ndarray

    def __getitem__(self, which: np.ndarray | slice) -> "Scores":
        return Scores(self.person[which], self.item[which], self.points[which])


@dataclass(frozen=True)
class A2Design:
    """A cohort's rows as numbers. An offering is an item under one term's mean."""

    items: pd.DataFrame  # probe, item_id, partial
    terms: list[str]  # those with a mean of their own: all of them, or none
    term_basis: np.ndarray  # orthonormal contrasts between the means
    scores: Scores  # whose `item` is the offering
    item_of: np.ndarray  # of each offering, as are the next two
    term_of: np.ndarray
    probe_of: np.ndarray
    has_testlets: bool

    @classmethod
    def of(cls, rows: pd.DataFrame, *, term_means: bool) -> Self:
        from scipy.linalg import helmert

        _, person = numbered(rows, PERSON)
        items, item = numbered(rows, ITEM)
        terms, term = numbered(rows, ["term"])
        n_means = len(terms) if term_means else 1
        codes, offering = np.unique(item * n_means + term % n_means, return_inverse=True)
        item_of, term_of = np.divmod(codes, n_means)
        probe_of = pd.factorize(items["probe"].astype(str), sort=True)[0][item_of]
        # In a fixed order, so that the sums, and with them the seed, do not depend on the rows'.
        scores = Scores(person, offering, rows["points"].to_numpy())[np.lexsort((item, person))]
        return cls(
            items=items,
            terms=list(terms["term"].astype(str)) if n_means > 1 else [],
            term_basis=helmert(n_means).T,
            scores=scores,
            item_of=item_of,
            term_of=term_of,
            probe_of=probe_of,
            # Unless someone sat two probes, a testlet effect cannot be told from θ.
            has_testlets=_sat_two_probes(scores, probe_of),
        )

    def sloped_probes(self, policy: Policy) -> np.ndarray:
        """The partial-credit probes, if someone sat two right-or-wrong ones to set θ's unit."""
        partial = self.items["partial"].to_numpy()[self.item_of]
        binary = self.scores[np.flatnonzero(~partial[self.scores.item])]
        has_unit = policy.a2.discrimination_sd > 0 and _sat_two_probes(binary, self.probe_of)
        return np.unique(self.probe_of[partial & has_unit])


def _sat_two_probes(scores: Scores, probe_of: np.ndarray) -> bool:
    return bool(((np.diff(scores.person) == 0) & (np.diff(probe_of[scores.item]) != 0)).any())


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
