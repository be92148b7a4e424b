"""The one way that stored tables are read, by assets and by commands alike."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.policy.decisions import is_in
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.selection import restricted
from rt_platform.base.schema.frames import arrow_schema, from_arrow
from rt_platform.base.schema.partition import Partition
from rt_platform.base.schema.table import Table
from rt_platform.base.store.receipt import Basis, InputVersion, Source
from rt_platform.base.store.version import Only, Version
from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.consent import Withdrawals
from rt_platform.engine.graph.recipe import Absence, Need, Read, Recipe
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State, Status
from rt_platform.errors import DamagedError, NotCurrentError


def load(
    resolver: Resolver,
    table: Table,
    versions: Sequence[tuple[Partition, Version]],
    columns: Sequence[str] = (),
    only: Only | None = None,
) -> pd.DataFrame:
    """One table from several partitions' versions, each file checked against its receipt.

    No withdrawn child is in it, whatever the store still holds. A version from before a column
    or table was declared has that column blank, or no rows.
    """
    added = resolver.catalogue.partition_columns(table)
    pieces = [no_rows(resolver.catalogue, table, columns)]
    for partition, version in versions:
        if table.name not in version.receipt.tables:
            continue
        piece = version.read(table.name, columns, only)
        if table.name in version.tables_with("student_id"):
            piece = _consenting(resolver.withdrawals, piece, version, table, only)
        for place, name in enumerate(added):
            repeated = np.zeros(len(piece), np.int32)
            value = pa.DictionaryArray.from_arrays(repeated, [partition.columns[name]])
            piece = piece.add_column(place, name, value)
        pieces.append(piece)
        resolver.loaded[table.name].add(version.address)
    return from_arrow(table, pa.concat_tables(pieces, promote_options="permissive"))


def no_rows(catalogue: Catalogue, table: Table, columns: Sequence[str] = ()) -> pa.Table:
    names = [name for name in table.column_names if not columns or name in columns]
    return arrow_schema(table, catalogue.partition_columns(table) + names).empty_table()


def _consenting(
    withdrawals: Withdrawals,
    rows: pa.Table,
    version: Version,
    table: Table,
    only: Only | None,
) -> pa.Table:
    withdrawals.require_readable()
    if not withdrawals.hashes:
        return rows
    has_ids = "student_id" in rows.column_names
    ids = (rows if has_ids else version.read(table.name, ["student_id"], only))["student_id"]
    student_ids = ids.to_pandas()
    withdrawals.refuse_near_misses(student_ids)
    gone = withdrawals.among(student_ids)
    return rows.filter(pa.array(~gone)) if gone.any() else rows


def usable_versions(
    resolver: Resolver, states: Iterable[State], *, stale_ok: bool = False
) -> list[tuple[Partition, Version]]:
    """The current versions. Skipped partitions are passed over, and any other is refused."""
    versions, refused = [], []
    for state in states:
        if state.status is Status.CURRENT and state.version:
            versions.append((state.partition, state.version))
        elif state.status is Status.SKIPPED:
            continue
        elif not stale_ok:
            refused.append(state.describe())
        elif last := resolver.store.last_published(state.asset, state.partition.key):
            versions.append((state.partition, last))
    if refused:
        raise NotCurrentError("\n".join(refused))
    return versions


@dataclass(frozen=True)
class StoredVersion:
    """One version's tables as frames."""

    resolver: Resolver
    partition: Partition
    version: Version

    def table(self, name: str) -> pd.DataFrame:
        table = self.resolver.catalogue.tables[name]
        return load(self.resolver, table, [(self.partition, self.version)])

    def file(self, name: str) -> Path:
        return self.version.file(name)


def _name_of(read: Read | InputVersion) -> tuple[str, bool, bool]:
    return read.table, read.previous_term, read.earlier


