"""Reading .xlsx workbooks. Each sheet with data is read, refused, or left out by the policy."""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import islice
from typing import IO, Any
from zipfile import ZipFile

import pyarrow.compute as pc

from rt_platform.base.inputs import limits
from rt_platform.base.inputs.batch import Source
from rt_platform.base.inputs.grid import batches
from rt_platform.base.inputs.header import (
    Header,
    HeaderError,
    accept,
    best_header,
    under_first_layout,
)
from rt_platform.base.inputs.typed import as_text
from rt_platform.base.inputs.unpacking import Part
from rt_platform.base.inputs.wanted import Wanted, captures
from rt_platform.base.policy.names import plain
from rt_platform.errors import InputError

SHEET_ROWS = 1_048_576
UNCALCULATED = "#FORMULA!"
# A writer that cannot calculate stores 0 for each formula, and asks the reader to work them out.
_ASKS_FOR_CALCULATION = re.compile(
    rb"""fullCalcOnLoad=["'](1|true)|calcCompleted=["'](0|false)""",
)


@dataclass(frozen=True)
class _Sheet:
    """One sheet, with each formula as it is written, and as its result if one was worked out."""

    name: str  # with the file's, if the workbook has other sheets
    written: Any
    calculated: Any | None

    def rows(self) -> Iterator[list[str]]:
        # The second reading advances only as far as the last formula, so most are read once.
        results = enumerate(self.calculated.iter_rows() if self.calculated else (), start=1)
        for number, cells in enumerate(self.written.iter_rows(), start=1):
            if number > SHEET_ROWS:
                raise limits.too_large(self.name, f"{SHEET_ROWS:,} rows in a sheet")
            texts = [_shown(cell) for cell in cells]
            if formulas := [place for place, cell in enumerate(cells) if cell.data_type == "f"]:
                stored = next((row for at, row in results if at == number), None)
                for place in formulas:
                    texts[place] = _result(stored[place]) if stored else UNCALCULATED
            while texts and not texts[-1]:
                texts.pop()
            if len(texts) > limits.MAX_COLUMNS:
                raise limits.too_wide(f"{self.name}, row {number}")
            yield texts

    def header(self, wanted: Wanted) -> Header:
        """Its header, with whatever the layout's `sheets` takes from its name."""
        if isinstance(pattern := wanted.layout.sheets, str):
            found = re.fullmatch(pattern, self.written.title, re.IGNORECASE)
            wanted = replace(wanted, captured={**wanted.captured, **captures(found)})
        return best_header(wanted, islice(self.rows(), limits.MAX_HEADER_ROW))

    def is_chosen_by(self, sheets: list[str] | str) -> bool:
        if isinstance(sheets, str):
            return bool(re.fullmatch(sheets, self.written.title, re.IGNORECASE))
        return plain(self.written.title) in map(plain, sheets)

    def has_data(self, wanted: Wanted) -> bool:
        """Notes have a cell to a row. So has a list of ids, where ids are all that is wanted."""
        least = min(len(wanted.names), 2)
        return any(sum(1 for cell in cells if cell.strip()) >= least for cells in self.rows())


def read_workbook(part: Part, wanted: Wanted) -> list[Source]:
    with ExitStack() as stack:
        stream = stack.enter_context(part.seekable())
        try:
            # openpyxl's warnings and errors quote cells, and its errors are of many classes.
            with warnings.catch_warnings(action="ignore"):
                return _sources(_sheets(stream, part.name, stack), part.name, wanted)
        except (InputError, MemoryError):
            raise
        except Exception:
            raise InputError(
                f"{part.name}: it is not a whole .xlsx workbook. If it was cut short, copy it "
                "again; if it has a password or another format, save it as an ordinary .xlsx or "
                ".csv file."
            ) from None


def _sheets(stream: IO[bytes], file: str, stack: ExitStack) -> list[_Sheet]:
    from openpyxl import load_workbook

    with ZipFile(stream) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.MAX_UNPACKED_WORKBOOK_BYTES:
            limit = limits.MAX_UNPACKED_WORKBOOK_BYTES / limits.GIB
            raise limits.too_large(file, f"{limit:g} GiB for an unpacked workbook")
        # openpyxl reports fullCalcOnLoad as set wherever it is absent.
        books = (name for name in archive.namelist() if re.search(r"workbook\d*\.xml$", name))
        is_calculated = not any(_ASKS_FOR_CALCULATION.search(archive.read(name)) for name in books)

    def load(*, results: bool) -> list[Any]:
        book = load_workbook(stream, read_only=True, data_only=results, keep_links=False)
        stack.enter_context(closing(book))
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # exporters often state too few rows
        return book.worksheets

    written = load(results=False)
    calculated = load(results=True) if is_calculated else [None] * len(written)
    return [
        _Sheet(f"{file}[{sheet.title}]" if len(written) > 1 else file, sheet, results)
        for sheet, results in zip(written, calculated, strict=True)
    ]


