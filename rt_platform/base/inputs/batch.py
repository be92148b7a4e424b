"""What each format's reader makes: batches of our columns, with a row for each response."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rt_platform.base.inputs.blanks import BLANKS, NO_VALUE, PADDING
from rt_platform.base.inputs.header import Header

SOURCE_COLUMN = "source_column"
KEEP = "keep."  # before the name of a column that says which rows are kept
_NOTHING = pa.array([*BLANKS, *NO_VALUE])
# From places in a row to the cells there: all the rows' for the first place, then the next's.
CellsAt = Callable[[list[int]], pa.DictionaryArray]


@dataclass(frozen=True)
class Batch:
    """Some rows of one file: their numbers, and the wanted columns that the file has."""

    rows: np.ndarray
    columns: dict[str, pa.DictionaryArray]
    is_kept: np.ndarray  # by the layout's `keep`


@dataclass(frozen=True)
class Source:
    """One table of a delivery: a file, an archive's member, or one of a workbook's sheets."""

    name: str
    header: Header
    batches: list[Batch]
    # A text file cut within its last cell reads without a fault, and this is the only sign.
    is_ended: bool = True

    @cached_property
    def n_rows(self) -> int:
        return sum(len(batch.rows) for batch in self.batches)


def gathered(numbers: np.ndarray, cells_at: CellsAt, header: Header) -> Batch:
    """Our columns of some rows. A row of a wide file becomes a row for each item with a cell."""
    layout = header.wanted.layout

    def read(name: str, places: list[int]) -> pa.DictionaryArray:
        cells = cells_at(places)
        if not (codes := layout.blanks_in(name)):
            return cells
        texts = pc.if_else(_among(cells.dictionary, codes), "", cells.dictionary)
        return texts.dictionary_encode().take(cells.indices)

    columns = {name: read(name, [place]) for name, place in header.columns.items()}
    is_kept = np.ones(len(numbers), dtype=bool)
    for name, places_found in header.sifting.items():
        cells = columns[KEEP + name] = cells_at(places_found)
        kept = _among(cells.dictionary, layout.keep[name]).take(cells.indices)
        is_kept &= kept.fill_null("" in layout.keep[name]).to_numpy(zero_copy_only=False)
    if not header.items:
        return Batch(numbers, columns, is_kept)

    places = [item.columns for item in header.items]
    is_filled = np.zeros((len(places), len(numbers)), dtype=bool)
    by_item = {}
    for name in header.wanted.wide:
        has_column = np.array([name in found for found in places])
        if has_column.any():
            cells = read(name, [found[name] for found in places if name in found])
            is_filled[has_column] |= _is_filled(cells).reshape(has_column.sum(), len(numbers))
            by_item[name] = cells, has_column
    # A child with no cell at all keeps one row, and so a place in the ledger.
    is_filled[0] |= ~is_filled.any(axis=0)
    row, item = np.nonzero(is_filled.T)

    columns = {name: cells.take(row) for name, cells in columns.items()}
    for name, (cells, has_column) in by_item.items():
        nth = (np.cumsum(has_column) - 1)[item]
        columns[name] = cells.take(pa.array(nth * len(numbers) + row, mask=~has_column[item]))
    said = {
        name: [each.values.get(name) for each in header.items]
        for name in header.item_columns.difference(by_item) & header.held
    }
    said[SOURCE_COLUMN] = [letters(found["score"]) for found in places]
    for name, texts in said.items():
        columns[name] = pa.array(texts, pa.string()).dictionary_encode().take(item)
    return Batch(numbers[row], columns, is_kept[row])


def _among(texts: pa.Array, listed: Sequence[str]) -> pa.BooleanArray:
    """Whether each is one of the policy's values, in any case, and however a number is written."""

    def key(cells: pa.Array) -> pa.Array:
        cells = pc.replace_substring(pc.utf8_lower(pc.utf8_trim(cells, PADDING)), "−", "-")
        cells = pc.replace_substring_regex(cells, ",00?$", "")
        is_number = pc.match_substring_regex(cells, r"^-?\d{1,15}(\.\d+)?(e[+-]?\d\d?)?$")
        numbers = pc.if_else(is_number, cells, "0").cast(pa.float64())
        return pc.if_else(is_number, numbers.cast(pa.string()), cells)

    keys = key(pa.array([*listed, *(BLANKS if "" in listed else ())], pa.string()))
    return pc.is_in(key(texts), keys)


def _is_filled(cells: pa.DictionaryArray) -> np.ndarray:
    is_blank = pc.is_in(pc.utf8_lower(pc.utf8_trim(cells.dictionary, PADDING)), _NOTHING)
    return ~is_blank.take(cells.indices).fill_null(True).to_numpy(zero_copy_only=False)


def letters(place: int) -> str:
    """A column as a spreadsheet names it: A for 0, and AA for 26."""
    return (letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)
