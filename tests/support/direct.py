"""A workspace whose engine is driven directly: a few real assets, and no Dagster or sampler."""

import os
from dataclasses import dataclass, field, replace

import pandas as pd

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import STUDENT_ID, TERM
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result
from rt_platform.base.schema.table import Column, Table
from rt_platform.engine.graph import pinning
from rt_platform.engine.graph.building import bring_up_to_date
from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.periods import term_partition
from rt_platform.engine.graph.recipe import Read, Recipe
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.results import read_table
from rt_platform.engine.graph.upkeep import after_run, before_run
from support.terms import export, files_that_mention
from support.workspaces import Site

NORTH = "responses/2025-T3/north.csv"
_VALUE = Column("value", "number", "")


def _centre(inputs):
    """Like a fit: a parameter and a file that rest on every child, and a score for each."""
    scores, frozen = inputs.table("score_m0"), inputs.frozen
    mean = frozen.table("centre")["value"].item() if frozen else scores["raw_score"].mean()
    persons = scores.assign(value=scores["raw_score"] - mean)
    tables = {"centre": pd.DataFrame({"value": [mean]}), "centre.persons": persons}
    return Result(tables, files={"draws.nc": repr(float(mean)).encode()})


CENTRE = Recipe(
    "centre",
    "toy",
    Scope.COHORT,
    "",
    (
        Table("centre", "", (), (_VALUE,)),
        Table("centre.persons", "", ("student_id", "term"), (STUDENT_ID, TERM, _VALUE)),
    ),
    _centre,
    reads=(Read("score_m0", ("student_id", "raw_score")),),
    freezable=True,
)


def catalogue_of(*assets, extra=(), policy=None):
    """These assets and all that they read. What the policy leaves unread is there, but skipped."""
    names, unread = list(assets), set()
    policy, term = policy or Policy(), term_partition("2099-T1")
    for name in names:
        for read in CATALOGUE.recipes[name].reads:
            if read.when and not read.when(policy, term):
                unread.add(read.asset)
            elif read.asset not in names:
                names.append(read.asset)
    never = (Read("responses", when=lambda *_: False),)
    skipped = [replace(CATALOGUE.recipes[name], reads=never) for name in sorted(unread - {*names})]
    return Catalogue(*(CATALOGUE.recipes[name] for name in names), *skipped, *extra)


SMALL = catalogue_of("late_bands", "late_files", "clean_rt_rows", "teacher_ratings", extra=[CENTRE])


def _unjudged(*_):
    return []


@dataclass
class Direct(Site):
    catalogue: Catalogue = field(default_factory=lambda: SMALL)

    @classmethod
    def of_one_term(cls, root, rows=None):
        site = cls.empty(root)
        site.deliver(NORTH, export() if rows is None else rows)
        site.settle()
        return site

    @property
    def resolver(self):
        return Resolver(self.workspace, self.catalogue)

    def settle(self, validate=_unjudged):
        """What `run` does. Gives the descriptions of what is left blocked."""
        before_run(self.workspace, self.catalogue)
        resolver = self.resolver
        built = True
        while built:  # an asset that reads earlier terms may wait for one that is listed after it
            built = False
            for name, recipe in self.catalogue.recipes.items():
                for partition in resolver.periods.partitions(recipe.scope):
                    state = resolver.state(name, partition)
                    if state.pending and not state.waits_for:
                        state = bring_up_to_date(
                            self.workspace, self.catalogue, recipe, partition, validate, ""
                        )
                        built, resolver = built or not state.pending, self.resolver
        after_run(resolver)
        states = resolver.states(self.catalogue.recipes)
        assert not [state.describe() for state in states if state.pending]
        return [s.describe() for s in states if s.status == "blocked" and not s.inherited]

    def states(self, *assets):
        return self.resolver.states(assets)

    def table(self, name, within=None, **options):
        return read_table(self.resolver, name, within, **options)

    def children(self, name="live_bands", within=None, **options):
        return set(self.table(name, within, **options)["student_id"].dropna())

    def withdraw(self, *ids, name="list.csv"):
        return self.deliver(f"withdrawn/{name}", "\n".join(["student_id", *ids, ""]))

    def close(self, period):
        return pinning.close(self.workspace, self.catalogue, period)

    def reopen(self, period):
        pinning.reopen(self.workspace, self.catalogue, period)

    def freeze(self, cohort="2025", name="spring"):
        pinning.freeze(self.workspace, self.catalogue, cohort, name)
        self.change_policy("calibration.frozen", {cohort: name})

    def holds(self, student_id):
        return files_that_mention(self.root / "store", student_id)

    def actions(self):
        return [event.action for event in self.workspace.store.trail()]


def damage(path):
    os.truncate(path, path.stat().st_size - 9)


def without(rows, *ids):
    kept = rows[~rows["student_id"].isin(ids)].reset_index(drop=True)
    return kept.astype(dict.fromkeys(kept.select_dtypes("category"), "str"))
