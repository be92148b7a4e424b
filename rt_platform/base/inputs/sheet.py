"""One sheet of a workbook, as its owner sees it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

from rt_platform.base.inputs import limits
from rt_platform.base.inputs.formats import UNKNOWN_FORMAT, shown
from rt_platform.base.inputs.header import Header
from rt_platform.base.inputs.markup import Markup
from rt_platform.base.inputs.typed import as_text
from rt_platform.base.inputs.wanted import MEASURES

UNCALCULATED, MERGED = "#FORMULA!", "#MERGED!"
# What stands for a cell whose meaning cannot be known, with the cause and the remedy.
UNKNOWABLE = {
    UNCALCULATED: "the cell is a formula with no result, since the program that wrote the "
    "workbook did not calculate it. Open it in Excel, let it recalculate and save it, or export "
    "values in place of formulas.",
    MERGED: "the cell is merged with others that each need a value of their own. Unmerge it, and "
    "fill in each cell, or remove the row if it is a heading.",
    UNKNOWN_FORMAT: "the cell's number format shows something other than what it holds. Type it "
    "as text, or save the sheet as CSV UTF-8.",
}
_OF_ONE_RESPONSE = ("score", "rt")  # merged down, either could be a total


@dataclass(frozen=True, eq=False)
class Sheet:
    title: str
    number: int  # its place among the tabs, from 1
    is_visible: bool
    values: Any  # calamine's sheet
    markup: Markup
    is_calculated: bool

    @cached_property
    def top(self) -> list[list[str]]:
        """The rows in which a header is looked for."""
        return [_trimmed(cells) for cells in islice(self.rows(), limits.MAX_HEADER_ROW)]

    def rows(self, measures: Collection[int] = ()) -> Iterator[list[str]]:
        """Each row's text, from row 1 and column A. `measures` are the places of numbers."""
        number_text = lru_cache(maxsize=2**16)(as_text)
        before = [""] * (self.values.start or (0, 0))[1]
        rows = self.values.iter_rows(preserve_errors=True)
        height = self.values.end[0] + 1 if self.values.end else 0
        for number in range(1, max([height, *self.markup.formulas]) + 1):
            values = before + next(rows, [])
            texts = [
                v if type(v) is str else number_text(v) if type(v) is float else _text(v)
                for v in values
            ]
            for place, code in self.markup.formats.get(number, ()):
                if place < len(values) and texts[place][:1] != "#":
                    texts[place] = shown(values[place], code, is_measure=place in measures)
            for place, is_text in self.markup.formulas.get(number, ()):
                texts += [""] * (place + 1 - len(texts))
                if not self.is_calculated or not (is_text or texts[place]):
                    texts[place] = UNCALCULATED
            yield texts

    def rows_below(self, header: Header) -> Iterator[list[str]]:
        """As wide as the header, with a cell that is merged down repeated in each filled row.

        A sheet's cells cannot shift, so text beside the table is a note, not a fault.
        """
        width, totals = len(header.cells), header.places_of(_OF_ONE_RESPONSE)
        ours = header.places_of(header.wanted.names)
        # By first row: each merge's first place, the place after its last, and its last row.
        starting: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        for (top, left), (bottom, right) in self.values.merged_cell_ranges:
            starting[top + 1] += [(left, min(right + 1, width), bottom + 1)] * (left < width)
        covering: list[tuple[int, int, int, str]] = []
        rows = enumerate(self.rows(header.places_of(MEASURES)), start=1)
        for number, cells in islice(rows, header.row, None):
            if len(cells) != width:
                cells = cells[:width] + [""] * (width - len(cells))
            if covering or number in starting:
                covering = [merge for merge in covering if merge[2] >= number]
                covering += [(*merge, cells[merge[0]]) for merge in starting.get(number, ())]
                for left, right, _, text in covering if any(cells) else ():
                    places = [place for place in range(left, right) if place in ours] or [left]
                    is_shared = len(places) > 1 or places[0] in totals
                    for place in places:
                        cells[place] = MERGED if is_shared and text else text
            yield cells


def _text(value: object) -> str:
    return as_text(getattr(value, "value", value))  # an error's value is its text, such as #REF!


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((place + 1 for place, cell in enumerate(cells) if cell), default=0)]
