"""A recipe declares an asset: what it reads, what it makes, and the function between them.

The declarations are the asset's cache key. A build sees only the columns and policy keys that
its recipe names, so it cannot depend on something that would not make it stale.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from inspect import getdoc
from pathlib import Path
from typing import Any, Protocol, TypeVar

import pandas as pd

from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.base.schema.result import Result, Stored
from rt_platform.base.schema.table import Table
from rt_platform.base.store.receipt import InputVersion
from rt_platform.sampling.program import Program

Made = TypeVar("Made")

Keep = Callable[[Any], Mapping[str, str | int]]
_JOBS = {
    Scope.TERM: "terms",
    Scope.YEAR: "outcomes",
    Scope.COHORT: "cohorts",
    Scope.REPORT: "reports",
}


class Need(StrEnum):
    """What becomes of an asset when this input is skipped or blocked."""

    REQUIRED = "required"  # it is skipped or blocked too
    OPTIONAL = "optional"  # it does without a skipped input, and is blocked by a blocked one
    TOLERANT = "tolerant"  # it does without either, and must say so in its result
    LAST_GOOD = "last_good"  # tolerant, but of a blocked input it reads the last good version
    TO_FIT = "to_fit"  # required, but not read at all when a frozen calibration has the asset
    GATE = "gate"  # it is blocked by a blocked one, and is given none of its rows

    @property
    def is_tolerant(self) -> bool:
        return self in (Need.TOLERANT, Need.LAST_GOOD)


@dataclass(frozen=True)
class Read:
    """One input table, from every partition that overlaps the reader's.

    A cohort asset gets only its own year level's rows, from each of the cohort's terms. A
    required input with no rows there skips the reader.
    """

    table: str
    columns: tuple[str, ...] = ()  # all of them, if empty
    need: Need = Need.REQUIRED
    files: tuple[str, ...] = ()  # files of the same asset, such as draws.nc
    previous_term: bool = False  # for a term asset: read the term delivered before this one
    # Read every earlier term instead or, if either asset is not a term's, every earlier year.
    # It gives all year levels, and may name the reader itself or an asset below it.
    earlier: bool = False
    # With `earlier`: only the cohort that the reader's frozen calibration came from.
    calibrated: bool = False
    # Unless this holds of the policy and the reader's partition, the input is neither read nor
    # waited for. An asset that is left with nothing to read is skipped.
    when: Callable[[Policy, Partition], bool] | None = None

    @property
    def looks_back(self) -> bool:
        return self.previous_term or self.earlier

    @property
    def asset(self) -> str:
        return self.table.partition(".")[0]


@dataclass(frozen=True)
class Absence:
    """Why one partition of an input is not there."""

    partition: str
    status: str  # blocked or skipped
    reason: str


class Inputs(Protocol):
    """All that a build may see."""

    @property
    def partition(self) -> Partition: ...

    @property
    def policy(self) -> Policy:
        """The policy with only the declared keys; any other raises AttributeError."""

    @property
    def files(self) -> tuple[SourceFile, ...]:
        """The partition's files in the recipe's inbox folder, in name order: private copies."""

    @property
    def frozen(self) -> Stored | None:
        """For a freezable recipe, its own version in the calibration that the policy names."""

    @property
    def last_scored(self) -> Stored | None:
        """Its own last published version, if the same code made it from the same calibration."""

    @property
    def last_issued(self) -> Stored | None:
        """For a late recipe, its own version that has stood since the term was closed."""

    @property
    def held(self) -> Mapping[SourceFile, str]:
        """For a late recipe: the fault of each file that failed a gate, and is not in `files`."""

    def earlier_rows(self) -> pd.DataFrame:
        """For a late recipe with an inbox folder: its rows from files now archived or held."""

    def once(self, work: Callable[["Inputs"], Made]) -> Made:
        """`work(inputs)`, kept for every try at late files. It must not rest on those files."""

    def twin(self, asset: str) -> Stored | None:
        """Another asset's published version, if that was made from exactly this build's basis."""

    @property
    def lineage(self) -> tuple[InputVersion, ...]:
        """Each partition of each input: the version that was read, or why it is absent."""

    @property
    def scratch(self) -> Path:
        """A private folder inside the store, removed after the build."""

    def table(
        self, name: str, *, previous_term: bool = False, earlier: bool = False
    ) -> pd.DataFrame:
        """The declared columns of an input, with its partition's columns added.

        Partitions that are absent add no rows, so a wholly absent input is an empty frame.
        A tolerant read of a `kept_when_rejected` table includes rejected attempts.
        """

    def file(self, asset: str, name: str) -> Path:
        """A declared file of an input in the same partition."""

    def absences(self, name: str) -> list[Absence]:
        """The partitions of an optional or tolerant input that are blocked or skipped."""

    def withdrawn(self, student_ids: pd.Series) -> pd.Series:
        """For a recipe with an inbox folder: True where consent has been withdrawn."""


@dataclass(frozen=True)
class Recipe:
    """One asset. A build that raises InputError or PolicyError fails its `usable_input` check."""

    name: str
    group: str
    scope: Scope
    description: str
    tables: tuple[Table, ...]  # the first is named as the asset is
    build: Callable[[Inputs], Result]
    reads: tuple[Read, ...] = ()
    policy: tuple[str, ...] = ()  # dotted keys: "sampler", "responses.rounding", "probes.*.items"
    inbox: str | None = None  # responses, pat, ratings or roster; skipped while it has no files
    code_version: int = 1  # raise it when the same inputs would give another result
    program: Program | None = None  # the Stan program that it runs, in the sampler pool
    interprets_time: bool = False
    freezable: bool = False
    on_request: bool = False  # left out of a default run
    late: bool = False  # built only in a closed term, from files that came after it closed
    extends: str | None = None  # the closed table that users also find this asset's rows in
    fills: str | None = None  # the table whose blank columns users find filled from this asset
    closable: bool = True  # if not, it follows its inputs in a closed period too
    # Given a Resolver, brings its files outside the store up to date, and gives notes for the UI.
    keep: Keep | None = None

    @property
    def job(self) -> str:
        """The assets of one job can be built in one run."""
        return f"{self.name}_job" if self.on_request else _JOBS[self.scope]

    @property
    def is_held_by_closing(self) -> bool:
        return self.closable and not self.late


def recipe(
    scope: Scope,
    *tables: Table,
    reads: tuple[Read, ...] = (),
    policy: tuple[str, ...] = (),
    inbox: str | None = None,
    code_version: int = 1,
    program: Program | None = None,
    interprets_time: bool = False,
    freezable: bool = False,
    on_request: bool = False,
    late: bool = False,
    extends: str | None = None,
    fills: str | None = None,
    closable: bool = True,
    keep: Keep | None = None,
) -> Callable[[Callable[[Inputs], Result]], Recipe]:
    """Declare an asset on its build. `Recipe` says what each argument means.

    The function gives its name and description, and its file or folder in assets/ its group.
    """

    def declare(build: Callable[[Inputs], Result]) -> Recipe:
        return Recipe(
            name=build.__name__,
            group=build.__module__.split(".")[2],
            scope=scope,
            description=" ".join(str(getdoc(build)).split()),
            tables=tables,
            build=build,
            reads=reads,
            policy=policy,
            inbox=inbox,
            code_version=code_version,
            program=program,
            interprets_time=interprets_time,
            freezable=freezable,
            on_request=on_request,
            late=late,
            extends=extends,
            fills=fills,
            closable=closable,
            keep=keep,
        )

    return declare
