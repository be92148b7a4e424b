import pandas as pd
import pytest

from rt_platform.base.policy.model import Policy
from support.outcomes import (
    PAT_HEADER,
    RATINGS_HEADER,
    ROSTER_HEADER,
    Year,
    lines,
    policy_with,
)

GOOD = {
    "pat": ("pat_records", PAT_HEADER, "KID1X,s1,year1,PAT Maths,101.5,55,3.1,31-10-2025"),
    "ratings": ("teacher_ratings", RATINGS_HEADER, "KID1X,s1,year1,3"),
    "roster": ("roster", ROSTER_HEADER, "KID1X,s1,year1"),
}


def built(tmp_path, kind, *rows, **options):
    asset, header, good = GOOD[kind]
    return Year(tmp_path, **options).deliver(**{kind: lines(header, good, *rows)}).build(asset)


@pytest.mark.parametrize(
    ("kind", "row", "check", "column"),
    [
        ("pat", ",s1,year1,,99,,,1/11/2025", "student_id_present", "student_id"),
        ("pat", "KID2X,,year1,,99,,,1/11/2025", "school_id_present", "school_id"),
        ("pat", "KID2X,s1,KID3X,,99,,,1/11/2025", "year_level_known", "year_level"),
        ("pat", "KID2X,s1,year1,KID3X,99,,,1/11/2025", "pat_type_known", "pat_type"),
        ("pat", "KID2X,s1,year1,,KID3X,,,1/11/2025", "scale_score_readable", "scale_score"),
        ("pat", "KID2X,s1,year1,,999,,,1/11/2025", "scale_score_plausible", "scale_score"),
        ("pat", "KID2X,s1,year1,,99,high,,1/11/2025", "percentile_readable", "percentile"),
        ("pat", "KID2X,s1,year1,,99,101,,1/11/2025", "percentile_in_range", "percentile"),
        ("pat", "KID2X,s1,year1,,99,,low,1/11/2025", "se_readable", "se"),
        ("pat", "KID2X,s1,year1,,99,,-1,1/11/2025", "se_not_negative", "se"),
        ("pat", "KID2X,s1,year1,,99,,,10/31/2025", "tested_on_readable", "tested_on"),
        ("pat", "KID2X,s1,year1,,99,,,", "tested_on_readable", "tested_on"),
        ("pat", "KID2X,s1,year1,,99,,,1/11/2023", "tested_in_year", "tested_on"),
        ("pat", "KID1X,s1,year1,PAT Maths,101.5,55,4,2025-10-31", "one_row_per_sitting", "se"),
        ("ratings", "KID2X,s1,year1,6", "rating_in_range", "rating"),
        ("ratings", "KID2X,s1,year1,0", "rating_in_range", "rating"),
        ("ratings", "KID2X,s1,year1,2.5", "rating_in_range", "rating"),
        ("ratings", "KID2X,s1,year1,KID3X", "rating_readable", "rating"),
        ("ratings", "KID1X,s1,year1,4", "one_rating_per_student", "rating"),
        ("ratings", "KID2X,s1,year9,4", "year_level_known", "year_level"),
        ("roster", "KID1X,s1,foundation", "one_row_per_student", "year_level"),
        ("roster", ",s1,year1", "student_id_present", "student_id"),
    ],
)
def test_a_fault_blocks_and_is_located_without_an_id(tmp_path, kind, row, check, column):
    year = built(tmp_path, kind, row)
    assert list(year.failed) == [check]
    problem, remedy = year.failed[check].messages
    assert problem.startswith(f"2025/{kind}.csv, row 3, column {column}: ")
    assert "KID" not in problem + remedy
    assert not year.tables


def test_two_ratings_for_a_child_name_both_rows(tmp_path):
    year = built(tmp_path, "ratings", "KID1X,s1,year1,4")
    assert "2025/ratings.csv, row 2" in year.failed["one_rating_per_student"].messages[0]


def test_the_policy_sets_the_rating_scale(tmp_path):
    year = built(tmp_path, "ratings", "KID2X,s1,F,7", rules=policy_with(rating_categories=7))
    assert year["teacher_ratings"]["rating"].tolist() == [3, 7]


def test_dates_are_day_first_or_iso(tmp_path):
    spellings = ["03/11/2025", "2025-11-03", "03-11-2025 09:15:00"]
    year = built(tmp_path, "pat", *(f"Z{n},s1,F,,80,,,{day}" for n, day in enumerate(spellings)))
    assert year["pat_records"]["tested_on"][1:].tolist() == [pd.Timestamp("2025-11-03")] * 3


def test_a_blank_type_is_its_own_and_a_blank_se_is_zero(tmp_path):
    record = built(tmp_path, "pat", "KID2X,s1,F,,80,,,1/11/2025")["pat_records"].iloc[1]
    assert (record.pat_type, record.gated, record.se) == ("PAT type missing", True, 0)


def test_an_adaptive_record_is_kept_outside_the_gate(tmp_path):
    records = built(tmp_path, "pat", "KID2X,s1,F,pat maths adaptive,300,,,1/11/2025")["pat_records"]
    assert records[["pat_type", "gated"]].iloc[1].tolist() == ["PAT Maths Adaptive", False]


