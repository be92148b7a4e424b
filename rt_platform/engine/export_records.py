"""What exports leave on disk: their drafts, their ledgers, and the children whom they hold."""

import gzip
import io
import logging
import lzma
import os
import re
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, cast
from zipfile import BadZipFile, ZipFile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from rt_platform.base.inputs.inbox import WITHDRAWN
from rt_platform.base.inputs.unpacking import Part
from rt_platform.base.inputs.wanted import Wanted
from rt_platform.base.naming.hiding import ids_in
from rt_platform.base.policy.layouts import Layout
from rt_platform.base.store.hashing import digest, hash_file
from rt_platform.base.store.memo import Memo
from rt_platform.base.store.records import write_durably
from rt_platform.engine.graph.consent import Withdrawals
from rt_platform.engine.graph.stored_names import Renaming
from rt_platform.errors import DamagedError
from rt_platform.workspace import Workspace

LEDGER = ".rt-platform-exports.json"
DRAFTS = ".rt-platform-drafts-"
STUDENT_HEADER = "Student"  # student_id, as a school's workbook heads it
_LONE_DRAFT = re.compile(r"\..+\.(csv|parquet|xlsx)\.\d+", re.IGNORECASE)  # from release 0.2

# For each export to a folder, its files, each with a digest of its content if that is known.
Ledger = dict[str, dict[str, str]]

log = logging.getLogger(__name__)


def read_ledger(folder: Path) -> Ledger:
    try:
        stored = TypeAdapter(dict[str, dict[str, str] | list[str]]).validate_json(
            (folder / LEDGER).read_bytes()
        )
    except FileNotFoundError:
        return {}
    except ValidationError:
        raise DamagedError(
            f"{folder / LEDGER} is damaged. Delete it, and export or run again."
        ) from None
    return {
        export: files if isinstance(files, dict) else dict.fromkeys(files, "")
        for export, files in stored.items()
    }


def lock_name(folder: Path) -> str:
    """Whoever holds this lock of the store is the only one to export to the folder."""
    return f"export@{digest(str(folder.resolve()))}"


@contextmanager
def drafting(folder: Path, workspace: Workspace) -> Iterator[Path]:
    """A private folder inside this one, on record before anything is written in it."""
    store, name = workspace.store, lock_name(folder)
    record = store.root / "drafts" / name
    with ExitStack() as stack:
        if store_is_writable(workspace):
            stack.enter_context(store.lock(name))
            _discard_drafts(record)
            stack.callback(record.unlink, missing_ok=True)
        drafts = Path(tempfile.mkdtemp(prefix=DRAFTS, dir=folder.resolve()))
        stack.callback(shutil.rmtree, drafts, ignore_errors=True)
        if store_is_writable(workspace):
            write_durably(record, os.fsencode(drafts))
        yield drafts


def store_is_writable(workspace: Workspace) -> bool:
    """An auditor's copy is not."""
    return os.access(workspace.store.root, os.W_OK)


def _discard_drafts(record: Path) -> None:
    with suppress(FileNotFoundError):
        if (drafts := Path(os.fsdecode(record.read_bytes()))).name.startswith(DRAFTS):
            shutil.rmtree(drafts, ignore_errors=True)
        record.unlink()


def sweep_drafts(workspace: Workspace) -> None:
    """Remove what killed exports left, wherever they were writing."""

    def unheld(name: str) -> FileLock:
        return FileLock(workspace.store.lock(name).lock_file, blocking=False)

    for record in workspace.store.root.glob("drafts/export@*"):
        with suppress(Timeout), unheld(record.name):
            _discard_drafts(record)
    for path in list(workspace.restricted.rglob(".*")):  # a restored store has no record of these
        if path.name.startswith(DRAFTS):
            with suppress(Timeout), unheld(lock_name(path.parent)):
                shutil.rmtree(path, ignore_errors=True)
        elif _LONE_DRAFT.fullmatch(path.name):
            path.unlink(missing_ok=True)


def _unpacked(name: str, content: bytes) -> Iterator[tuple[str, bytes]]:
    """A file, or each file within an archive, however deep."""
    stream = io.BytesIO(content)
    if content.startswith(b"\x1f\x8b"):
        yield from _unpacked(name.removesuffix(".gz"), gzip.decompress(content))
    elif name.lower().endswith(".zip"):
        with ZipFile(stream) as archive:
            for member in archive.infolist():
                yield from _unpacked(member.filename, archive.read(member))
    elif name.lower().endswith((".tar", ".tgz", ".tar.xz", ".tar.bz2")):
        with tarfile.open(fileobj=stream) as tar:
            for entry in filter(tarfile.TarInfo.isfile, tar):
                yield from _unpacked(entry.name, cast(IO[bytes], tar.extractfile(entry)).read())
    else:
        yield name, content


def _holds(path: Path, renaming: Renaming) -> bool:
    """An archive that is damaged or has a password cannot be shown to be free of anyone."""
    try:
        return renaming.withdrawals.among(children_in(path)).any() or any(
            renaming.is_in(name, io.BytesIO(content))
            for name, content in _unpacked(path.name, path.read_bytes())
        )
    except (FileNotFoundError, PermissionError):
        return False
    except (
        BadZipFile,
        tarfile.TarError,
        zlib.error,
        lzma.LZMAError,
        EOFError,
        OSError,
        RuntimeError,
    ):
        return True


