from datetime import datetime
from decimal import Decimal

import pandas as pd
import pytest

from rt_platform.base.inputs import cells, grid, limits
from support.inputs import read, refusal, values, workbook

PLAIN = "student_id,rating\n007,3\nKID2,4\n"
SHEET = [["student_id", "rating"], ["007", 3], ["KID2", 4]]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        pytest.param(PLAIN, [2, 3], id="plain"),
        pytest.param(PLAIN.replace(",", ";"), [2, 3], id="semicolons"),
        pytest.param(PLAIN.replace(",", "\t"), [2, 3], id="tabs"),
        pytest.param("\ufeff" + PLAIN.replace("\n", "\r\n"), [2, 3], id="from Windows"),
        pytest.param(PLAIN.replace("\n", "\r"), [2, 3], id="carriage returns"),
        pytest.param(PLAIN.rstrip(), [2, 3], id="no final line end"),
        pytest.param(' Student ID , RATING\n 007 , "3"\nKID2\u00a0,4\n', [2, 3], id="spaces"),
        pytest.param("Ratings; 2025\n\n" + PLAIN, [4, 5], id="title rows"),
        pytest.param("student_id,rating\n\n007,3\n,\n  \nKID2,4\n\n", [3, 6], id="empty rows"),
        pytest.param("student_id,rating\n007,3,\nKID2,4,\n", [2, 3], id="rows end in a comma"),
        pytest.param("student_id,rating,\n007,3\nKID2,4\n", [2, 3], id="header ends in a comma"),
        pytest.param("student_id,rating\n007,3\nstudent_id,rating\nKID2,4\n", [2, 4], id="joined"),
        pytest.param('student_id,n,rating\n007,"a\nb",3\nKID2,,4\n', [2, 3], id="two-line cell"),
        pytest.param('student_id,rating\n="007",3\nKID2,4\n', [2, 3], id="guarded zeros"),
    ],
)
def test_a_resaved_file_gives_the_same_cells_and_the_rows_that_a_spreadsheet_shows(
    tmp_path, text, rows
):
    frame = read(tmp_path, text)
    assert frame[["student_id", "rating"]].to_numpy().tolist() == [["007", "3"], ["KID2", "4"]]
    assert frame["source_row"].tolist() == rows


def test_the_four_formats_stack_in_order_of_file_and_row(tmp_path):
    parquet = pd.DataFrame({"student_id": ["007", "KID2"], "rating": [3.0, 4.0]}).to_parquet()
    files = {"a.CSV": PLAIN, "b.tsv": PLAIN.replace(",", "\t"), "c.xlsx": workbook(SHEET)}
    frame = read(tmp_path, files | {"d.parquet": parquet})
    assert frame["student_id"].tolist() == ["007", "KID2"] * 4
    assert frame["rating"].tolist() == ["3", "4"] * 4
    assert frame["source_row"].tolist() == [2, 3] * 4
    assert frame["source_file"].iloc[-1] == "2025-T3/d.parquet"


def test_row_numbers_hold_across_batches(tmp_path):
    numbers = range(2, 2 * grid.BATCH_ROWS + 10)
    lines = ("" if number % 7 == 0 else f"{number},1" for number in numbers)
    frame = read(tmp_path, "student_id,rating\n" + "\n".join(lines))
    assert frame["source_row"].tolist() == [number for number in numbers if number % 7]
    assert frame["student_id"].astype(int).tolist() == frame["source_row"].tolist()


def test_rows_above_a_later_and_fuller_header_are_not_taken_for_a_title(tmp_path):
    text = PLAIN + "student_id,rating,se\nKID3,1,2\n"
    assert "row 4" in refusal(tmp_path, text, optional=["se"])


def test_a_constant_fills_only_the_files_that_lack_the_column(tmp_path):
    frame = read(tmp_path, {"a.csv": PLAIN, "b.csv": "student_id\n9\n"}, constants={"rating": 1})
    assert frame["rating"].tolist() == ["3", "4", "1"]


def test_an_absent_optional_column_and_missing_value_marks_are_null(tmp_path):
    frame = read(tmp_path, "student_id,rating\nNA,#N/A\nNone,null\n", optional=["se"])
    assert values(frame["student_id"]) == [None, "None"]
    assert values(frame["rating"]) == values(frame["se"]) == [None, None]


def test_acers_workbook_reads_through_policy_alone_and_its_names_are_dropped(tmp_path):
    sheet = [
        ["PAT Maths Adaptive: group report"],
        [],
        ["Family name", "DOB", "Unique ID", "Completed", "Scale"],
        ["Nguyen", datetime(2019, 2, 1), 12345, "31-10-2025 09:15:00", 98.5],
        ["Smith", datetime(2019, 3, 1), "A7", datetime(2025, 11, 3, 10), 101],
    ]
    columns = {"student_id": "Unique ID", "tested_on": "Completed", "scale_score": "Scale"}
    frame = read(tmp_path, workbook([["Notes"]], sheet), "a.xlsx", list(columns), columns=columns)
    assert list(frame) == [*columns, "source_file", "source_row"]
    assert frame["student_id"].tolist() == ["12345", "A7"]
    assert frame["source_row"].tolist() == [4, 5]
    days = cells.dates(frame["tested_on"]).values
    assert days.tolist() == [pd.Timestamp("2025-10-31"), pd.Timestamp("2025-11-03")]


