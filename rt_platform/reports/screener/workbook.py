"""One school's lists as a workbook: a sheet for each term, the latest first, and a guide."""

import math
from collections.abc import Sequence
from typing import IO, Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.worksheet.pagebreak import Break
from openpyxl.worksheet.worksheet import Worksheet

from rt_platform.achievement.tables import AT_RISK
from rt_platform.reports import names
from rt_platform.reports.screener import workbook_wording as wording

GUIDE = "How to read this"
# Each column's width, in characters.
COLUMNS = {
    "Class": 18,
    "Year level": 13,
    "Student": 16,
    "Band": 15,
    "Caution": 32,
    "Second look": 29,
}
GUIDE_WIDTHS = (32, 84)
LINE_POINTS, MARGIN_INCHES = 15, 0.5
BOLD, TITLE = (Font(name="Calibri", bold=True, size=size) for size in (11, 14))
WRAPPED = Alignment(wrap_text=True, vertical="top")
RULE = Border(top=Side("thin"))


def write_school_workbook(rows: pd.DataFrame, stream: IO[bytes], *, simulated: bool) -> None:
    """`rows` are one school's rows of school_lists."""
    (school,) = rows["school_id"].fillna("Children with no school").unique()
    book = Workbook()
    book.remove(book.active)
    for term in sorted(rows["term"].unique(), reverse=True):
        title = f"{names.term(term)}, {term[:4]}"
        _list(book.create_sheet(title), f"{school}: {title}", rows[rows["term"] == term], simulated)
    _guide(book.create_sheet(GUIDE))
    for sheet in book:
        sheet.sheet_view.showGridLines = False
        sheet.sheet_properties.pageSetUpPr.fitToPage = True
        sheet.page_setup.paperSize, sheet.page_setup.fitToHeight = sheet.PAPERSIZE_A4, 0
        sheet.page_setup.orientation = "landscape"
        sheet.page_margins.top = sheet.page_margins.bottom = MARGIN_INCHES
        sheet.page_margins.footer = MARGIN_INCHES / 2
        sheet.oddFooter.center.text = "Confidential. Page &P of &N"
    book.save(stream)


def _append(sheet: Worksheet, *texts: Any, **style: Any) -> list[Cell]:
    cells = [Cell(sheet) for _ in texts]
    for cell, text in zip(cells, texts, strict=True):
        if not pd.isna(text):
            cell.value = ILLEGAL_CHARACTERS_RE.sub("\ufffd", text)
            cell.data_type = "s"  # or a name such as "=A" would be stored as a formula
        for name, value in style.items():
            setattr(cell, name, value)
    sheet.append(cells)
    return cells


def _fill(entry: wording.Entry) -> PatternFill:
    return PatternFill("solid", fgColor=entry.fill) if entry.fill else PatternFill()


def _set_widths(sheet: Worksheet, widths: Sequence[int]) -> None:
    for letter, width in zip("ABCDEF", widths, strict=False):
        sheet.column_dimensions[letter].width = width


def _naturally(texts: pd.Series) -> pd.Series:
    """Sorts class 2 before class 10."""
    return texts.str.replace(r"\d+", lambda digits: digits[0].zfill(20), regex=True)


def _as_shown(rows: pd.DataFrame) -> pd.DataFrame:
    unbanded = rows["not_assessed"].map({True: wording.NOT_ASSESSED, False: wording.NO_BAND})
    result = rows["band"].fillna(unbanded)
    second_look = result.isin(AT_RISK).map(
        {True: wording.MAY_BE_STRONGER.label, False: wording.MAY_NEED_SUPPORT.label}
    )
    marked = rows["second_look"].fillna(False)
    return rows.assign(
        class_id=rows["class_id"].mask(~rows["on_roster"].fillna(True), wording.NOT_ON_ROSTER),
        classless=rows["class_id"].isna(),
        year_level=rows["year_level"].map(names.level),
        page=lambda shown: shown["class_id"].fillna(shown["year_level"]),
        result=result,
        place=result.map(list(wording.RESULTS).index),
        unmarked=~marked,
        caution=rows["caution"].map(
            {code: entry.label for code, entry in wording.CAUTIONS.items()}
        ),
        second_look=second_look.where(marked),
    ).sort_values(
        ["classless", "page", "place", "unmarked", "student_id"],
        key=lambda values: _naturally(values) if values.dtype == "str" else values,
    )


