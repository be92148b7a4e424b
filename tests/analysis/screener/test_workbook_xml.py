"""What the workbook writer makes, as two independent readers find it."""

from itertools import repeat

import openpyxl
import pytest
from python_calamine import CalamineWorkbook

from rt_platform.reports.screener.workbook_xml import PLAIN, Style, Workbook


def saved(book, folder):
    with (path := folder / "made.xlsx").open("wb") as stream:
        book.write(stream)
    return path


@pytest.mark.parametrize(
    "text",
    ["=1+1", "007", " A & <b>'\"", "<r>x</r>", "a\x01b\rc\nd", "_x0041_", "_x0041_x0042_", "Zoë😀"],
)
def test_any_text_comes_back_as_that_text(tmp_path, text):
    book = Workbook()
    book.page("List", [20, 20]).add([text, 3], repeat(PLAIN))
    path = saved(book, tmp_path)
    sheet = CalamineWorkbook.from_path(path).get_sheet_by_name("List", load_merged_cells=False)
    assert sheet.to_python() == [[text, 3]]
    assert [cell.data_type for cell in openpyxl.load_workbook(path).active[1]] == ["s", "n"]


def test_a_wide_list_keeps_its_header_breaks_and_styles(tmp_path):
    book = Workbook()
    page = book.page("Term 1, 2025", [9] * 30)
    page.add_across("A remark", 32)
    page.add(map(str, range(30)), repeat(Style(bold=True, rule="bottom")))
    page.header, page.breaks = 2, [3]
    page.add([None, 0.25], [PLAIN, Style(per_cent=True)])
    page.add(["High"], [Style(fill="F6CDBB")])

    sheet = openpyxl.load_workbook(saved(book, tmp_path)).active

    assert (sheet.freeze_panes, sheet.print_title_rows) == ("A3", "$1:$2")
    assert (sheet.auto_filter.ref, str(sheet.merged_cells)) == ("A2:AD4", "A1:AD1")
    assert ([each.id for each in sheet.row_breaks.brk], sheet.row_dimensions[1].height) == ([3], 32)
    last = sheet["AD2"]
    assert (last.value, last.font.b, last.border.bottom.style) == ("29", True, "thin")
    assert (sheet["A3"].value, sheet["B3"].value, sheet["B3"].number_format) == (None, 0.25, "0%")
    assert (sheet["A4"].fill.fgColor.rgb, sheet["A4"].font.b) == ("FFF6CDBB", False)