@dataclass(frozen=True)
class BuildInputs:
    """A build's view of the workspace: the versions and policy keys of its basis, and no more."""

    resolver: Resolver
    recipe: Recipe
    partition: Partition
    basis: Basis
    scratch: Path
    files: tuple[SourceFile, ...] = ()
    archived: tuple[Source, ...] = ()
    held: Mapping[SourceFile, str] = field(default_factory=dict)
    met: list[pd.Series] = field(default_factory=list)  # the ids that the build asked about
    done: dict[object, Any] = field(default_factory=dict)  # shared by the tries at late files

    @property
    def policy(self) -> Policy:
        return restricted(
            self.resolver.grounds.policy(self.recipe, self.partition), self.recipe.policy
        )

    @property
    def lineage(self) -> tuple[InputVersion, ...]:
        return self.basis.inputs

    @property
    def frozen(self) -> StoredVersion | None:
        if (frozen := self.basis.frozen) is None:
            return None
        version = self.resolver.store.surviving(self.recipe.name, frozen.partition, frozen.version)
        if version is None:
            raise NotCurrentError(
                f"The calibration {frozen.name} has lost {self.recipe.name}. Run "
                "`rt-platform verify`, and restore what it names from a backup."
            )
        return StoredVersion(self.resolver, self.partition, version)

    @property
    def last_scored(self) -> StoredVersion | None:
        last = self.resolver.grounds.last_intact(self.recipe.name, self.partition.key)
        if last is None or self.basis.frozen is None or not last.receipt.tables:
            return None
        then, now = last.receipt.basis, self.basis
        same = (then.frozen, then.code_version) == (now.frozen, now.code_version)
        return StoredVersion(self.resolver, self.partition, last) if same else None

    @property
    def last_issued(self) -> StoredVersion | None:
        last = self.resolver.grounds.closed_term(self.partition).last_issued(self.recipe.name)
        return (
            StoredVersion(self.resolver, self.partition, last)
            if last and not last.faults()
            else None
        )

    def earlier_rows(self) -> pd.DataFrame:
        table = self.recipe.tables[0]
        if not (self.archived or (self.held and self.last_issued)):
            return load(self.resolver, table, [])
        if (last := self.last_issued) is None:
            raise DamagedError(
                "its last version is damaged, and its files are archived. Put them back, or "
                "restore what `rt-platform verify` names from a backup."
            )
        rows = last.table(table.name)
        names = [file.name for file in self.archived] + [file.name for file in self.held]
        parts = rows["source_file"].unique()
        kept = [part for part in parts if any(is_in(part, name) for name in names)]
        return rows[rows["source_file"].isin(kept)]

    def once(self, work: Callable[["BuildInputs"], Any]) -> Any:
        if work not in self.done:
            self.done[work] = work(self)
        return self.done[work]

    def twin(self, asset: str) -> StoredVersion | None:
        last = self.resolver.grounds.last_intact(asset, self.partition.key)
        key = self.basis.model_copy(update={"asset": asset}).key
        if last is None or last.key != key or not last.receipt.tables:
            return None
        return StoredVersion(self.resolver, self.partition, last)

    def _covered(self, read: Read) -> list[tuple[InputVersion, State]]:
        inputs = self.resolver.inputs(self.recipe, self.partition)
        states = {state.partition.key: state for candidate, state in inputs if candidate == read}
        return [
            (held, states[held.partition])
            for held in self.basis.inputs
            if _name_of(held) == _name_of(read)
        ]

    def table(
        self, name: str, *, previous_term: bool = False, earlier: bool = False
    ) -> pd.DataFrame:
        catalogue, reads = self.resolver.catalogue, {_name_of(r): r for r in self.recipe.reads}
        read, table = reads[name, previous_term, earlier], catalogue.tables[name]
        covered = [] if read.need is Need.GATE else self._covered(read)
        versions = [(s.partition, s.version) for held, s in covered if held.version and s.version]
        level = catalogue.year_level_read(read, self.partition)
        only = {"year_level": [level]} if level else None
        return load(self.resolver, table, versions, read.columns, only)

    def file(self, asset: str, name: str) -> Path:
        (read,) = (r for r in self.recipe.reads if r.asset == asset and name in r.files)
        ((_, version),) = usable_versions(self.resolver, [s for _, s in self._covered(read)])
        return version.file(name)

    def absences(self, name: str) -> list[Absence]:
        return [
            Absence(held.partition, held.absent, held.reason)
            for held in self.basis.inputs
            if held.table == name and held.absent and not held.earlier
        ]

    def withdrawn(self, student_ids: pd.Series) -> pd.Series:
        self.met.append(pd.Series(student_ids.dropna().unique(), dtype="str"))
        return self.resolver.withdrawals.among(student_ids)