def test_ids_that_became_floats_are_restored_and_leading_zeros_are_kept(tmp_path):
    def pad(sheet):
        sheet["A2"].number_format = "000"

    files = {
        "a.csv": "student_id,rating\n12345.0,1\n007,1\n7,1\n12e45678,1\n",
        "b.xlsx": workbook([["student_id", "rating"], [7, 1], [123456789012.0, 1]], change=pad),
        "c.parquet": pd.DataFrame({"student_id": [123456789012.0], "rating": [1]}).to_parquet(),
        "d.parquet": pd.DataFrame({"student_id": [Decimal("120.000")], "rating": [1]}).to_parquet(),
    }
    expected = ["12345", "007", "7", "12e45678", "007", "123456789012", "123456789012", "120"]
    assert read(tmp_path, files)["student_id"].tolist() == expected


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "student_id,rating\n1.23E+11,1\n", "digits may be lost"),
        ("a.xlsx", workbook([SHEET[0], [1234567890123450000, 1]]), "digits may be lost"),
        (
            "a.parquet",
            pd.DataFrame({"student_id": [123456789], "rating": [1]}, dtype="float32").to_parquet(),
            "digits may be lost",
        ),
        ("a.csv", "student_id,rating\n#REF!,1\n", "a spreadsheet's error"),
        ("a.xlsx", workbook([SHEET[0], ["=B2", 1]]), "a formula with no result"),
        ("a.csv", "student_id,rating\nKID1;KID2,1\n", "several ids"),
        ("a.csv", 'student_id,rating\n"12,345",1\n', "a formatted number"),
        ("a.csv", "student_id,rating\nTotal,1\n", "a total"),
    ],
    ids=range(8),
)
def test_a_damaged_id_is_refused_at_its_row(tmp_path, name, content, cause):
    message = refusal(tmp_path, content, name)
    assert f"{name}, row 2, column student_id" in message
    assert cause in message


UNREADABLE = {
    "cut within a row": ("a.csv", PLAIN + "KID3", "row 4, column 2: the row ends after 1 of 2"),
    "cut within quotes": ("a.csv", PLAIN + 'KID3,"4', "row 4: a quotation mark"),
    "padded with zeros": ("a.csv", PLAIN + "KID3,4\0\0\0", "half-copied"),
    "an extra cell": ("a.csv", PLAIN + "KID3,Jo,4\n", "row 4: it has 3 cells"),
    "cut workbook": ("a.xlsx", workbook(SHEET)[:-200], "not a whole .xlsx workbook"),
    "text named .xlsx": ("a.xlsx", PLAIN, "not a whole .xlsx workbook"),
    "cut Parquet": ("a.parquet", pd.DataFrame({"a": [1]}).to_parquet()[:-20], "not a whole Parq"),
    "no bytes": ("a.csv", "", "the file is empty"),
    "another format": ("a.xls", PLAIN, "only .csv, .tsv, .xlsx, .parquet"),
    "no header": ("a.csv", "KID1,3\nKID2,4\n", "none of the first 50 rows is a header"),
    "a missing column": ("a.csv", "student_id\nKID1\n", "row 1, column rating: missing"),
    "a header twice": ("a.csv", "student_id,rating,rating\nKID1,1,2\n", "columns 2 and 3"),
    "too wide": ("a.csv", PLAIN + "," * 16_384, "row 4: it is over the limit of 16,384 columns"),
    "a long cell": ("a.csv", PLAIN + "KID3," + "x" * 40_000, "row 4, column 2: a cell is over"),
    "a huge cell": ("a.csv", PLAIN + "KID3," + "x" * 400_000, "row 4, column 2: a cell is"),
    "a long Parquet cell": (
        "a.parquet",
        pd.DataFrame({"student_id": ["1", "2"], "rating": ["1", "x" * 40_000]}).to_parquet(),
        "row 3, column rating: a cell is over the limit",
    ),
}


@pytest.mark.parametrize("fault", UNREADABLE)
def test_an_unreadable_file_is_refused_with_its_cause(tmp_path, fault):
    name, content, cause = UNREADABLE[fault]
    message = refusal(tmp_path, content, name)
    assert message.startswith(f"2025-T3/{name}")
    assert cause in message


@pytest.mark.parametrize(
    ("limit", "name", "content"),
    [
        ("MAX_FILE_BYTES", "a.csv", PLAIN),
        ("MAX_ROWS", "a.csv", PLAIN),
        ("MAX_ROWS", "a.parquet", pd.DataFrame({"a": [1, 2]}).to_parquet()),
        ("MAX_UNPACKED_WORKBOOK_BYTES", "a.xlsx", workbook(SHEET)),
    ],
    ids=range(4),
)
def test_a_file_past_a_size_limit_is_refused(tmp_path, monkeypatch, limit, name, content):
    monkeypatch.setattr(limits, limit, 1)
    assert "over the limit" in refusal(tmp_path, content, name)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused_by_naming_the_key_that_reads_it(tmp_path, encoding):
    content = "student_id,rating\nKIDé,3\n".encode(encoding)
    assert "`encoding` under [ratings]" in refusal(tmp_path, content)
    assert read(tmp_path, content, encoding=encoding)["student_id"].tolist() == ["KIDé"]


def test_one_refusal_names_every_unreadable_file(tmp_path):
    message = refusal(tmp_path, {"a.csv": "", "b.csv": PLAIN, "c.xlsx": PLAIN})
    assert [line.split(":")[0] for line in message.splitlines()] == [
        "2025-T3/a.csv",
        "2025-T3/c.xlsx",
    ]
