import pandas as pd
import pytest

from support.inputs import read, refusal, values, workbook

PLACED = ("student_id", "school_id", "rating")


def test_a_column_answers_to_whichever_of_its_headers_a_file_has(tmp_path):
    files = {"a.csv": "Id,rating\n1,3\n", "b.csv": "rating,PUPIL\n4,2\n"}
    columns = {"student_id": ["Id", "Pupil"]}
    assert read(tmp_path, files, columns=columns)["student_id"].tolist() == ["1", "2"]
    assert "columns 1 and 2" in refusal(tmp_path, "Id,Pupil,rating\n1,2,3\n", columns=columns)


def test_a_files_own_column_comes_before_its_name_and_its_name_before_a_constant(tmp_path):
    files = {
        "school A.csv": "student_id,school_id,rating\n1,own,3\n",
        "school B.csv": "student_id,rating\n2,3\n",
        "other.csv": "student_id,rating\n3,3\n",
    }
    layouts = [{"files": r"T3/School (?P<school_id>\w)"}]
    frame = read(tmp_path, files, required=PLACED, layouts=layouts, constants={"school_id": "C"})
    assert frame.set_index("student_id")["school_id"].to_dict() == {"1": "own", "2": "B", "3": "C"}


def test_the_first_layout_whose_name_and_title_both_match_applies(tmp_path):
    files = {
        "a.csv": "Report,\n\nSchool:,Hill Top\nstudent_id,rating\n1,3\n",
        "b.xlsx": workbook([["Campus 7"], ["student_id", "mark"], [2, 4]]),
        "c.csv": "student_id,rating\nZoë,5\n".encode("utf-16"),
    }
    layouts = [
        {"files": "none", "title": "School", "constants": {"school_id": "wrong"}},
        {"title": r"Report\nSchool: (?P<school_id>.+)"},
        {"title": r"^Campus (?P<school_id>\d)$", "columns": {"rating": "mark"}},
        {"encoding": "utf-16", "constants": {"school_id": "rest"}},
    ]
    frame = read(tmp_path, files, required=PLACED, layouts=layouts)
    assert frame[list(PLACED)].to_numpy().tolist() == [
        ["1", "Hill Top", "3"],
        ["2", "7", "4"],
        ["Zoë", "rest", "5"],
    ]


def test_a_file_that_no_layout_matches_is_told_so(tmp_path):
    layouts = [{"title": "School: (?P<school_id>.+)"}]
    message = refusal(tmp_path, "student_id,rating\nKID1,3\n", required=PLACED, layouts=layouts)
    assert "column school_id: missing" in message
    assert "None of [[ratings.layouts]] matches" in message


def table(*ids):
    return [["student_id", "rating"], *([each, 3] for each in ids)]


def test_every_sheet_with_our_columns_is_read_under_its_own_name(tmp_path):
    book = workbook(Notes=[["Ratings"], ["by class"]], A=table(1), Empty=table(), B=table(2))
    frame = read(tmp_path, book, "a.xlsx")
    assert values(frame["source_file"]) == ["2025-T3/a.xlsx[A]", "2025-T3/a.xlsx[B]"]


def hide(sheet):
    sheet.sheet_state = "hidden"
    sheet.parent.active = 1


UNREAD = {
    "another header": ([["student_id", "mark"], ["KID1", 3]], None, "its header lacks rating"),
    "no header": ([["KID1", 3]], None, "no header that we know"),
    "far down": ([[]] * 60 + table("KID1"), None, "no header that we know"),
    "hidden": (table("KID1"), hide, "the sheet is hidden"),
}


@pytest.mark.parametrize("fault", UNREAD)
def test_another_sheet_with_data_is_refused_until_the_policy_names_the_sheets(tmp_path, fault):
    rows, change, cause = UNREAD[fault]
    book = workbook(Other=rows, Good=table(2), change=change)
    message = refusal(tmp_path, book, "a.xlsx")
    assert "a.xlsx[Other]" in message
    assert cause in message
    assert read(tmp_path, book, "a.xlsx", sheets=["good"])["student_id"].tolist() == ["2"]


def test_a_hidden_sheet_never_wins_over_a_visible_one_that_lacks_a_column(tmp_path):
    book = workbook(Old=table("KID1"), New=[["student_id", "mark"], ["KID2", 3]], change=hide)
    assert "a.xlsx[Old]: the sheet is hidden" in refusal(tmp_path, book, "a.xlsx")


def test_a_list_of_ids_on_a_second_sheet_is_not_taken_for_notes(tmp_path):
    book = workbook([["student_id"], ["KID1"]], [["KID2"]])
    assert "holds data" in refusal(tmp_path, book, "a.xlsx", required=["student_id"])


def test_a_pattern_chooses_sheets_and_a_misspelt_name_is_refused(tmp_path):
    book = workbook(School_1=table(1), School_2=table(2), Totals=table("KID3"))
    layouts = [{"sheets": r"school_(?P<school_id>\d)"}]
    frame = read(tmp_path, book, "a.xlsx", PLACED, layouts=layouts)
    assert frame["school_id"].tolist() == ["1", "2"]
    assert 'no sheet "Skool 2"' in refusal(tmp_path, book, "a.xlsx", sheets=["School 1", "Skool 2"])


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.parquet"])
def test_keep_leaves_out_rows_unjudged_and_blanks_empties_cells(tmp_path, name):
    rows = [["1", -99, "Student", None], ["T1;T2", 2, "teacher", None], ["9", 9, "student", "on"]]
    rows += [["4", 4, "student", "gone"]]
    frame = pd.DataFrame(rows, columns=["student_id", "rating", "Role", "status"])
    content = {
        "a.csv": frame.astype({"rating": float}).to_csv(index=False),
        "a.xlsx": workbook([list(frame), *rows]),
        "a.parquet": frame.to_parquet(),
    }[name]
    layouts = [{"keep": {"status": ["on", ""]}, "blanks": {"rating": [-99, "9"]}}]
    kept = read(tmp_path, content, name, keep={"role": "student"}, layouts=layouts)
    assert values(kept["student_id"]) == list(kept["student_id"].cat.categories) == ["1", "9"]
    assert values(kept["rating"]) == [None, None]


def test_a_file_that_lacks_the_column_of_keep_is_refused(tmp_path):
    message = refusal(tmp_path, "student_id,rating\nKID1,3\n", keep={"role": "student"})
    assert "column role: missing from the header" in message