def children_in(path: Path) -> pd.Series:
    found = [_children(*each) for each in _unpacked(path.name, path.read_bytes())]
    return pd.concat([pd.Series(dtype="str"), *found])


def _children(name: str, content: bytes) -> pd.Series:
    """The ids in a Parquet file, workbook or CSV file, whatever its name. Any other has none."""
    ids, stream = pd.Series(dtype="str"), io.BytesIO(content)
    with suppress(ValueError, KeyError, OSError, pa.ArrowException):
        if content.startswith(b"PAR1"):
            column = pq.ParquetFile(stream).read(["student_id"])["student_id"]
            ids = column.unique().to_pandas().astype("str")
        elif content.startswith(b"PK\x03\x04"):
            ids = pd.Series([child for child, _ in children_on_sheets(stream)], dtype="str")
        else:
            options = {"dtype": "str", "na_filter": False, "encoding_errors": "replace"}
            ids = pd.read_csv(stream, usecols=["student_id"], **options)["student_id"]
            ids = ids.drop_duplicates()
            ids = pd.concat([ids, ids.str.removeprefix("'")])  # which keeps "-A1" from a formula
    if ids.empty and name.lower().endswith(".csv"):  # as a spreadsheet may have saved it again
        part = Part(name, name, ".csv", len(content), partial(io.BytesIO, content))
        ids = pd.Series(sorted(ids_in(part, Wanted(Layout(), WITHDRAWN, ()))), dtype="str")
    return ids


def children_on_sheets(workbook: Path | IO[bytes]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each id in a workbook, with its row by header. A file that is no workbook has none."""
    from python_calamine import CalamineError, CalamineWorkbook

    sheets = []
    with suppress(OSError, CalamineError):
        book = CalamineWorkbook.from_object(workbook)
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in book.sheet_names
        ]
    for sheet in sheets:
        header: list[str] = []
        for cells in sheet:
            # A spreadsheet may have saved an id as a number.
            texts = [str(c).removesuffix(".0" * isinstance(c, float)) for c in cells]
            if header:
                row = dict(zip(header, texts, strict=True))
                yield row.get("student_id") or row.get(STUDENT_HEADER, ""), row
            elif "student_id" in texts or STUDENT_HEADER in texts:
                header = texts


def _is_abandoned(workspace: Workspace, path: Path) -> bool:
    """A killed export's draft may be half written, so it cannot be shown to be free of anyone."""
    if path.parent.name.startswith(DRAFTS):
        return not workspace.store.is_locked(lock_name(path.parent.parent))
    return bool(_LONE_DRAFT.fullmatch(path.name))


def _under(folder: Path, entered: set[Path]) -> Iterator[Path]:
    """All that is in a folder, or in one that it links to. Links may lead in a circle."""
    if folder.resolve() not in entered:
        entered.add(folder.resolve())
        for path in sorted(folder.glob("*")):
            yield from _under(path, entered) if path.is_dir() else [path]


def files_holding(
    workspace: Workspace, withdrawals: Withdrawals, memo: Memo | None = None
) -> list[Path]:
    """Every file under restricted/ that holds a withdrawn child, whoever wrote it."""
    paths = sorted(_under(workspace.restricted, set())) if withdrawals.hashes else []
    renaming = Renaming(workspace.store, withdrawals)
    unseen = [path for path in paths if path.is_file() and not (memo and memo.has(path))]
    holding = [path for path in unseen if _is_abandoned(workspace, path) or _holds(path, renaming)]
    if memo:
        memo.add(set(unseen) - set(holding))
    return holding


def exports_among(workspace: Workspace, paths: list[Path]) -> list[Path]:
    """Those that an export wrote: by the trail's hashes, a folder's ledger, or as drafts."""
    events = workspace.store.trail("exported", intact_only=True) if paths else ()
    hashes = {file for event in events for file in event.files}

    def is_ours(path: Path) -> bool:
        with suppress(DamagedError):
            if any(path.name in files for files in read_ledger(path.parent).values()):
                return True
        return path.parent.name.startswith(DRAFTS) or hash_file(path) in hashes

    return list(filter(is_ours, paths))


def remove_withdrawn(workspace: Workspace, withdrawals: Withdrawals) -> None:
    """Delete each export under restricted/ that holds a withdrawn child. Hold the store's lock."""
    memo = Memo(workspace.store.root, "given_out_with_names", withdrawals.digest)
    holding = files_holding(workspace, withdrawals, memo)
    exports = exports_among(workspace, holding)
    for path in exports:
        path.unlink(missing_ok=True)
    if exports:
        log.warning(
            "Removed %d files with a withdrawn child from restricted/. A run writes schools' "
            "workbooks anew; export any others again.",
            len(exports),
        )
    if n_others := len(holding) - len(exports):  # not by name: one may be named for the child
        log.warning(
            "Warning: %d files of your own in restricted/ hold a withdrawn child. "
            "`rt-platform verify` names them.",
            n_others,
        )
