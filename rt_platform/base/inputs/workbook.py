"""Reading .xlsx workbooks. Each sheet with data is read, refused, or left out by the policy."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import IO
from zipfile import ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rt_platform.base.inputs import limits
from rt_platform.base.inputs.batch import KEEP, Batch, Source, letters
from rt_platform.base.inputs.grid import batches
from rt_platform.base.inputs.header import (
    Header,
    HeaderError,
    accept,
    best_header,
    under_first_layout,
)
from rt_platform.base.inputs.markup import Package
from rt_platform.base.inputs.sheet import UNKNOWABLE, Sheet
from rt_platform.base.inputs.unpacking import Part
from rt_platform.base.inputs.wanted import Wanted, captures
from rt_platform.base.policy.names import plain
from rt_platform.errors import InputError

_LONG_NUMBER = re.compile(r"(?<!\d)(?!20\d\d(?!\d))\d{3}")  # but for a year


def read_workbook(part: Part, wanted: Wanted) -> list[Source]:
    with part.seekable() as stream:
        try:
            sheets = list(_sheets(stream, part.name))
        except (InputError, MemoryError):
            raise
        except Exception:  # the libraries' errors quote cells, and are of many classes
            sheets = []
    if not sheets:
        raise InputError(
            f"{part.name}: it is not a whole .xlsx workbook. If it was cut short, copy it again; "
            "if it has a password or another format, save it as an ordinary .xlsx or .csv file."
        )
    return _sources(sheets, part, wanted)


def _sheets(stream: IO[bytes], file: str) -> Iterator[Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with ZipFile(stream) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.MAX_UNPACKED_WORKBOOK_BYTES:
            limit = limits.MAX_UNPACKED_WORKBOOK_BYTES / limits.GIB
            raise limits.too_large(file, f"{limit:g} GiB for an unpacked workbook")
        stream.seek(0)
        book, package, n_held = CalamineWorkbook.from_filelike(stream), Package(archive), 0
        for index, tab in enumerate(book.sheets_metadata):
            if tab.typ != SheetTypeEnum.WorkSheet:
                continue
            markup = package.markup(index)
            # Calamine gives room to every cell up to the last, filled or not.
            n_cells = n_held + markup.height * markup.width
            if n_cells > limits.MAX_WORKBOOK_CELLS or markup.width > limits.MAX_COLUMNS:
                raise InputError(
                    f"{file}: it is over the limit of {limits.MAX_WORKBOOK_CELLS:,} cells or "
                    f"{limits.MAX_COLUMNS:,} columns, since sheet {index + 1} reaches "
                    f"{letters(markup.width - 1)}{markup.height}. Clear stray cells, or split it."
                )
            values = book.get_sheet_by_index(index, load_merged_cells=True)
            n_held += values.height * values.width
            is_visible = tab.visible == SheetVisibleEnum.Visible
            yield Sheet(tab.name, index + 1, is_visible, values, markup, package.is_calculated)


def _sources(sheets: list[Sheet], part: Part, wanted: Wanted) -> list[Source]:
    file, layouts = part.name, list(wanted.candidates(part.delivered))
    headers = {sheet: under_first_layout(layouts, partial(_header, sheet)) for sheet in sheets}
    names = _names(headers, file)
    # Once any sheet's layout names the sheets to read, no other layout reads the rest.
    naming = [header.wanted for header in headers.values() if header.wanted.layout.sheets]
    if naming:
        chosen = _named(sheets, file, min(naming, key=lambda each: (not each.number, each.number)))
    else:
        chosen = [s for s in sheets if headers[s].is_complete or _has_data(s, wanted)]
        if any(headers[sheet].is_complete for sheet in chosen):
            _refuse_unread({sheet: headers[sheet] for sheet in chosen}, names)
        else:
            chosen = [max(chosen or sheets, key=lambda sheet: headers[sheet].fit)]
    sources = [_read(s, accept(headers[s], names[s]), names[s]) for s in chosen]
    sources = [source for source in sources if source.n_rows] or sources[:1]
    return sources if len(sources) > 1 else [replace(sources[0], name=file)]


def _header(sheet: Sheet, wanted: Wanted) -> Header:
    """With whatever the layout's `sheets` takes from the sheet's name."""
    if isinstance(pattern := wanted.layout.sheets, str):
        found = re.fullmatch(pattern, sheet.title, re.IGNORECASE)
        wanted = replace(wanted, captured={**wanted.captured, **captures(found)})
    return best_header(wanted, sheet.top)


def _names(headers: dict[Sheet, Header], file: str) -> dict[Sheet, str]:
    """Messages and ledgers keep these, so tabs that could be named for children are numbered."""
    if len(headers) == 1:
        return dict.fromkeys(headers, file)
    is_private = any(_may_name_a_child(sheet, header) for sheet, header in headers.items())
    return {s: f"{file}[{f'sheet {s.number}' if is_private else s.title}]" for s in headers}


def _may_name_a_child(sheet: Sheet, header: Header) -> bool:
    """Whether its name has a long number or one of its ids, or its rows are all one child's."""
    place = header.columns.get("student_id")
    ids = (cell for cells in sheet.top for cell in cells if re.search(r"\d", cell))
    if place is not None:
        ids = (cell for cells in sheet.top[header.row :] for cell in cells[place : place + 1])
    words = {plain(word).lstrip("0") for word in (sheet.title, *re.findall(r"\w+", sheet.title))}
    if _LONG_NUMBER.search(sheet.title) or any(plain(i).lstrip("0") in words for i in ids if i):
        return True
    if place is None:
        return False
    every = (cells[place] for cells in sheet.rows_below(header) if cells[place])
    first, second = next(every, ""), next(every, None)
    return first == second and all(other == first for other in every)


