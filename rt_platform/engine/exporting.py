"""Writes a table for other programs. Users' text never becomes a spreadsheet formula."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from rt_platform.errors import PlatformError
from rt_platform.workspace import Workspace

EXCEL_ROWS = 1_048_575  # beside the header
# What a spreadsheet would evaluate on opening a CSV file. A plain signed number is harmless.
_FORMULA = r"^(?![+-]\d+(\.\d+)?$)(?=\s*[=+\-@]|[\t\r])"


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
    text = frame.select_dtypes("category").columns
    frame.astype(dict.fromkeys(text, "str")).to_parquet(stream, index=False)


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
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.touch(mode=0o600)
        with draft.open("wb") as stream:
            yield stream
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def save(frame: pd.DataFrame, path: Path, workspace: Workspace) -> None:
    with writing(path, workspace) as stream:
        WRITERS[path.suffix.lower()](frame, stream)
