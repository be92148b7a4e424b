import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from support.contract import HEADER, ROWS, TERM, export, given
from support.inputs import values, workbook

PLACE = ["source_file", "source_row"]


def responses(*arguments, **options):
    return given(*arguments, **options).build("responses")["responses"]


def aside(name):
    entry = {"file": f"{TERM}/{name}", "reason": "Re-export requested", "approved_by": "Data lead"}
    return {"responses": {"set_aside": [entry]}}


def test_janisons_export_reads_through_policy_alone(tmp_path):
    text = (
        "Given Name,Identifier,Test Identifier,Question Identifier,Score,Answer Duration\n"
        "Ava,007,AADD_2025,AADD_Prac1,1,9\n"
        "Ava,007,AADD_2025,AADD_001,1,4\n"
        "Ben,7,MNC0-100_2025,TRANS_INTRO_1,,20\n"
    )
    columns = {
        "student_id": "Identifier",
        "probe": "Test Identifier",
        "item_id": "Question Identifier",
        "rt": "Answer Duration",
    }
    policy = {"responses": {"columns": columns, "constants": {"year_level": "Year 1"}}}
    rows = responses(tmp_path, text, policy)
    shown = ["student_id", "year_level", "probe", "family", "is_attempted", "is_practice", "rt_sec"]
    assert rows[shown].to_numpy().tolist() == [
        ["007", "year1", "AADD", "arithmetic", True, False, 4],
        ["007", "year1", "AADD", "arithmetic", True, True, 9],
        ["7", "year1", "MNC0-100", "missing_number", False, True, 20],
    ]
    assert "Ava" not in rows.to_csv()


def test_a_file_delivered_twice_adds_only_duplicates(tmp_path):
    sheet = [line.split(",") for line in export().splitlines()]
    rows = responses(tmp_path, {"a.csv": export(), "b.xlsx": workbook(sheet)})
    assert values(rows["skipped_as"]) == [None, "duplicate"] * 6
    assert set(rows.loc[rows["skipped_as"].isna(), "source_file"]) == {f"{TERM}/a.csv"}
    assert rows["time_fault"].isna().all()


@pytest.mark.parametrize("time", ["", "0", "-1", "inf", "soon", "4.5", '"1,234"', "9" * 40_000])
def test_no_time_changes_any_other_column(tmp_path, time):
    rows = [*ROWS, ROWS[0]]
    changed = [f"{row.rpartition(',')[0]},{time}" for row in rows[:3]] + rows[3:]
    before, after = (responses(tmp_path, export(rows=r)) for r in (rows, changed))
    others = before.columns.drop(["rt_sec", "time_fault"])
    assert_frame_equal(before[others], after[others])


@pytest.mark.parametrize(
    ("files", "fault"),
    [
        ({"a.csv": export(header=f"{HEADER},rt", rows=[f"{ROWS[0]},5"])}, "no_column"),
        (
            {
                "a.parquet": pd.DataFrame([ROWS[0].split(",")], columns=HEADER.split(","))
                .assign(rt=[[1, 2]])
                .to_parquet()
            },
            "unreadable",
        ),
    ],
    ids=["two time columns", "lists for times"],
)
def test_a_time_column_that_cannot_be_read_is_only_recorded(tmp_path, files, fault):
    assert responses(tmp_path, files)["time_fault"].tolist() == [fault]


def test_a_withdrawn_students_rows_keep_only_their_place_and_trip_no_rule(tmp_path):
    text = export("KID9X,year9,nonsense,,7,-1", "KID9X,year1,AADD,q1,1,4")
    inputs = given(tmp_path, text, gone=["KID9X"])
    assert inputs.failures("responses") == {}
    tables = inputs.build("responses")
    rows = tables["responses"].query("skipped_as == 'withdrawn'").drop(columns="term")
    assert rows["source_row"].tolist() == [8, 9]
    assert set(rows.dropna(axis="columns", how="all")) == {*PLACE, "skipped_as"}
    assert "KID9X" not in tables["responses"]["student_id"].cat.categories
    assert "KID9X" not in set(tables["responses.students"]["student_id"])