def _has_data(sheet: Sheet, wanted: Wanted) -> bool:
    """Notes have a cell to a row. So has a list of ids, where ids are all that is wanted."""
    least = min(len(wanted.names), 2)
    return any(sum(1 for cell in cells if cell.strip()) >= least for cells in sheet.rows())


def _is_chosen(sheet: Sheet, sheets: list[str] | str) -> bool:
    if isinstance(sheets, str):
        return bool(re.fullmatch(sheets, sheet.title, re.IGNORECASE))
    return plain(sheet.title) in map(plain, sheets)


def _named(sheets: list[Sheet], file: str, wanted: Wanted) -> list[Sheet]:
    named = wanted.layout.sheets or []
    for each in [named] if isinstance(named, str) else [[name] for name in named]:
        if not any(_is_chosen(sheet, each) for sheet in sheets):
            raise InputError(
                f'{file}: it has no sheet "{"".join(each)}". Correct `sheets` {wanted.where} in '
                "policy.toml, or give this file a layout of its own."
            )
    return [sheet for sheet in sheets if _is_chosen(sheet, named)]


def _refuse_unread(headers: dict[Sheet, Header], names: dict[Sheet, str]) -> None:
    refusals, unusable = [], None
    for sheet, header in headers.items():
        if not sheet.is_visible:
            refusals.append(f"{names[sheet]}: the sheet is hidden, and it holds data.")
        elif not header.is_complete:
            unusable = unusable or header
            lacking = ", ".join(map(header.wanted.label, header.missing))
            problem = f"its header lacks {lacking}" if header.places else "no header that we know"
            refusals.append(f"{names[sheet]}: the sheet holds data, but {problem}.")
    if refusals:
        header = unusable or next(iter(headers.values()))
        remedy = (
            "Mend or remove each such sheet, or name the sheets to read with `sheets` "
            f"{header.wanted.where} in policy.toml."
        )
        raise HeaderError("\n".join([*refusals, remedy]), header)


def _read(sheet: Sheet, header: Header, name: str) -> Source:
    read = list(batches(sheet.rows_below(header), header.row + 1, header, name))
    for batch in read:
        _refuse_unknowable(batch, header.wanted, name)
    kept = np.concatenate([np.empty(0, np.int32), *(batch.rows[batch.is_kept] for batch in read)])
    if len(hidden := np.intersect1d(kept, list(sheet.markup.hidden)).astype(int)):
        raise InputError(
            f"{name}, row {hidden[0]}: the row is hidden, by a filter or by hand, so it may or may "
            f"not be meant. Rows like it: {len(hidden):,}. Show them if they count. If they do "
            "not, copy the visible rows to a new workbook, or say which rows to read with `keep` "
            f"{header.wanted.where} in policy.toml."
        )
    return Source(name, header, read)


def _refuse_unknowable(batch: Batch, wanted: Wanted, file: str) -> None:
    marks = pa.array(list(UNKNOWABLE))
    for name, cells in batch.columns.items():
        is_mark = pc.is_in(cells.dictionary, marks)
        if name in wanted.lenient or not is_mark.true_count:
            continue
        found = is_mark.take(cells.indices).fill_null(False).to_numpy(zero_copy_only=False)
        for at in np.flatnonzero(found & (batch.is_kept | name.startswith(KEEP))):
            raise InputError(
                f"{file}, row {batch.rows[at]}, column {wanted.label(name.removeprefix(KEEP))}: "
                f"{UNKNOWABLE[cells[at].as_py()]}"
            )