def _summary(rows: pd.DataFrame, shown: pd.DataFrame, simulated: bool) -> list[str]:
    counts = shown["result"].value_counts()
    tally = ", ".join(
        f"{counts[code]} {entry.label.lower()}"
        for code, entry in wording.RESULTS.items()
        if code in counts
    )
    remarks = {
        wording.SIMULATED: simulated,
        f"{len(rows)} listed: {tally}.": True,
        wording.ABOVE_THE_LIST: True,
        wording.NO_ROSTER: rows["on_roster"].isna().all(),
        wording.NO_SECOND_LOOK: rows["second_look"].isna().all(),
    }
    return [text for text, applies in remarks.items() if applies]


def _list(sheet: Worksheet, title: str, rows: pd.DataFrame, simulated: bool) -> None:
    shown = _as_shown(rows)
    _append(sheet, title, font=TITLE)
    for remark in _summary(rows, shown, simulated):
        _append(sheet, remark)
    _append(sheet, None)
    header = _append(sheet, *COLUMNS, font=BOLD)[0].row
    for _, members in shown.groupby(["classless", "page"], sort=False):
        if (last := sheet.max_row) > header:
            sheet.row_breaks.append(Break(last))  # so that each teacher can be given their own page
        for place, child in enumerate(members.itertuples()):
            entry = wording.RESULTS[child.result]
            texts = child.class_id, child.year_level, child.student_id, entry.label
            cells = _append(sheet, *texts, child.caution, child.second_look)
            cells[3].fill = _fill(entry)
            for cell in cells if place == 0 else ():
                cell.border = RULE
    longest = [
        shown[name].str.len().fillna(0).max() for name in ("class_id", "year_level", "student_id")
    ]
    widths = list(COLUMNS.values())
    _set_widths(sheet, [*map(max, widths, (int(n * 1.2) + 2 for n in longest)), *widths[3:]])
    sheet.freeze_panes = f"A{header + 1}"
    sheet.auto_filter.ref = f"A{header}:F{sheet.max_row}"
    sheet.print_title_rows = f"1:{header}"


def _guide(sheet: Worksheet) -> None:
    def make_room(text: str, width: int) -> None:
        sheet.row_dimensions[sheet.max_row].height = LINE_POINTS * math.ceil(len(text) / width) + 5

    def paragraph(text: str) -> None:
        row = _append(sheet, text, alignment=WRAPPED)[0].row
        sheet.merge_cells(f"A{row}:B{row}")
        make_room(text, sum(GUIDE_WIDTHS))

    def heading(text: str) -> None:
        _append(sheet, None)
        _append(sheet, text, None, font=BOLD, border=RULE)

    _set_widths(sheet, GUIDE_WIDTHS)
    _append(sheet, GUIDE, font=TITLE)
    paragraph(wording.PURPOSE)
    heading("How not to use it")
    for misuse in wording.MISUSES:
        paragraph(misuse)
    for title, entries in {
        "Bands": wording.RESULTS.values(),
        "Cautions": wording.CAUTIONS.values(),
        "Second looks": (wording.MAY_BE_STRONGER, wording.MAY_NEED_SUPPORT),
    }.items():
        heading(title)
        for entry in entries:
            _append(sheet, entry.label, entry.meaning, alignment=WRAPPED)[0].fill = _fill(entry)
            make_room(entry.meaning, GUIDE_WIDTHS[1])
