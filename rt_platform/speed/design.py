"""Rows numbered by person, item and speed, in an order that depends on their content alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from rt_platform.base.schema.columns import PERSON
from rt_platform.models import POOLED, THETA, Model

ITEM = ["probe", "item_id"]


class NotFittable(ValueError):
    """Rows to which a model cannot be fitted. The text says why."""


@dataclass(frozen=True)
class Design:
    """Arrays have an entry for each row; numbers start at 0."""

    model: Model
    persons: pd.DataFrame  # student_id, term
    items: pd.DataFrame  # probe, item_id, family
    speeds: tuple[str, ...]
    person: np.ndarray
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

    @classmethod
    def of(cls, model: Model, rows: pd.DataFrame) -> Self:
        names = rows[[*PERSON, *ITEM, "family"]].astype(str)
        person, persons = _numbered(names, PERSON)
        item, items = _numbered(names, [*ITEM, "family"])
        speed, families = _numbered(names, ["family"])
        nothing = np.zeros(len(rows), dtype=int)
        columns = {
            "person": person,
            "item": item,
            "speed": speed if model.by_family else nothing,
            "rapid": rows[model.flag].to_numpy(int) if model.flag else nothing,
            "score": rows["score"].to_numpy(float) if model.joint else nothing,
            "lower": rows["rt_lower"].to_numpy(float),
            "upper": rows["rt_upper"].to_numpy(float),
        }
        exact = columns["lower"] == columns["upper"]
        order = np.lexsort((person, exact, columns["rapid"], item))
        speeds = tuple(families["family"]) if model.by_family else (POOLED,)
        design = cls(model, persons, items, speeds, **{n: v[order] for n, v in columns.items()})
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