@pytest.mark.parametrize(
    ("name", "content", "rows"),
    [
        ("b.csv", "Title\nstudent_id,points\nKID8X,1\n\nKID9X,5\n", [3, 5]),
        ("b.csv", export(rows=["KIDé,1", "KID9X"]).encode("cp1252"), [2, 3]),
        ("b.xlsx", b"PK\x03\x04 cut short", []),
    ],
    ids=["lacks columns", "another encoding", "half a workbook"],
)
def test_a_set_aside_file_need_not_be_readable(tmp_path, name, content, rows):
    tables = given(tmp_path, {"a.csv": export(), name: content}, aside(name)).build("responses")
    ledger = tables["responses"].query("skipped_as == 'set_aside'")
    assert ledger["source_row"].tolist() == rows
    assert ledger["student_id"].isna().all()
    assert tables["responses.files"]["n_rows"].tolist() == [6, len(rows)]


def test_a_term_whose_only_file_is_set_aside_has_a_ledger_and_no_clean_rows(tmp_path):
    inputs = given(tmp_path, export(), aside("a.csv"))
    tables = inputs.build("responses", "clean_rt_rows", "rounding_bounds", "term_summary")
    assert tables["clean_rt_rows.excluded"]["reason"].tolist() == ["set_aside"] * 6
    assert tables["rounding_bounds"].empty


def test_a_student_takes_the_school_that_most_of_their_rows_give(tmp_path):
    schools = [("q1", "Z"), ("q2", "B"), ("q3", "Z"), ("q4", ""), ("q5", ""), ("q6", "")]
    rows = [f"KID1X,F,MQ1-10,{item},1,4,{school}" for item, school in schools]
    text = export("KID2X,F,MQ1-10,q1,1,4,", header=f"{HEADER},school_id", rows=rows)
    students = given(tmp_path, text).build("responses")["responses.students"]
    assert values(students["school_id"]) == ["Z", None]


@pytest.mark.parametrize(
    ("rule", "row"),
    [
        ("item_id_present", "KID1X,F,MQ1-10,,1,4,1,,"),
        ("score_readable", "KID1X,F,MQ1-10,q1,right,4,1,,"),
        ("score_in_range", "KID1X,F,MQ1-10,q1,0.5,4,1,,"),
        ("score_in_range", "KID1X,F,BNL0-20,q1,1.5,4,1,,"),
        ("position_readable", "KID1X,F,MQ1-10,q1,1,4,0,,"),
        ("is_attempted_readable", "KID1X,F,MQ1-10,q1,1,4,1,maybe,"),
        ("is_practice_readable", "KID1X,F,MQ1-10,q1,1,4,1,,maybe"),
    ],
)
def test_a_bad_cell_blocks_by_its_own_rule_alone(tmp_path, rule, row):
    text = export(header=f"{HEADER},position,is_attempted,is_practice", rows=[row])
    failed = given(tmp_path, text).failures("responses")
    assert list(failed) == [rule]
    assert failed[rule].blocking
    assert failed[rule].messages[0].startswith(f"{TERM}/a.csv, row 2, column ")


def test_lost_zeros_a_cut_cell_a_mistyped_header_and_a_set_aside_file_only_warn(tmp_path):
    files = {
        "a.csv": export(rows=["007,F,MQ1-10,q1,1,4"]),
        "b.csv": export(rows=["7,F,MQ1-10,q2,1,45"])[:-2],
        "c.csv": export(),
    }
    policy = aside("c.csv")
    policy["responses"]["columns"] = {"school_id": "Skool"}
    failed = given(tmp_path, files, policy).failures("responses")
    rules = {"ids_spelt_alike", "last_line_ended", "named_columns_found", "no_file_set_aside"}
    assert set(failed) == rules
    assert failed["last_line_ended"].n_failed == 1
    assert not any(check.blocking for check in failed.values())
    assert f"{TERM}/a.csv, row 2" in failed["ids_spelt_alike"].messages[0]
