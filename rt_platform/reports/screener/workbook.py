"""Lays out a school's workbook: a sheet for each term, the school's summary, and a guide."""

import io
import math
import textwrap
from collections.abc import Iterator
from functools import cache, lru_cache, partial
from typing import IO, Any

from xlsxwriter import Workbook

from rt_platform.base.cores import apart
from rt_platform.reports.screener import workbook_wording as wording
from rt_platform.reports.screener.workbook_contents import (
    BAND,
    CHANGE,
    NAME,
    PROFILE_NOTE,
    Book,
    Sheet,
)

SUMMARY, GUIDE = "School summary", "How to read this"
# Widths are in characters.
GUIDE_WIDTHS, SUMMARY_WIDTH, NARROWEST_LIST = (32, 84), 13, 105
# Longer texts wrap, or a class's page would print too small.
WIDEST = {NAME: 22, CHANGE: 17, "Caution": 19, "Second look": 17, "Profile": 18, PROFILE_NOTE: 60}
LINE_POINTS, MARGIN_INCHES, A4 = 15, 0.5, 9
MANY_SHEETS = 2_000  # fewer take too little time to be worth starting other processes
_PLAIN = {"font_name": "Calibri", "font_size": 11, "valign": "top"}
_FILLS = {entry.label: entry.fill for entry in (*wording.RESULTS.values(), wording.NO_LONGER)}


class _Writer:
    def __init__(self, stream: IO[bytes]) -> None:
        self.book = Workbook(stream, {"in_memory": True, "default_format_properties": _PLAIN})
        self.style = cache(self._new_style)

    def _new_style(self, fill: str = "", **properties: Any) -> Any:
        """None for a plain cell, which is written in half the time."""
        properties |= {"bg_color": f"#{fill}"} if fill else {}
        return self.book.add_format(properties) if any(properties.values()) else None

    def page(self, name: str, title: str) -> Any:
        page = self.book.add_worksheet(name)
        page.hide_gridlines(2)
        page.set_landscape()
        page.set_paper(A4)
        page.fit_to_pages(1, 0)
        page.set_margins(*[MARGIN_INCHES] * 4)
        page.set_footer("&CConfidential. Page &P of &N", {"margin": MARGIN_INCHES / 2})
        page.ignore_errors({"number_stored_as_text": "A1:C1048576"})
        page.write_string(0, 0, title, self.style(bold=True, font_size=14))
        return page

    def paragraph(self, page: Any, row: int, text: str, widths: list[float]) -> None:
        style = self.style(text_wrap=True)
        page.merge_range(row, 0, row, len(widths) - 1, "", style)
        page.write_string(row, 0, text, style)
        page.set_row(row, _height(text, sum(widths)))

    def term_list(self, school: str, sheet: Sheet) -> None:
        page = self.page(sheet.term, f"{school}: {sheet.term}")
        header, widths = len(sheet.remarks) + 2, _widths(sheet)
        for row, remark in enumerate(sheet.remarks, start=1):
            self.paragraph(page, row, remark, widths)
        for column, (name, texts) in enumerate(sheet.columns.items()):
            style = partial(self.style, text_wrap=name in WIDEST)
            page.set_column(column, column, widths[column], style())
            page.write_string(header, column, name, self.style(bold=True, bottom=1, text_wrap=True))
            filled = _FILLS.keys() & texts if name in (BAND, CHANGE) else ()
            styles = {text: style(_FILLS[text]) for text in filled}
            for row, text in enumerate(texts, start=header + 1):
                if text:
                    page.write_string(row, column, text, styles.get(text))
        heights = {header: 2.0 * LINE_POINTS}
        for name in WIDEST.keys() & sheet.columns.keys():  # LibreOffice would not fit a row itself
            for row, text in enumerate(sheet.columns[name], start=header + 1):
                if len(text) > WIDEST[name]:
                    heights[row] = max(heights.get(row, 0), _height(text, WIDEST[name]))
        for row, height in heights.items():
            page.set_row(row, height)
        corner = header + len(sheet.columns[BAND]), len(widths) - 1
        ruled = {"type": "no_errors", "format": self.style(bottom=1, bottom_color="#C8C8C8")}
        page.conditional_format(header + 1, 0, *corner, ruled)
        starts = [header + 1 + start for start in sheet.page_starts[1:]]
        page.set_h_pagebreaks(starts)  # so that each teacher can be given their own page
        page.freeze_panes(header + 1, 0)
        page.autofilter(header, 0, *corner)
        page.repeat_rows(0, header)

    def summary(self, book: Book) -> None:
        page = self.page(SUMMARY, f"{book.school}: beside all schools")
        widths: list[float] = [
            SUMMARY_WIDTH + 3,
            *[SUMMARY_WIDTH] * len(wording.SUMMARY_HEADER[1:]),
        ]
        page.set_column(0, 0, widths[0])
        page.set_column(1, len(widths) - 1, SUMMARY_WIDTH)
        self.paragraph(page, 1, wording.ABOVE_THE_SUMMARY, widths)
        row, share = 3, self.style(num_format="0%")
        for standing in book.standings:
            heading = self.style(bold=True, bottom=1, text_wrap=True, align="right")
            page.write_string(row, 0, standing.term, self.style(bold=True, bottom=1))
            page.write_row(row, 1, wording.SUMMARY_HEADER[1:], heading)
            page.set_row(row, 2 * LINE_POINTS)
            for level, *figures in standing.rows:
                page.write_string(row := row + 1, 0, level)
                for column, figure in enumerate(figures, start=1):
                    page.write(row, column, figure, share if isinstance(figure, float) else None)
            for remark in standing.remarks:
                self.paragraph(page, row := row + 1, remark, widths)
            row += 2

    def guide(self, book: Book) -> None:
        """Advice for a child with no band is given only to a school that has such a child."""
        page, widths = self.page(GUIDE, GUIDE), [*map(float, GUIDE_WIDTHS)]
        page.set_portrait()
        for column, width in enumerate(widths):
            page.set_column(column, column, width)
        shown = {label for sheet in book.sheets for label in sheet.columns[BAND]}
        results = [
            e for c, e in wording.RESULTS.items() if c in wording.SHORT_BANDS or e.label in shown
        ]
        heading = self.style(bold=True, top=1)
        self.paragraph(page, 1, wording.PURPOSE, widths)
        page.write_row(row := 3, 0, ["How not to use it", None], heading)
        for misuse in wording.MISUSES:
            self.paragraph(page, row := row + 1, misuse, widths)
        for title, entries in {"Bands": tuple(results), **wording.MARKS}.items():
            page.write_row(row := row + 2, 0, [title, None], heading)
            for entry in entries:
                page.write_string(row := row + 1, 0, entry.label.format(3), self.style(entry.fill))
                page.write_string(row, 1, entry.meaning, self.style(text_wrap=True))
                page.set_row(row, _height(entry.meaning, widths[1]))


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


def school_workbook(book: Book) -> bytes:
    """It is made in memory, so that no id lies in a temporary folder."""
    writer = _Writer(made := io.BytesIO())
    for sheet in book.sheets:
        writer.term_list(book.school, sheet)
    writer.summary(book)
    writer.guide(book)
    writer.book.close()
    return made.getvalue()


def school_workbooks(books: list[Book]) -> Iterator[bytes]:
    is_many = sum(len(book.sheets) for book in books) >= MANY_SHEETS
    return apart(school_workbook, books) if is_many else map(school_workbook, books)
