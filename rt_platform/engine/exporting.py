"""Writes a table for other programs. Users' text never becomes a spreadsheet formula."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from rt_platform.base.schema.frames import decoded, with_plain_text
from rt_platform.base.store.hashing import hash_file
from rt_platform.base.store.records import flush
from rt_platform.engine.export_records import drafting, store_is_writable
from rt_platform.engine.graph.consent import Withdrawals
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.errors import ConsentError, PlatformError
from rt_platform.workspace import Workspace

EXCEL_ROWS = 1_048_575  # beside the header
_GROUP_ROWS = 2**18
# What a spreadsheet would evaluate on opening a CSV file. A plain signed number is harmless.
_FORMULA = r"^(?![+-]\d+(\.\d+)?$)(?=\s*[=+\-@]|[\t\r])"

log = logging.getLogger(__name__)


class OvertakenError(ConsentError):
    """Rows that were read before a withdrawal came."""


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
    """Text is written plain, since a dictionary may have the ids of rows that were left out."""
    rows = pa.Table.from_pandas(frame, preserve_index=False)
    for_pandas = pa.Schema.from_pandas(decoded(frame[:0]), preserve_index=False).metadata
    plain = with_plain_text(rows.schema).with_metadata(for_pandas)
    with pq.ParquetWriter(stream, plain) as writer:
        for start in range(0, len(rows), _GROUP_ROWS):  # plain, they take ten times the memory
            writer.write_table(rows.slice(start, _GROUP_ROWS).cast(plain))


def write_workbook(frame: pd.DataFrame, stream: IO[bytes]) -> None:
    """Rows are spooled beside the stream's file, which is a draft, and never in a shared folder."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    if len(frame) > EXCEL_ROWS:
        raise PlatformError(
            f"{len(frame):,} rows do not fit in a sheet. Use .csv or .parquet, or --partition."
        )
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd", "use_zip64": True}
    book = Workbook(stream, options | {"tmpdir": Path(stream.name).parent})
    sheet = book.add_worksheet()
    # Or "=A" would be stored as a formula, and an address as a link.
    sheet.add_write_handler(str, type(sheet).write_string)
    cells = frame.astype(object).replace({np.inf: "inf", -np.inf: "-inf"})
    rows = cells.where(frame.notna(), None).itertuples(index=False)
    for number, row in enumerate(chain([frame.columns], rows)):
        sheet.write_row(number, 0, row)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None


WRITERS: dict[str, Callable[[pd.DataFrame, IO[bytes]], None]] = {
    ".csv": write_csv,
    ".parquet": write_parquet,
    ".xlsx": write_workbook,
}


def prepare_folder(folder: Path, workspace: Workspace) -> None:
    """Nothing is exported to the inbox or the store."""
    for barred in (workspace.inbox.root, workspace.store.root):
        if folder.resolve().is_relative_to(barred.resolve()):
            raise PlatformError(f"{folder} is inside {barred.name}/. Choose another place.")
    if folder.is_file():
        raise PlatformError(f"{folder} is a file. Name a folder.")
    if folder.resolve().is_relative_to(workspace.restricted.resolve()):
        workspace.prepare_restricted()
    folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def draft(path: Path) -> Iterator[IO[bytes]]:
    """A new file that its owner alone can read, and that is on disk when this ends."""
    with open(path, "wb", opener=partial(os.open, mode=0o600)) as stream:
        yield stream
    flush(path)


@contextmanager
def writing(path: Path, workspace: Workspace) -> Iterator[IO[bytes]]:
    """Write a whole file or none. This is for a file with no ids, as it is not recorded."""
    prepare_folder(path.parent, workspace)
    with drafting(path.parent, workspace) as drafts:
        with draft(drafts / path.name) as stream:
            yield stream
        (drafts / path.name).replace(path)


@contextmanager
def giving_out(resolver: Resolver, what: str = "", drafts: Iterable[Path] = ()) -> Iterator[None]:
    """Publish inside this whatever was made from the versions that this resolver has loaded.

    It refuses if a child has withdrawn since, and no erasure can come before it ends. It first
    enters the versions and files in the trail: `prune` keeps those, and an erasure finds these.
    """
    workspace, hashes = resolver.workspace, tuple(map(hash_file, drafts))
    versions = sorted({place for places in resolver.loaded.values() for place in places})
    partitions = ", ".join(sorted({partition for _, partition, _ in versions}))
    detail = f"Exported {what or ', '.join(resolver.loaded) or 'no rows'}: {partitions or 'none'}."
    is_writable = store_is_writable(workspace)
    with resolver.store.lock() if is_writable else nullcontext():
        if Withdrawals.read(workspace).go_beyond(resolver.withdrawals):
            raise OvertakenError(
                "The withdrawals changed during this export, so nothing was given out. "
                "Run `rt-platform run`, and export again."
            )
        if is_writable:
            tables = tuple(resolver.loaded)
            resolver.store.record(
                "exported", detail, tables=tables, versions=versions, files=hashes
            )
        else:
            log.warning("Warning: this export is not in the trail, as the store is read-only.")
        yield


def export_file(resolver: Resolver, frame: pd.DataFrame, path: Path, what: str = "") -> None:
    """Write rows that this resolver loaded, in the format that the file's name gives."""
    prepare_folder(path.parent, resolver.workspace)
    with drafting(path.parent, resolver.workspace) as drafts:
        with draft(drafts / path.name) as stream:
            WRITERS[path.suffix.lower()](frame, stream)
        with giving_out(resolver, what, [drafts / path.name]):
            (drafts / path.name).replace(path)
