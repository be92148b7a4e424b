"""Re-hashes the whole store."""

from collections.abc import Iterator
from pathlib import Path

from rt_platform.base.store.hashing import hash_file
from rt_platform.base.store.pins import Pin
from rt_platform.base.store.pointer import Pointer
from rt_platform.base.store.records import Record
from rt_platform.base.store.store import Store
from rt_platform.base.store.version import RECEIPT, Version
from rt_platform.engine.audit.lineage import parents
from rt_platform.engine.export_records import files_holding
from rt_platform.engine.graph.consent import Withdrawals
from rt_platform.engine.graph.erasure import RECORDS, renamed_records, search
from rt_platform.errors import DamagedError
from rt_platform.workspace import Workspace


def verify(store: Store) -> list[str]:
    """Every way in which the store differs from its receipts and seals."""
    faults: list[str] = []
    with store.lock():
        for folder in store.version_folders():
            faults += _or_damage(_version_faults(store, folder))
        for pattern, kind in RECORDS.items():
            for path in sorted(store.root.glob(pattern)):
                faults += _or_damage(_record_faults(store, path, kind))
    return faults


def holding_withdrawn(workspace: Workspace) -> list[Path]:
    """The versions, records and files under restricted/ that still hold a withdrawn child."""
    with workspace.store.lock():
        withdrawals = Withdrawals.read(workspace)
        withdrawals.require_readable()
        folders = workspace.store.version_folders() if withdrawals.hashes else []
        versions = [each.folder for each in search(workspace.store, folders, withdrawals).holding]
        records = [path for path, _ in renamed_records(workspace.store, withdrawals)]
        return versions + records + files_holding(workspace, withdrawals)


def _or_damage(faults: Iterator[str]) -> list[str]:
    try:
        return list(faults)
    except DamagedError as damage:
        return [str(damage)]


def _version_faults(store: Store, folder: Path) -> Iterator[str]:
    version = Version.open(folder)
    yield from version.faults(hash_file)
    for path in sorted(folder.iterdir()):
        if path.name not in (RECEIPT, *version.receipt.files) and not path.name.startswith("."):
            yield f"{path} is not in its receipt."
    for asset, partition, key in parents(version.receipt):
        parent = store.folder(asset, partition) / key
        if not parent.is_dir() and not store.erased_path(asset, partition, key).exists():
            yield f"{parent} is missing, and {folder} rests on it."


def _record_faults(store: Store, path: Path, kind: type[Record]) -> Iterator[str]:
    record = kind.read(path)
    named = []
    if isinstance(record, Pointer):
        named = [path.parent / key for key in (record.published, record.previous) if key]
    if isinstance(record, Pin):
        named = [store.root / "versions" / at / key for at, key in record.versions.items() if key]
    for folder in named:
        if not folder.is_dir() and not store.surviving(*folder.parts[-3:]):
            yield f"{folder} is missing, and {path} names it."
