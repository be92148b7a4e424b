"""Small exports, and the contract's recipes run on them without a store."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.selection import restricted
from rt_platform.base.schema.frames import typed
from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.engine.graph.loader import no_rows
from rt_platform.expectations.validation import validate

TERM = "2025-T3"
RECIPE = CATALOGUE.recipes
HEADER = "student_id,year_level,probe,item_id,score,rt"
# Ids that a search of any message would find.
ROWS = [
    f"KID{child}X,foundation,MQ1-10,q{item},{(child + item) % 2},{child + item + 1}"
    for child in (1, 2, 3)
    for item in (1, 2)
]


def export(*extra, header=HEADER, rows=ROWS):
    """A good export, whose extra rows start at row 8."""
    return "\n".join([header, *rows, *extra]) + "\n"


def delivered(folder: Path, files: dict) -> tuple[SourceFile, ...]:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tuple(SourceFile(f"{TERM}/{name}", folder / name) for name in sorted(files))


judged = validate


@dataclass
class Given:
    """The inputs of one build, from frames in memory."""

    policy: Policy = field(default_factory=Policy)
    files: tuple = ()
    tables: dict = field(default_factory=dict)
    previous: dict = field(default_factory=dict)
    gone: tuple = ()
    frozen: object = None
    term: str = TERM
    lineage: tuple = ()

    @property
    def partition(self):
        return Partition(Scope.TERM, self.term, self.term[:4])

    def table(self, name, *, previous_term=False, earlier=False):
        held = self.previous if previous_term or earlier else self.tables
        if name in held or not (earlier or name.startswith("roster")):
            return held[name]
        declared = CATALOGUE.tables[name]
        return typed(declared, no_rows(CATALOGUE, declared).to_pandas())

    def withdrawn(self, ids: pd.Series):
        return ids.isin(self.gone)

    def build(self, *assets):
        """Build these in turn, each on a policy of only its own keys, and keep their tables."""
        for asset in assets:
            self._keep(RECIPE[asset], self._result(RECIPE[asset]))
        return self.tables

    def failures(self, *assets):
        """Build these, and validate the last; return its failed checks by name."""
        self.build(*assets[:-1])
        recipe = RECIPE[assets[-1]]
        checks = validate(recipe, self._result(recipe), restricted(self.policy, recipe.policy))
        return {check.name: check for check in checks if not check.passed}

    def _result(self, recipe):
        return recipe.build(replace(self, policy=restricted(self.policy, recipe.policy)))

    def _keep(self, recipe, result):
        for table in recipe.tables:
            frame = result.conformed(table)
            self.tables[table.name] = frame if "term" in frame else frame.assign(term=self.term)


def given(folder, files, policy=None, **options):
    """`files` is one export's text, or several by name."""
    files = {"a.csv": files} if isinstance(files, str) else files
    return Given(Policy.model_validate(policy or {}), delivered(folder, files), **options)
