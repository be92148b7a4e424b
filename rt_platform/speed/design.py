"""Rows numbered by person, item, term and speed, in an order that rests on their content."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from rt_platform.base.schema.columns import ITEM, PERSON
from rt_platform.models import POOLED, THETA, Model


class NotFittable(ValueError):
    """Rows to which a model cannot be fitted. The text says why."""


@dataclass(frozen=True)
class Design:
    """Arrays have an entry for each row; numbers start at 0."""

    model: Model
    persons: pd.DataFrame  # student_id, term
    items: pd.DataFrame  # probe, item_id, family
    speeds: tuple[str, ...]
    terms: tuple[str, ...]
    term_means: bool
    person: np.ndarray
    term: np.ndarray
    item: np.ndarray
    speed: np.ndarray
    rapid: np.ndarray
    score: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    @property
    def traits(self) -> tuple[str, ...]:
        return (THETA, *self.speeds) if self.model.joint else self.speeds

    @property
    def n_rows(self) -> np.ndarray:
        """The rows behind each person's each trait."""
        counts = np.zeros((len(self.persons), len(self.speeds)), dtype=int)
        np.add.at(counts, (self.person, self.speed), 1)
        return np.column_stack([counts.sum(axis=1), counts]) if self.model.joint else counts

    @property
    def person_term(self) -> np.ndarray:
        return pd.Index(self.terms).get_indexer(pd.Index(self.persons["term"]))

    @cached_property
    def contrasts(self) -> np.ndarray:
        """Helmert's, by trait and term: each trait's means average 0 over the terms that sat it."""
        sat = pd.DataFrame(self.n_rows).groupby(self.person_term).any().to_numpy().T
        columns = []
        for trait, terms in enumerate(map(np.flatnonzero, sat & self.term_means)):
            for n in range(1, len(terms)):
                column = np.zeros(sat.shape)
                column[trait, terms[: n + 1]] = np.append(np.ones(n), -n) / np.sqrt(n * (n + 1))
                columns.append(column.ravel())
        return np.reshape(columns, (-1, sat.size)).T

    @cached_property
    def log_lower(self) -> np.ndarray:
        with np.errstate(divide="ignore"):  # a lower bound of 0 is legal
            return np.log(self.lower)

    @cached_property
    def log_upper(self) -> np.ndarray:
        return np.log(self.upper)

    @cached_property
    def reference(self) -> np.ndarray:
        """Each speed's mean log time, near enough."""
        upper = np.where(np.isfinite(self.upper), self.upper, self.lower + 1)
        totals = np.bincount(self.speed, np.log((self.lower + upper) / 2))
        return (totals / np.bincount(self.speed)).round(2)

    @classmethod
    def of(cls, model: Model, rows: pd.DataFrame, *, term_means: bool = True) -> Self:
        names = rows[[*PERSON, *ITEM, "family"]].astype(str)
        person, persons = _numbered(names, PERSON)
        item, items = _numbered(names, [*ITEM, "family"])
        speed, families = _numbered(names, ["family"])
        term, terms = _numbered(names, ["term"])
        nothing = np.zeros(len(rows), dtype=int)
        columns = {
            "person": person,
            "term": term,
            "item": item,
            "speed": speed if model.by_family else nothing,
            "rapid": rows[model.flag].to_numpy(int) if model.flag else nothing,
            "score": rows["score"].to_numpy(float) if model.joint else nothing,
            "lower": rows["rt_lower"].to_numpy(float),
            "upper": rows["rt_upper"].to_numpy(float),
        }
        exact = columns["lower"] == columns["upper"]
        order = np.lexsort((person, exact, columns["rapid"], term, item))
        speeds = tuple(families["family"]) if model.by_family else (POOLED,)
        ordered = {name: values[order] for name, values in columns.items()}
        design = cls(model, persons, items, speeds, tuple(terms["term"]), term_means, **ordered)
        design._check()
        return design

    def _check(self) -> None:
        if len(self.persons) < 2 or len(self.items) < 2:
            raise NotFittable("a speed model needs at least two children and two items")
        if THETA in self.speeds:
            raise NotFittable(f"a family is named {THETA}, as achievement is; rename it")
        if not np.isin(self.score, (0, 1)).all():
            raise NotFittable("a joint model needs every timed probe to be scored 0 or 1")
        if not ((self.lower >= 0) & (self.lower <= self.upper) & (self.upper > 0)).all():
            raise ValueError("bounds must have 0 <= rt_lower <= rt_upper and rt_upper > 0")


def _numbered(names: pd.DataFrame, key: list[str]) -> tuple[np.ndarray, pd.DataFrame]:
    groups = names.groupby(key)
    return groups.ngroup().to_numpy(), groups.size().index.to_frame(index=False)
