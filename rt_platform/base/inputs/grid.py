"""From rows or columns of text cells to batches of the wanted columns."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rt_platform.base.inputs.batch import Batch, gathered
from rt_platform.base.inputs.blanks import PADDING
from rt_platform.base.inputs.header import Header
from rt_platform.base.inputs.limits import MAX_CELL_CHARACTERS, too_long
from rt_platform.errors import InputError

# Few enough Python lists at a time that the garbage collector does not dominate.
BATCH_ROWS = 4096
_BATCH_CELLS = 262_144


def batches(
    rows: Iterator[Sequence[str]], first_row: int, header: Header, file: str
) -> Iterator[Batch]:
    """Rows from below the header. Each must be empty, or as wide as the rest."""
    # Where earlier rows have been read, they were as wide as the header.
    width = len(header.cells) if first_row > header.row + 1 else 0
    while some := list(islice(rows, min(BATCH_ROWS, _BATCH_CELLS // len(header.cells)))):
        if width := width or _usual_width(some, header):
            for index, cells in enumerate(some):
                if len(cells) != width or width > len(header.cells):
                    some[index] = _shaped(cells, width, header, f"{file}, row {first_row + index}")
            columns = [pa.array(cells, pa.string()) for cells in zip(*some, strict=True)]
            yield batch_of(columns, first_row, header, file)
        first_row += len(some)


def batch_of(columns: Sequence[pa.Array], first_row: int, header: Header, file: str) -> Batch:
    """Consecutive rows, without those that are empty or repeat the header."""
    for place, cells in enumerate(columns):
        if pc.max(pc.binary_length(cells)).as_py() > MAX_CELL_CHARACTERS:
            is_long = pc.greater(pc.utf8_length(cells), MAX_CELL_CHARACTERS)
            if is_long.true_count and place not in header.places_of(header.wanted.lenient):
                row = first_row + pc.index(is_long, True).as_py()
                raise too_long(f"{file}, row {row}, column {place + 1}")
    held = {place: header.cells[place].strip(PADDING) for place in header.places_of(header.held)}
    empty = _rows_that_are(columns, dict.fromkeys([*sorted(held), *range(len(columns))], ""))
    dropped = np.concatenate([empty, _rows_that_are(columns, held)])
    kept = np.delete(np.arange(len(columns[0]), dtype=np.int32), dropped)

    def cells_at(places: list[int]) -> pa.DictionaryArray:
        cells = [columns[place].take(kept) if len(dropped) else columns[place] for place in places]
        return (pa.concat_arrays(cells) if places[1:] else cells[0]).dictionary_encode()

    return gathered(kept + first_row, cells_at, header)


def _rows_that_are(columns: Sequence[pa.Array], texts: dict[int, str]) -> np.ndarray:
    """Those with these texts in these places. The first place rules out nearly all."""
    rows = None
    for place, text in texts.items():
        cells = columns[place] if rows is None else columns[place].take(rows)
        alike = pc.equal(pc.utf8_trim(cells, PADDING), pa.scalar(text, pa.string()))
        if not alike.true_count:
            return np.empty(0, np.int64)
        found = np.flatnonzero(alike.to_numpy(zero_copy_only=False))
        rows = found if rows is None else rows[found]
    return np.empty(0, np.int64) if rows is None else rows


def _has_text(cells: Sequence[str]) -> bool:
    return bool("".join(cells).strip(PADDING))


def _usual_width(rows: Sequence[Sequence[str]], header: Header) -> int:
    """Some exporters end every row, or only the header, with a separator. 0 if all are empty."""
    for usual, _ in Counter(len(cells) for cells in rows if _has_text(cells)).most_common(1):
        return usual if usual >= header.named_width else len(header.cells)
    return 0


def _shaped(cells: Sequence[str], width: int, header: Header, place: str) -> Sequence[str]:
    if not _has_text(cells):
        return [""] * width
    if len(cells) > width or _has_text(cells[len(header.cells) :]):
        raise InputError(
            f"{place}: it has {len(cells)} cells, and the header has {len(header.cells)}. Put "
            "quotation marks round any cell that holds the separator, or export the file again."
        )
    if len(cells) < width:
        raise InputError(
            f"{place}, column {len(cells) + 1}: the row ends after {len(cells)} of {width} cells. "
            "If the file was cut short, copy it again; if the row is a note or a total, remove it."
        )
    return cells
