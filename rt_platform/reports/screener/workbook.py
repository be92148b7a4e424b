"""Lays out a school's workbook: a sheet for each term, the school's summary, and a guide."""

import io
import math
import textwrap
from functools import lru_cache
from itertools import repeat
from typing import IO

from rt_platform.reports.screener import workbook_wording as wording
from rt_platform.reports.screener.workbook_contents import (
    BAND,
    CHANGE,
    NAME,
    PROFILE_NOTE,
    Book,
    Sheet,
)
from rt_platform.reports.screener.workbook_xml import PLAIN, WRAPPED, Page, Style, Workbook

SUMMARY, GUIDE = "School summary", "How to read this"
# Widths are in characters.
GUIDE_WIDTHS, SUMMARY_WIDTH, NARROWEST_LIST = (32, 84), 13, 105
# Longer texts wrap, or a class's page would print too small.
WIDEST = {NAME: 22, CHANGE: 17, "Caution": 19, "Second look": 17, "Profile": 18, PROFILE_NOTE: 60}
LINE_POINTS, TITLE_POINTS = 15, 19
_FILLS = {entry.label: entry.fill for entry in (*wording.RESULTS.values(), wording.NO_LONGER)}
_TITLE, _SHARE = Style(bold=True, size=14), Style(per_cent=True)
_HEADER, _HEADING = Style(bold=True, rule="bottom", wrap=True), Style(bold=True, rule="top")


def _paragraph(page: Page, text: str) -> None:
    page.add_across(text, _height(text, sum(page.widths)))


def _term_list(made: Workbook, school: str, sheet: Sheet) -> None:
    page = made.page(sheet.term, _widths(sheet))
    page.add([f"{school}: {sheet.term}"], [_TITLE], TITLE_POINTS)
    for remark in sheet.remarks:
        _paragraph(page, remark)
    page.add([], [])
    page.add(sheet.columns, repeat(_HEADER), 2 * LINE_POINTS)
    page.header = len(page.rows)
    # So that each teacher can be given their own page.
    page.breaks = [page.header + start for start in sheet.page_starts[1:]]
    values, styles, heights = [], [], [0.0] * len(sheet.columns[BAND])
    for name, texts in sheet.columns.items():
        values.append([text or None for text in texts])
        plain = WRAPPED if name in WIDEST else PLAIN
        filled = _FILLS.keys() & texts if name in (BAND, CHANGE) else ()
        fills = {text: plain._replace(fill=_FILLS[text]) for text in filled}
        styles.append(map(fills.get, texts, repeat(plain)))
        for row, text in enumerate(texts if name in WIDEST else ()):
            if len(text) > WIDEST[name]:  # LibreOffice would not fit a row itself
                heights[row] = max(heights[row], _height(text, WIDEST[name]))
    for cells in zip(zip(*values, strict=True), zip(*styles, strict=True), heights, strict=True):
        page.add(*cells)


def _summary(made: Workbook, book: Book) -> None:
    headers = wording.SUMMARY_HEADER[1:]
    page = made.page(SUMMARY, [SUMMARY_WIDTH + 3, *[SUMMARY_WIDTH] * len(headers)])
    page.add([f"{book.school}: beside all schools"], [_TITLE], TITLE_POINTS)
    _paragraph(page, wording.ABOVE_THE_SUMMARY)
    styles = [_HEADER._replace(wrap=False), *[_HEADER._replace(right=True)] * len(headers)]
    for standing in book.standings:
        page.add([], [])
        page.add([standing.term, *headers], styles, 2 * LINE_POINTS)
        for row in standing.rows:
            page.add(row, [_SHARE if isinstance(figure, float) else PLAIN for figure in row])
        for remark in standing.remarks:
            _paragraph(page, remark)


def _guide(made: Workbook, book: Book) -> None:
    """Advice for a child with no band is given only to a school that has such a child."""
    page = made.page(GUIDE, GUIDE_WIDTHS, portrait=True)
    shown = {label for sheet in book.sheets for label in sheet.columns[BAND]}
    results = [
        e for c, e in wording.RESULTS.items() if c in wording.SHORT_BANDS or e.label in shown
    ]

    def heading(text: str) -> None:
        page.add([], [])
        page.add([text, ""], repeat(_HEADING))

    page.add([GUIDE], [_TITLE], TITLE_POINTS)
    _paragraph(page, wording.PURPOSE)
    heading("How not to use it")
    for misuse in wording.MISUSES:
        _paragraph(page, misuse)
    for title, entries in {"Bands": tuple(results), **wording.MARKS}.items():
        heading(title)
        for label, meaning, fill in entries:
            height = _height(meaning, GUIDE_WIDTHS[1])
            page.add([label.format(3), meaning], [Style(fill=fill), WRAPPED], height)


@lru_cache(maxsize=1024)
def _n_lines(text: str, width: int) -> int:
    return len(textwrap.wrap(text, width))


def _height(text: str, width: float) -> float:
    return LINE_POINTS * _n_lines(text, int(width)) + 2


def _widths(sheet: Sheet) -> list[float]:
    """Each column is as wide as its longest text, or its header's longest word and arrow."""
    widths = [
        max(
            min(1.1 * max(map(len, texts)) + 1, WIDEST.get(name, math.inf) + 2),
            max(map(len, name.split())) + 4,
        )
        for name, texts in sheet.columns.items()
    ]
    return [round(width * max(NARROWEST_LIST / sum(widths), 1), 1) for width in widths]


def write_school_workbook(book: Book, stream: IO[bytes]) -> None:
    made = Workbook()
    for sheet in book.sheets:
        _term_list(made, book.school, sheet)
    _summary(made, book)
    _guide(made, book)
    made.write(packed := io.BytesIO())
    stream.write(packed.getvalue())
