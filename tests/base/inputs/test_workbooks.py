"""A cell means what its owner sees, and where that cannot be known the cause is named."""

import io
from zipfile import ZipFile

import pytest
from xlsxwriter import Workbook

from support.inputs import read, refusal, values, workbook, zipped

CLASSES = ("student_id", "class_id")


def formatted(value, code, header="student_id"):
    def change(sheet):
        sheet["A2"].number_format = code

    return workbook([[header, "note"], [value, "x"]], change=change)


@pytest.mark.parametrize(
    ("column", "value", "code", "text"),
    [
        ("student_id", 1, '"K"000', "K001"),
        ("student_id", 12345, r"\K000", "K12345"),
        ("student_id", 12345, "000-000", "012-345"),
        ("student_id", 7, '[Blue]"S"General', "S7"),
        ("student_id", "07", '"K"@', "K07"),
        ("student_id", 12345, '_(* #,##0_);_(* (#,##0);_(* "-"_);_(@_)', "12345"),
        ("student_id", 12345, "0.00", "12345"),
        ("year_level", 1, '"Year "0', "Year 1"),
        ("percentile", 0.07, "0%", "7%"),
        ("percentile", 0.435, "0%", "43.5%"),
        ("percentile", 43, '0"%"', "43"),
        ("rt", 4.25, '0.0" s"', "4.25"),
    ],
)
def test_a_formatted_cell_is_read_as_it_is_shown(tmp_path, column, value, code, text):
    frame = read(tmp_path, formatted(value, code, column), "a.xlsx", [column])
    assert frame[column].tolist() == [text]


@pytest.mark.parametrize("code", ['[<100]"A"0;"B"0', '"K"0.00', "# ?/16"])
def test_an_id_under_a_format_that_is_not_understood_is_refused(tmp_path, code):
    message = refusal(tmp_path, formatted(7, code), "a.xlsx", ["student_id"])
    assert "row 2, column student_id: the cell's number format" in message


def merged(rows, *ranges):
    return workbook(rows, change=lambda sheet: [sheet.merge_cells(each) for each in ranges])


def test_a_cell_merged_down_is_in_each_row_that_has_a_child(tmp_path):
    rows = [["Title"], CLASSES, [1, "1A"], [2], [], [3, "1B"], [4], [5]]
    frame = read(tmp_path, merged(rows, "A1:B1", "B3:B5", "B6:C7"), "a.xlsx", CLASSES)
    assert values(frame["class_id"]) == ["1A", "1A", "1B", "1B", None]


@pytest.mark.parametrize(
    ("columns", "cells"), [(CLASSES, "A2:B2"), (("score", "student_id"), "A2:A3")]
)
def test_a_merged_heading_or_score_is_refused(tmp_path, columns, cells):
    book = merged([columns, [1, "KID1"], [1, "KID2"]], cells)
    assert "the cell is merged" in refusal(tmp_path, book, "a.xlsx", columns)


def filtered():
    def hide(sheet):
        sheet.row_dimensions[2].hidden = sheet.row_dimensions[4].hidden = True

    return workbook([["student_id", "Consent"], ["KID1", "yes"], ["KID2", "no"]], change=hide)


def test_a_hidden_row_is_refused_unless_the_policy_leaves_it_out(tmp_path):
    message = refusal(tmp_path, filtered(), "a.xlsx", ["student_id"])
    assert "row 2: the row is hidden" in message
    assert "Rows like it: 1." in message
    frame = read(tmp_path, filtered(), "a.xlsx", ["student_id"], keep={"consent": "No"})
    assert frame["student_id"].tolist() == ["KID2"]


@pytest.mark.parametrize("inline", [False, True])
def test_an_escaped_line_break_is_no_part_of_an_id(tmp_path, inline):
    stream = io.BytesIO()
    with Workbook(stream, {"constant_memory": inline}) as book:
        book.add_worksheet().write_column("C2", ["student_id", "KID1\r\n", "KID2"])
    files = {"a.xlsx": stream.getvalue(), "b.csv": "student_id\nKID3_x000D_\n"}
    frame = read(tmp_path, files, required=["student_id"])
    assert frame["student_id"].tolist() == ["KID1", "KID2", "KID3"]
    assert frame["source_row"].tolist() == [3, 4, 2]


def rewritten(book, *changes, without=""):
    with ZipFile(io.BytesIO(book)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    for old, new in changes:
        assert any(old in text for text in parts.values())
        parts = {name: text.replace(old, new) for name, text in parts.items()}
    return zipped({name: text for name, text in parts.items() if name != without})


USUAL, STRICT = "http://schemas.openxmlformats.org/", "http://purl.oclc.org/ooxml/"
WRITERS = {
    "Strict": [
        (f"{USUAL}spreadsheetml/2006/", f"{STRICT}spreadsheetml/"),
        (f"{USUAL}officeDocument/2006/", f"{STRICT}officeDocument/"),
    ],
    "an empty fill": [("<fill><patternFill /></fill>", "<fill/>")],
    "no references": [(f' r="{cell}"', "") for cell in ("A1", "B1", "A2", "B2", "1", "2")],
}


@pytest.mark.parametrize("writer", WRITERS)
def test_other_programs_workbooks_are_read_with_their_formats(tmp_path, writer):
    book = rewritten(formatted(1, '"K"000'), *WRITERS[writer])
    assert read(tmp_path, book, "a.xlsx", ["student_id"])["student_id"].tolist() == ["K001"]


def test_a_style_that_is_not_listed_is_general(tmp_path):
    book = rewritten(formatted(1, '"K"000'), without="xl/styles.xml")
    assert read(tmp_path, book, "a.xlsx", ["student_id"])["student_id"].tolist() == ["1"]


def test_a_stray_cell_far_away_is_named_before_memory_is_given_to_it(tmp_path):
    book = rewritten(formatted(1, "0"), ('r="B2"', 'r="XFD1048576"'))
    assert "sheet 1 reaches XFD1048576" in refusal(tmp_path, book, "a.xlsx", ["student_id"])


def rated(*ids):
    return [["student_id", "rating"], *([each, 3] for each in ids)]


@pytest.mark.parametrize(
    "sheets",
    [
        {"KID1": rated("KID1"), "Blank": rated(), "Two": rated("KID2")},
        {"Child 7": rated("007", "8"), "Blank": rated(), "Two": rated(9)},
        {"Ada Lee": rated("KID1", "KID1"), "Blank": rated(), "Two": rated(9)},
    ],
)
def test_tabs_that_could_be_named_for_children_are_numbered(tmp_path, sheets):
    files = read(tmp_path, workbook(**sheets), "a.xlsx")["source_file"].unique()
    assert list(files) == ["2025-T3/a.xlsx[sheet 1]", "2025-T3/a.xlsx[sheet 3]"]


def test_a_refusal_does_not_name_such_a_tab(tmp_path):
    book = workbook(Good=rated(1, 2), KID0042=[["mark", 3]])
    assert "a.xlsx[sheet 2]: the sheet holds data" in refusal(tmp_path, book, "a.xlsx")
