"""Finds withdrawn children in the store, and replaces each version that holds one."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from rt_platform.base.store.hashing import hash_file
from rt_platform.base.store.memo import Memo
from rt_platform.base.store.pins import Pin
from rt_platform.base.store.pointer import POINTER, Pointer
from rt_platform.base.store.receipt import Receipt
from rt_platform.base.store.records import Record
from rt_platform.base.store.register import REGISTER, Register
from rt_platform.base.store.store import Store
from rt_platform.base.store.trail import Event
from rt_platform.base.store.version import Version
from rt_platform.engine.export_records import remove_withdrawn
from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.consent import Withdrawals
from rt_platform.engine.graph.periods import ROOT_ASSET
from rt_platform.engine.graph.redaction import redacted
from rt_platform.engine.graph.register import write_register
from rt_platform.engine.graph.stored_names import Renaming
from rt_platform.errors import DamagedError
from rt_platform.workspace import Workspace

RECORDS: dict[str, type[Record]] = {
    f"versions/*/*/{POINTER}": Pointer,
    "pins/*/*.json": Pin,
    "erased/*/*/*.json": Receipt,
    "trail/*.json": Event,
    REGISTER: Register,
}

log = logging.getLogger(__name__)


@dataclass
class Search:
    """What an erasure has to do. Making one changes nothing."""

    withdrawals: Withdrawals
    holding: list[Version] = field(default_factory=list)
    # Files of damaged versions that cannot be shown to be free of the children.
    suspect: dict[Path, list[Path]] = field(default_factory=dict)
    children: dict[Path, pd.Series] = field(default_factory=dict)  # in each intact version

    @property
    def met(self) -> pd.Series:
        return pd.concat([pd.Series(dtype="str"), *self.children.values()]).drop_duplicates()


def search(store: Store, folders: list[Path], withdrawals: Withdrawals) -> Search:
    found, terms, renaming = Search(withdrawals), [], Renaming(store, withdrawals)
    for folder in folders:
        version = _if_intact(folder)
        if version is None:
            if files := list(_suspect_files(folder, withdrawals)):
                found.suspect[folder] = files
            continue
        found.children[folder] = ids = _children(version)
        if withdrawals.among(ids).any():
            found.holding.append(version)
            terms += [ids] * (version.receipt.basis.asset == ROOT_ASSET)
        elif renaming.is_in_version(version):
            found.holding.append(version)
    for ids in terms:
        found.withdrawals = found.withdrawals.having_met(ids, in_one_term=True)
    found.withdrawals = found.withdrawals.having_met(found.met)
    return found


def erase_withdrawn(
    workspace: Workspace, catalogue: Catalogue, *, search_exports: bool = False
) -> Withdrawals:
    """Comes first in every run and step. After a crash or a restore, the next call does the work.

    A list that is unreadable or in doubt is refused only when all else has been applied.
    Unless asked to, it searches restricted/ only when the store holds a withdrawn child.
    """
    store = workspace.store
    with store.lock():
        withdrawals = Withdrawals.read(workspace)
        if withdrawals.digest is None and not withdrawals.register.unmatched:
            withdrawals.require_readable()
            return withdrawals
        memo = Memo(store.root, "searched_with_names", withdrawals.digest)
        unseen = [folder for folder in store.version_folders() if not memo.has(folder)]
        found = search(store, unseen, withdrawals)
        write_register(workspace, found.withdrawals.register)
        if unseen:
            store.sweep()
        if found.holding or found.suspect or search_exports:
            remove_withdrawn(workspace, found.withdrawals)
        if found.holding or found.suspect:
            _erase(workspace, catalogue, found)
        if found.holding or search_exports:
            for path, record in renamed_records(store, withdrawals):
                record.write(path)
        found.withdrawals.require_readable()
        found.withdrawals.refuse_near_misses(found.met)
        memo.add(folder for folder in found.children if folder.exists())
    return found.withdrawals


def renamed_records(store: Store, withdrawals: Withdrawals) -> Iterator[tuple[Path, Record]]:
    """Each record outside the versions that names a file for a withdrawn child, as it should be."""
    renaming = Renaming(store, withdrawals)
    for pattern, kind in RECORDS.items() if withdrawals.hashes else ():
        for path in filter(renaming.is_in_file, store.root.glob(pattern)):
            with suppress(DamagedError):
                if (renamed := renaming.record(record := kind.read(path))) is not record:
                    yield path, renamed


def _if_intact(folder: Path) -> Version | None:
    with suppress(DamagedError):
        version = Version.open(folder)
        tables = {path.name for path in folder.glob("*.parquet")}
        if not version.faults() and tables <= version.receipt.files.keys():
            return version
    return None


def _children(version: Version) -> pd.Series:
    columns = [version.read(name, ["student_id"])[0] for name in version.tables_with("student_id")]
    return _distinct(columns)


def _distinct(columns: list[pa.ChunkedArray]) -> pd.Series:
    ids = [column.unique().cast(pa.string()) for column in columns]
    return pa.chunked_array(ids, pa.string()).unique().drop_null().to_pandas().astype("str")


def _suspect_files(folder: Path, withdrawals: Withdrawals) -> Iterator[Path]:
    hashes = {}
    with suppress(DamagedError):
        hashes = Version.open(folder).receipt.files
    for path in folder.glob("*.parquet"):
        actual = hash_file(path)  # a file that merely cannot be opened now stops us here, whole
        try:
            if "student_id" in pq.read_schema(path).names and (
                hashes.get(path.name, actual) != actual
                or withdrawals.among(_distinct([pq.read_table(path)["student_id"]])).any()
            ):
                yield path
        except (pa.ArrowException, OSError, UnicodeError):
            yield path


def _erase(workspace: Workspace, catalogue: Catalogue, found: Search) -> None:
    store, order = workspace.store, list(catalogue.recipes)
    # Downstream goes first: a ledger learns from its input where the child's rows were.
    place = {asset: number for number, asset in enumerate(order)}
    for version in sorted(found.holding, key=lambda v: -place.get(v.receipt.basis.asset, 0)):
        store.erase(version, redacted(store, version, found.withdrawals))
    for folder, files in found.suspect.items():
        _remove_damaged(store, folder, files)
    if found.holding:
        store.record("erased", f"Took withdrawn children out of {len(found.holding)} versions.")
        log.warning(
            "Withdrawn children were taken out of %d stored versions. The files in the inbox, "
            "and any backups and exports outside restricted/, are yours to clean.",
            len(found.holding),
        )


def _remove_damaged(store: Store, folder: Path, files: list[Path]) -> None:
    """A closed or frozen version cannot be built again, so it loses no more than it must."""
    if store.may_be_pinned(*folder.parts[-3:-1]):
        for path in files:
            path.unlink()
    else:
        store.remove(folder)
    name = folder.relative_to(store.root)
    store.record("erased", f"Removed tables of the damaged {name}: they may hold withdrawn ids.")
    log.warning("Removed tables of the damaged %s, as they may hold withdrawn children.", name)
