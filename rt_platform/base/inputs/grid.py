"""From rows of text cells to batches of the wanted columns."""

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


class _Block:
    """Consecutive rows, with their cells in one flat array."""

    def __init__(self, rows: Sequence[Sequence[str]], first_row: int) -> None:
        lists = pa.array(rows, pa.list_(pa.string()))
        self.numbers = np.arange(first_row, first_row + len(rows), dtype=np.int32)
        self.cells = pc.utf8_trim(lists.values, PADDING)
        offsets = lists.offsets.to_numpy()
        self.starts, self.ends = offsets[:-1], offsets[1:]
        self.widths = self.ends - self.starts
        self.lengths = pc.utf8_length(self.cells).to_numpy()
        self._filled_before = np.concatenate([[0], np.cumsum(self.lengths > 0)])

    def filled_from(self, place: int) -> np.ndarray:
        """Whether each row has any text at or after this place."""
        first = np.minimum(self.starts + place, self.ends)
        return self._filled_before[self.ends] > self._filled_before[first]

    def locate(self, cell: int) -> tuple[int, int]:
        """The row number of a cell, and its place in the row."""
        index = np.searchsorted(self.ends, cell, side="right")
        return int(self.numbers[index]), int(cell - self.starts[index])


def batches(rows: Iterator[Sequence[str]], header: Header, file: str) -> Iterator[Batch]:
    """The rows below the header, without those that are empty or repeat the header."""
    rows = islice(rows, header.row, None)
    next_row, width = header.row + 1, 0
    while some := list(islice(rows, min(BATCH_ROWS, _BATCH_CELLS // len(header.cells)))):
        block = _Block(some, next_row)
        next_row += len(some)
        _hold_lengths(block, header, file)
        filled = block.filled_from(0)
        if filled.any():
            width = width or _usual_width(block.widths[filled], header)
            _hold_shape(block, filled, width, header, file)
            yield _pick(block, filled, header)


def _hold_lengths(block: _Block, header: Header, file: str) -> None:
    for cell in np.flatnonzero(block.lengths > MAX_CELL_CHARACTERS):
        row, place = block.locate(int(cell))
        if place not in header.places_of(header.wanted.lenient):
            raise too_long(f"{file}, row {row}, column {place + 1}")


def _usual_width(widths: np.ndarray, header: Header) -> int:
    """Some exporters end every row, or only the header, with a separator."""
    usual = Counter(widths.tolist()).most_common(1)[0][0]
    return usual if usual >= header.named_width else len(header.cells)


def _hold_shape(block: _Block, filled: np.ndarray, width: int, header: Header, file: str) -> None:
    overflows = block.filled_from(len(header.cells))
    misshapen = np.flatnonzero(overflows | (filled & (block.widths != width)))
    if not misshapen.size:
        return
    index = misshapen[0]
    found, place = block.widths[index], f"{file}, row {block.numbers[index]}"
    if overflows[index] or found > width:
        raise InputError(
            f"{place}: it has {found} cells, and the header has {len(header.cells)}. Put "
            "quotation marks round any cell that holds the separator, or export the file again."
        )
    raise InputError(
        f"{place}, column {found + 1}: the row ends after {found} of {width} cells. If the file "
        "was cut short, copy it again; if the row is a note or a total, remove it."
    )


def _pick(block: _Block, filled: np.ndarray, header: Header) -> Batch:
    starts = block.starts[filled]
    is_data = np.zeros(len(starts), dtype=bool)
    for place in sorted(header.places_of(header.held)):
        differs = pc.not_equal(block.cells.take(starts + place), header.cells[place].strip(PADDING))
        is_data |= differs.to_numpy(zero_copy_only=False)
        if is_data.all():
            break

    def cells_at(places: list[int]) -> pa.DictionaryArray:
        return block.cells.take(np.add.outer(places, starts[is_data]).ravel()).dictionary_encode()

    return gathered(block.numbers[filled][is_data], cells_at, header)
