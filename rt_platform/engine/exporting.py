"""Writes a table for other programs. Users' text never becomes a spreadsheet formula."""

import logging
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from rt_platform.base.schema.frames import decoded
from rt_platform.base.store.hashing import hash_file
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.errors import PlatformError
from rt_platform.workspace import Workspace

EXCEL_ROWS = 1_048_575  # beside the header
# What a spreadsheet would evaluate on opening a CSV file. A plain signed number is harmless.
_FORMULA = r"^(?![+-]\d+(\.\d+)?$)(?=\s*[=+\-@]|[\t\r])"

log = logging.getLogger(__name__)


def _defused(text: pd.Series) -> pd.Series:
    return text.astype(object).str.replace(_FORMULA, "'", regex=True)


def _spelt(values: pd.Series) -> pd.Series:
    if pd.api.types.is_bool_dtype(values):
        return values.map({True: "true", False: "false"})
    if isinstance(values.dtype, pd.CategoricalDtype | pd.StringDtype):
        codes, distinct = values.factorize()
        spellings = np.array([*_defused(pd.Series(distinct.astype("str"))), None], dtype=object)
        return pd.Series(spellings[codes], values.index)
    return values


def write_csv(frame: pd.DataFrame, stream: IO[bytes]) -> None:
    spelt = pd.DataFrame({name: _spelt(frame[name]) for name in frame})
    spelt.to_csv(stream, index=False, lineterminator="\n")
    stream.flush()


def write_parquet(frame: pd.DataFrame, stream: IO[bytes]) -> None:
    decoded(frame).to_parquet(stream, index=False)


def write_workbook(frame: pd.DataFrame, stream: IO[bytes]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if len(frame) > EXCEL_ROWS:
        raise PlatformError(
            f"{len(frame):,} rows do not fit in a sheet. Use .csv or .parquet, or --partition."
        )
    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        if pd.isna(value):
            return None
        if not isinstance(value, str) and value not in (np.inf, -np.inf):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", str(value)))
        text.data_type = "s"  # or openpyxl would store "=..." as a formula
        return text

    sheet.append([cell(name) for name in frame.columns])
    for row in frame.astype(object).itertuples(index=False):
        sheet.append([cell(value) for value in row])
    book.save(stream)


WRITERS: dict[str, Callable[[pd.DataFrame, IO[bytes]], None]] = {
    ".csv": write_csv,
    ".parquet": write_parquet,
    ".xlsx": write_workbook,
}


@contextmanager
def writing(path: Path, workspace: Workspace) -> Iterator[IO[bytes]]:
    """Write a whole file or none, readable by its owner alone, outside the inbox and the store."""
    for folder in (workspace.inbox.root, workspace.store.root):
        if path.resolve().is_relative_to(folder.resolve()):
            raise PlatformError(f"{path} is inside {folder.name}/. Choose another place.")
    if path.resolve().is_relative_to(workspace.restricted.resolve()):
        workspace.prepare_restricted()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.touch(mode=0o600)
        with draft.open("wb") as stream, _private_temporary_files(workspace):
            yield stream
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _private_temporary_files(workspace: Workspace) -> Iterator[None]:
    """openpyxl spools each sheet to a temporary file, which an export that is killed leaves behind.

    In the store's scratch folder only the owner can read it, and the next run removes it.
    """
    with ExitStack() as stack:
        try:
            folder = stack.enter_context(workspace.store.scratch("export", "spool"))
        except OSError:  # an auditor's read-only copy
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        usual, tempfile.tempdir = tempfile.tempdir, str(folder)
        try:
            yield
        finally:
            tempfile.tempdir = usual


def record_export(resolver: Resolver, paths: Iterable[Path] = (), what: str = "") -> None:
    """Enter in the trail every version that this resolver has loaded, and the files they went to.

    `prune` then keeps those versions, and a withdrawal finds those files in restricted/.
    """
    versions = sorted({place for places in resolver.loaded.values() for place in places})
    partitions = ", ".join(sorted({partition for _, partition, _ in versions}))
    try:
        resolver.store.record(
            "exported",
            f"Exported {what or ', '.join(resolver.loaded) or 'no rows'}: {partitions or 'none'}.",
            tables=tuple(resolver.loaded),
            versions=tuple(versions),
            files=tuple(hash_file(path) for path in paths),
        )
    except OSError as error:
        log.warning("Warning: this export is not in the trail: %s.", error.strerror)


def save(frame: pd.DataFrame, path: Path, workspace: Workspace) -> None:
    with writing(path, workspace) as stream:
        WRITERS[path.suffix.lower()](frame, stream)
