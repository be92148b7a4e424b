"""One reader for every kind of input. Columns that were not asked for are never kept."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from rt_platform.base.inputs import limits
from rt_platform.base.inputs.cells import tidy, tidy_ids
from rt_platform.base.inputs.coded import matches, recode
from rt_platform.base.inputs.delimited import read_delimited
from rt_platform.base.inputs.grid import Batch
from rt_platform.base.inputs.header import Wanted
from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.inputs.parquet import read_parquet
from rt_platform.base.inputs.typed import as_text
from rt_platform.base.inputs.workbook import read_workbook
from rt_platform.base.policy.deliveries import Layout
from rt_platform.errors import InputError

READERS: dict[str, Callable[[SourceFile, Wanted], Iterable[Batch]]] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".xlsx": read_workbook,
    ".parquet": read_parquet,
}

# What no id looks like, with the cause and the remedy.
_NO_ID = {
    r"\d([.,]\d+)?[eE]\+\d+": "the id has become a rounded number, so digits may be lost. "
    "Export it again, with the column formatted as text.",
    r"#[A-Z/0]+[!?]|#+|`+": "the cell holds no id, but a spreadsheet's error, a formula with no "
    "result, or stray marks. Put the id in its place, or remove the row.",
}
# A withdrawal list has no other column to give these away.
_NO_STUDENT_ID = {
    r"[\w.-]+( *[\t\r\n;|,] *[\w.-]*)+": "the cell holds a separator or a line break, so it is "
    "several ids, a name or a formatted number. Give each id its own row, as plain text.",
    r"(?i:(grand |sub-?)?totals?|sum|average):?": "the row is a total, not a student. Remove it.",
}


@dataclass(frozen=True)
class Delivery:
    rows: pd.DataFrame
    # For each wanted column, the files with rows that lack it and have no constant for it.
    lacking: dict[str, list[str]]


def read_delivery(
    files: Sequence[SourceFile],
    layout: Layout,
    kind: str,
    required: Sequence[str],
    optional: Sequence[str] = (),
) -> pd.DataFrame:
    """The named columns as categorical text, with `source_file` and `source_row`.

    Rows are in the order of files and then of rows. Blank cells, and optional columns that a
    file lacks, are null. `kind` is the layout's table in the policy, for the text of errors.
    """
    return read_files(files, Wanted(layout, kind, tuple(required), tuple(optional))).rows


def read_files(files: Sequence[SourceFile], wanted: Wanted) -> Delivery:
    """Read every file before refusing any, so that one run names all that need mending."""
    read: list[tuple[str, Batch]] = []
    refusals = []
    for file in files:
        try:
            read += [(file.name, batch) for batch in read_file(file, wanted)]
        except InputError as refusal:
            refusals.append(str(refusal))
    if refusals:
        more = [f"And {len(refusals) - 10} more files."] if len(refusals) > 10 else []
        raise InputError("\n".join(refusals[:10] + more))
    rows = _stack(read, wanted)
    _refuse_damaged_ids(rows, wanted)
    lacking = {
        name: sorted({file for file, batch in read if name not in batch.columns})
        for name in wanted.names
        if name not in wanted.layout.constants
    }
    return Delivery(rows, lacking)


def read_file(file: SourceFile, wanted: Wanted) -> list[Batch]:
    reader = READERS.get(file.path.suffix.lower())
    if reader is None or file.path.is_dir():
        raise InputError(
            f"{file.name}: only {', '.join(READERS)} files can be read. "
            "Save it as one of those, or move it out of the inbox."
        )
    try:
        _hold_size(file)
        batches = []
        for batch in reader(file, wanted):
            if batch.rows.max(initial=0) > limits.MAX_ROWS + 1:
                raise limits.too_large(file.name, f"{limits.MAX_ROWS:,} rows")
            batches.append(batch)
    except OSError as error:
        raise InputError(
            f"{file.name}: it cannot be opened ({error.strerror}). Check that it is there and "
            "that you may read it."
        ) from None
    return batches


def _hold_size(file: SourceFile) -> None:
    size = file.path.stat().st_size
    if size == 0:
        raise InputError(f"{file.name}: the file is empty. Copy it again, or remove it.")
    if size > limits.MAX_FILE_BYTES:
        raise limits.too_large(file.name, f"{limits.MAX_FILE_BYTES / limits.GIB:g} GiB for a file")


def _stack(read: list[tuple[str, Batch]], wanted: Wanted) -> pd.DataFrame:
    columns = {}
    for name in wanted.names:
        constant = as_text(wanted.layout.constants.get(name))
        parts = [
            batch.columns[name] if name in batch.columns else _repeated(constant, batch)
            for _, batch in read
        ]
        columns[name] = recode(_joined(parts), tidy_ids if name.endswith("_id") else tidy)
    files = _joined([_repeated(file, batch) for file, batch in read])
    rows = np.concatenate([np.empty(0, dtype=np.int64), *(batch.rows for _, batch in read)])
    places = {"source_file": recode(files, lambda names: names), "source_row": rows}
    return pd.DataFrame(columns | places, copy=False)


def _repeated(text: str, batch: Batch) -> pa.DictionaryArray:
    return pa.DictionaryArray.from_arrays(np.zeros(len(batch.rows), dtype=np.int32), [text])


def _joined(parts: list[pa.DictionaryArray]) -> pd.Series:
    return pa.chunked_array(parts, pa.dictionary(pa.int32(), pa.string())).to_pandas()


def _refuse_damaged_ids(rows: pd.DataFrame, wanted: Wanted) -> None:
    for name in (name for name in wanted.names if name.endswith("_id")):
        patterns = _NO_ID | (_NO_STUDENT_ID if name == "student_id" else {})
        for pattern, problem in patterns.items():
            damaged = matches(rows[name], pattern)
            if damaged.any():
                first = rows.iloc[damaged.argmax()]
                raise InputError(
                    f"{first.source_file}, row {first.source_row}, column {wanted.label(name)}: "
                    f"{problem} Rows like it: {damaged.sum():,}."
                )
