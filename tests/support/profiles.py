"""Children written out by hand, and the profile and evidence recipes run on frames in memory."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.selection import restricted
from rt_platform.base.schema.frames import typed
from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.engine.graph.loader import no_rows
from rt_platform.engine.graph.recipe import Absence, Recipe
from rt_platform.expectations.validation import validate

TERM, FAMILY = "2025-T3", "missing_number"
SLOW, FAST = -2.0, 2.0


@dataclass
class Child:
    """`answers` has a letter a row: r right, w wrong, and in capitals if rapid_j2b flags it."""

    name: str
    answers: str
    speed: float = 0.0
    not_reached: int | None = 20
    term: str = TERM


def classmates(term=TERM, shift=0.0):
    """Forty accurate children, whose speeds put the cuts near ±0.6 about `shift`."""
    speeds = np.linspace(-1, 1, 40) + shift
    return [Child(f"mate{n}", "rrrrr", speed, term=term) for n, speed in enumerate(speeds)]


def frames(children):
    """The inputs of `audit_cohorts`, by table name."""
    people = pd.DataFrame(children).rename(columns={"name": "student_id"})
    people = people.assign(family=FAMILY, probe="MNC0-20")
    rows = people.assign(answer=people["answers"].map(list)).explode("answer", ignore_index=True)
    rapid = rows["answer"].isin(["R", "W"])
    return {
        "rapid_flags": rows.assign(
            score=rows["answer"].isin(["r", "R"]).astype(float),
            rapid_j2b=rapid,
            rapid_j2a=rapid,
            rapid_j2b_lower=False,
            rapid_j2b_upper=rapid,
        ),
        "fit_t1c.persons": people.assign(trait=FAMILY, mean=people["speed"], fit_status="pass"),
        "item_reach": people.assign(
            items=30, n_scorable=people["answers"].str.len(), n_not_reached=people["not_reached"]
        ),
        "item_p05_thresholds.families": pd.DataFrame({"family": [FAMILY], "tie_sensitive": False}),
    }


@dataclass
class Held:
    """A build's inputs, narrowed and typed as the loader would. A table not held is skipped."""

    recipe: Recipe
    tables: dict
    whole_policy: Policy = field(default_factory=Policy)
    frozen: "Frozen | None" = None
    partition = Partition(Scope.COHORT, "2025.year1", "2025")

    @property
    def policy(self):
        return restricted(self.whole_policy, self.recipe.policy)

    def table(self, name):
        (columns,) = (read.columns for read in self.recipe.reads if read.table == name)
        declared = CATALOGUE.tables[name]
        if name not in self.tables:
            return typed(declared, no_rows(CATALOGUE, declared, columns).to_pandas())
        frame = self.tables[name]
        added = frame.columns.intersection(CATALOGUE.partition_columns(declared))
        names = list(dict.fromkeys([*added, *(columns or frame.columns)]))
        return typed(declared, frame[names].reset_index(drop=True))

    def absences(self, name):
        return [] if name in self.tables else [Absence("2025", "skipped", "Not given.")]


@dataclass
class Frozen:
    tables: dict

    def table(self, name):
        return self.tables[name]


def build(asset, tables, policy=None, frozen=None):
    """The asset's tables as they would be stored, once they have passed its checks."""
    recipe = CATALOGUE.recipes[asset]
    inputs = Held(recipe, tables, policy or Policy(), frozen and Frozen(frozen))
    result = recipe.build(inputs)
    assert [c for c in validate(recipe, result, inputs.policy) if not c.passed] == []
    return {table.name: result.conformed(table) for table in recipe.tables}


def labelled(given, frozen=None):
    """Every table of `audit_cohorts` and `profiles`."""
    cohorts = build("audit_cohorts", given, frozen=frozen)
    return cohorts | build("profiles", given | cohorts)