def test_every_row_is_kept_or_in_the_ledger_and_a_withdrawn_one_is_never_judged(tmp_path):
    rows = ["KID1X,s1,Year 1,3.0", "KID2X,s1,F,", "GONE,s1,nonsense,99", "KID1X,s1,year1,"]
    year = built(tmp_path, "ratings", *rows, gone=("GONE",))
    assert year["teacher_ratings"]["source_row"].tolist() == [2]
    assert year["teacher_ratings.excluded"].set_index("source_row")["reason"].to_dict() == {
        3: "duplicate",
        4: "no_result",
        5: "withdrawn",
        6: "no_result",
    }
    assert year["teacher_ratings.students"]["student_id"].tolist() == ["KID1X", "KID2X"]


def test_letters_words_and_numerals_take_the_policys_numbers(tmp_path):
    labels = {"A": 5, "A-": 4, "Well below": 1, "3": 2}
    rows = [f"Z{n},s1,F,{typed}" for n, typed in enumerate(["a", "A-", "WELL  below", "3.0", "4"])]
    year = built(tmp_path, "ratings", *rows, rules=Policy(ratings={"labels": labels}))
    assert year["teacher_ratings"]["rating"].tolist() == [2, 5, 4, 1, 2, 4]


def ledger(year, asset):
    return year[f"{asset}.excluded"].set_index("source_row")["reason"].to_dict()


def test_the_rating_nearest_the_reference_date_counts_and_then_the_later(tmp_path):
    rows = ["1,s1,F,2,2025-06-20", "1,s2,F,3,2025-11-20", "1,s2,F,,2025-12-01"]
    rows += ["2,s1,F,5,2025-12-03", "2,s1,F,4,2025-11-29", "3,s1,F,1,"]
    year = Year(tmp_path).deliver(ratings=lines(f"{RATINGS_HEADER},rated_on", *rows))
    year.build("teacher_ratings")
    assert year["teacher_ratings"]["rating"].tolist() == [3, 5, 1]
    assert ledger(year, "teacher_ratings") == {2: "superseded", 4: "no_result", 6: "superseded"}


@pytest.mark.parametrize(
    ("kind", "rows", "check"),
    [
        ("ratings", ["1,s1,F,2,", "1,s1,F,3,2025-12-01"], "one_rating_per_student"),
        ("ratings", ["1,s1,F,2,2025-12-01", "1,s1,F,3,2025-12-01"], "one_rating_per_student"),
        ("ratings", ["1,s1,F,2,soon"], "rated_on_readable"),
        ("ratings", ["1,s1,F,,", "2,s1,F,NA,"], "file_has_scores"),
        ("ratings", [], "file_has_scores"),
        ("roster", ["1,s1,F,2025-02-01", "1,s2,F,2025-02-01"], "one_row_per_student"),
        ("roster", ["1,s1,F,soon"], "enrolled_on_readable"),
    ],
)
def test_rows_that_their_dates_cannot_order_or_a_file_with_no_rating_block(
    tmp_path, kind, rows, check
):
    asset, header, _ = GOOD[kind]
    dated = f"{header},{'rated_on' if kind == 'ratings' else 'enrolled_on'}"
    assert list(Year(tmp_path).deliver(**{kind: lines(dated, *rows)}).build(asset).failed) == [
        check
    ]


def test_a_child_who_moved_is_in_the_school_and_class_of_their_latest_enrolment(tmp_path):
    rows = ["1,s2,F,FB,20/07/2025", "1,s1,F,FA,01/02/2025", "2,s1,F,FA,", "2,s3,F,,01/05/2025"]
    year = Year(tmp_path).deliver(roster=lines(f"{ROSTER_HEADER},class_id,enrolled_on", *rows))
    enrolled = year.build("roster")["roster"][["school_id", "class_id"]].fillna("")
    assert enrolled.to_numpy().tolist() == [["s2", "FB"], ["s3", ""]]
    assert ledger(year, "roster") == {3: "superseded", 4: "superseded"}
    assert len(year["roster.students"]) == 4


def test_the_policy_may_say_that_a_later_row_is_a_later_enrolment(tmp_path):
    rules = Policy(roster={"in_order_of_enrolment": True})
    year = built(tmp_path, "roster", "KID1X,s2,year1", "KID1X,s1,year1", rules=rules)
    assert year["roster"][["school_id", "source_row"]].to_numpy().tolist() == [["s1", 4]]


def test_the_roster_keeps_its_subgroups_and_nothing_else(tmp_path):
    year = Year(tmp_path, Policy.model_validate({"responses": {"subgroups": ["sex"]}}))
    year.deliver(roster=lines(f"{ROSTER_HEADER},sex,name", "1,s1,F,f,Ada")).build("roster")
    assert year["roster"].iloc[0].dropna().tolist() == [
        "1",
        "s1",
        "foundation",
        "2025/roster.csv",
        2,
        "f",
    ]
