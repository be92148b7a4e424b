"""Reading .xlsx workbooks."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import islice
from typing import Any
from zipfile import ZipFile

from rt_platform.base.inputs import limits
from rt_platform.base.inputs.grid import Batch, batches
from rt_platform.base.inputs.header import Header, Wanted
from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.inputs.typed import as_text
from rt_platform.errors import InputError

SHEET_ROWS = 1_048_576
UNCALCULATED = "#FORMULA!"


def read_workbook(file: SourceFile, wanted: Wanted) -> list[Batch]:
    """The one sheet that has our columns."""
    try:
        # openpyxl's warnings and errors quote cells, and its errors are of many classes.
        with warnings.catch_warnings(action="ignore"), ExitStack() as stack:
            _hold_unpacked_size(file)
            sheets = list(
                zip(_sheets(file, stack), _sheets(file, stack, results=True), strict=True)
            )
            headers = [
                wanted.best_header(islice(_rows(*sheet, file), limits.MAX_HEADER_ROW))
                for sheet in sheets
            ]
            chosen = _only_sheet(headers, file)
            header = wanted.accept(headers[chosen], file.name)
            width = len(header.cells)
            # A sheet's cells cannot shift, so text beside the table is a note, not a fault.
            rows = ((cells + [""] * width)[:width] for cells in _rows(*sheets[chosen], file))
            return list(batches(rows, header, wanted, file.name))
    except (InputError, MemoryError):
        raise
    except Exception:
        raise InputError(
            f"{file.name}: it is not a whole .xlsx workbook. If it was cut short, copy it again; "
            "if it has a password or another format, save it as an ordinary .xlsx or .csv file."
        ) from None


def _hold_unpacked_size(file: SourceFile) -> None:
    with ZipFile(file.path) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
    if unpacked > limits.MAX_UNPACKED_WORKBOOK_BYTES:
        limit = f"{limits.MAX_UNPACKED_WORKBOOK_BYTES / limits.GIB:g} GiB for an unpacked workbook"
        raise limits.too_large(file.name, limit)


def _sheets(file: SourceFile, stack: ExitStack, *, results: bool = False) -> list[Any]:
    """The sheets, with each formula as it is written or as its stored result."""
    from openpyxl import load_workbook

    stream = stack.enter_context(file.path.open("rb"))
    book = load_workbook(stream, read_only=True, data_only=results, keep_links=False)
    stack.enter_context(closing(book))
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # exporters often state too few rows
    return book.worksheets


def _only_sheet(headers: list[Header], file: SourceFile) -> int:
    complete = [number for number, header in enumerate(headers, start=1) if not header.missing]
    if len(complete) > 1:
        raise InputError(
            f"{file.name}: sheets {complete[0]} and {complete[1]} both have the columns that we "
            "read. Remove the one that is not wanted, or save each as a file of its own."
        )
    return max(range(len(headers)), key=lambda index: headers[index].fit)


def _rows(written: Any, calculated: Any, file: SourceFile) -> Iterator[list[str]]:
    # The second reading advances only as far as the last formula, so most sheets are read once.
    results = enumerate(calculated.iter_rows(), start=1)
    for number, cells in enumerate(written.iter_rows(), start=1):
        if number > SHEET_ROWS:
            raise limits.too_large(file.name, f"{SHEET_ROWS:,} rows in a sheet")
        texts = [_shown(cell) for cell in cells]
        if formulas := [place for place, cell in enumerate(cells) if cell.data_type == "f"]:
            stored = next(row for at, row in results if at == number)
            for place in formulas:
                is_missing = stored[place].value is None and stored[place].data_type == "n"
                texts[place] = UNCALCULATED if is_missing else _shown(stored[place])
        while texts and not texts[-1]:
            texts.pop()
        yield texts


def _shown(cell: Any) -> str:
    """The cell's text. A number that is formatted to show as 007 keeps its zeros."""
    text = as_text(cell.value)
    if cell.data_type == "n" and text.isdigit() and set(cell.number_format) == {"0"}:
        return text.zfill(len(cell.number_format))
    return text