def _sources(sheets: list[_Sheet], file: str, wanted: Wanted) -> list[Source]:
    headers = {sheet: under_first_layout(wanted.candidates(file), sheet.header) for sheet in sheets}
    # Once any sheet's layout names the sheets to read, no other layout reads the rest.
    naming = [header.wanted for header in headers.values() if header.wanted.layout.sheets]
    if naming:
        chosen = _named(sheets, file, min(naming, key=lambda each: (not each.number, each.number)))
    else:
        chosen = [s for s in sheets if _has_our_columns(headers[s]) or s.has_data(wanted)]
        if any(_has_our_columns(headers[sheet]) for sheet in chosen):
            _refuse_unread({sheet: headers[sheet] for sheet in chosen})
        else:
            chosen = [max(chosen or sheets, key=lambda sheet: headers[sheet].fit)]
    sources = [_read(sheet, accept(headers[sheet], sheet.name)) for sheet in chosen]
    sources = [source for source in sources if source.n_rows] or sources[:1]
    return sources if len(sources) > 1 else [replace(sources[0], name=file)]


def _has_our_columns(header: Header) -> bool:
    return bool(header.places) and not header.missing


def _named(sheets: list[_Sheet], file: str, wanted: Wanted) -> list[_Sheet]:
    named = wanted.layout.sheets or []
    for each in [named] if isinstance(named, str) else [[name] for name in named]:
        if not any(sheet.is_chosen_by(each) for sheet in sheets):
            raise InputError(
                f'{file}: it has no sheet "{"".join(each)}". Correct `sheets` {wanted.where} in '
                "policy.toml, or give this file a layout of its own."
            )
    return [sheet for sheet in sheets if sheet.is_chosen_by(named)]


def _refuse_unread(headers: dict[_Sheet, Header]) -> None:
    refusals, unusable = [], None
    for sheet, header in headers.items():
        if sheet.written.sheet_state != "visible":
            refusals.append(f"{sheet.name}: the sheet is hidden, and it holds data.")
        elif not _has_our_columns(header):
            unusable = unusable or header
            lacking = ", ".join(map(header.wanted.label, header.missing))
            problem = f"its header lacks {lacking}" if header.places else "no header that we know"
            refusals.append(f"{sheet.name}: the sheet holds data, but {problem}.")
    if refusals:
        header = unusable or next(iter(headers.values()))
        remedy = (
            "Mend or remove each such sheet, or name the sheets to read with `sheets` "
            f"{header.wanted.where} in policy.toml."
        )
        raise HeaderError("\n".join([*refusals, remedy]), header)


def _read(sheet: _Sheet, header: Header) -> Source:
    width = len(header.cells)
    # A sheet's cells cannot shift, so text beside the table is a note, not a fault.
    rows = ((cells + [""] * width)[:width] for cells in sheet.rows())
    read = []
    for batch in batches(rows, header, sheet.name):
        for name, cells in batch.columns.items():
            is_formula = pc.equal(cells.dictionary, UNCALCULATED).take(cells.indices)
            if name not in header.wanted.lenient and pc.any(is_formula).as_py():
                row = batch.rows[pc.index(is_formula, True).as_py()]
                raise InputError(
                    f"{sheet.name}, row {row}, column {header.wanted.label(name)}: the cell is a "
                    "formula with no result, since the program that wrote the workbook did not "
                    "calculate it. Open it in Excel, let it recalculate and save it, or export "
                    "values in place of formulas."
                )
        read.append(batch)
    return Source(sheet.name, header, read)


def _result(cell: Any) -> str:
    return UNCALCULATED if cell.value is None and cell.data_type == "n" else _shown(cell)


def _shown(cell: Any) -> str:
    """The cell's text. A number that is formatted to show as 007 keeps its zeros."""
    text = as_text(cell.value)
    if cell.data_type == "n" and text.isdigit() and set(cell.number_format) == {"0"}:
        return text.zfill(len(cell.number_format))
    return text
