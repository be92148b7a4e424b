from datetime import date

import pandas as pd
import pytest

from rt_platform.base.inputs.enrolments import enrolled_in
from rt_platform.base.inputs.names import read_names
from rt_platform.base.inputs.schools import one_spelling
from rt_platform.base.policy.loading import parse_policy
from rt_platform.base.policy.model import Policy
from rt_platform.errors import PolicyError
from support.contract import delivered
from support.outcomes import ROSTER_HEADER, Year, lines

TERMS = ["2025-T1", "2025-T3", "2025-T4"]


def roster_of(tmp_path, *rows, **policy):
    year = Year(tmp_path, Policy(**policy))
    return year.deliver(roster=lines(f"{ROSTER_HEADER},enrolled_on,left_on", *rows)).build("roster")


@pytest.mark.parametrize(
    ("rows", "schools"),
    [
        (["A,,"], "A A A"),
        (["A,2025-10-20,"], "(A) (A) A"),
        (["A,,2025-06-30"], "A (A) (A)"),
        (["A,,2025-07-01"], "A A (A)"),
        (["B,2025-09-30,", "A,,"], "A B B"),
        (["B,2099-02-01,", "A,2025-01-28,"], "A A A"),
        (["A,0001-01-01,2025-05-01", "B,2025-05-02,9999-12-31"], "A B B"),
        (["B,,", "A,,2025-05-01"], "A B B"),
        (["A,2025-01-28,2025-03-01", "B,2025-10-05,"], "A (A) B"),
        (["A,2025-01-28,", "B,2025-07-10,2025-08-10"], "A B A"),
        (["A,2025-08-01,2025-08-02", "B,2025-11-01,"], "(A) A B"),
    ],
)
def test_a_child_is_where_they_were_in_each_term(tmp_path, rows, schools):
    """A school in brackets is that of a child who was not enrolled in that term."""
    year = roster_of(tmp_path, *(f"1,{row[0]},F{row[1:]}" for row in rows))
    placed = enrolled_in(year["roster.enrolments"], TERMS, Policy().calendar)
    found = placed["school_id"].where(placed["is_enrolled"], "(" + placed["school_id"] + ")")
    assert " ".join(found) == schools


def test_the_policys_dates_replace_a_quarter_and_each_year_has_its_own_roster(tmp_path):
    enrolments = roster_of(tmp_path, "1,A,F,2025-04-02,")["roster.enrolments"].assign(year="2025")
    calendar = Policy(calendar={"terms": {"2025-T1": ["2025-01-28", "2025-04-04"]}}).calendar
    placed = enrolled_in(enrolments, ["2025-T1", "2026-T1"], calendar)
    assert placed[["term", "is_enrolled"]].to_numpy().tolist() == [["2025-T1", True]]
    assert calendar.days_of("2025-T4") == (date(2025, 10, 1), date(2025, 12, 31))
    assert enrolled_in(enrolments[:0], TERMS, calendar).empty


@pytest.mark.parametrize(
    "terms",
    [
        {"2025-T1": ["2025-04-04", "2025-01-28"]},
        {"2025-T1": ["2052-01-28", "2052-04-04"]},
        {"2025-T1": ["2025-01-28", "2025-07-04"], "2025-T2": ["2025-04-22", "2025-07-04"]},
    ],
)
def test_impossible_term_dates_are_refused(terms):
    with pytest.raises(PolicyError, match=r"calendar\.terms"):
        parse_policy({"calendar": {"terms": terms}})


def test_an_enrolment_after_the_year_moves_nobody(tmp_path):
    year = roster_of(tmp_path, "1,A,F,2025-01-28,", "1,B,F,2099-02-01,")
    assert year["roster"]["school_id"].tolist() == ["A"]


@pytest.mark.parametrize(
    ("rows", "check"),
    [
        (["1,A,F,2025-03-01,2025-02-01"], "left_after_enrolling"),
        (["1,A,F,,soon"], "left_on_readable"),
        (["1,A,F,,", "1,B,F,,", "1,C,F,2025-09-01,"], "one_row_per_student"),
    ],
)
def test_enrolments_that_cannot_be_ordered_block(tmp_path, rows, check):
    assert list(roster_of(tmp_path, *rows).failed) == [check]


def test_a_school_has_one_spelling(tmp_path):
    rows = ["1,0042,F,,", "2,42,F,,", "3,42,F,,", "4,Hill,F,,", "5,HILL,F,,", "6,Hill,F,,"]
    schools = roster_of(tmp_path, *rows)["roster"]["school_id"]
    assert schools.tolist() == ["0042"] * 3 + ["Hill"] * 3
    exported = pd.Series(["042", "hill", None, "Vale"], dtype="str")
    assert one_spelling(exported, schools).fillna("").tolist() == ["0042", "Hill", "", "Vale"]


def test_names_are_read_as_typed_and_a_broken_file_costs_only_its_own(tmp_path):
    header = f"{ROSTER_HEADER},Given Name,family_name"
    files = {"a.csv": lines(header, "1,A,F,Nan,Na", "2,A,F,,Null", "3,A,F,,"), "b.csv": "x\n"}
    policy = Policy(roster={"names": ["Given name", "Family name"]})
    assert read_names(delivered(tmp_path, files), policy).to_dict() == {"1": "Nan Na", "2": "Null"}
    assert read_names(delivered(tmp_path, files), Policy()).empty


def test_no_name_is_stored_and_a_header_that_no_file_has_is_reported(tmp_path):
    year = Year(tmp_path, Policy(roster={"names": ["Given", "Surname"]}))
    year.deliver(roster=lines(f"{ROSTER_HEADER},Given", "1,A,F,Ada")).build("roster")
    assert "Surname" in year.failed["names_found"].messages[0]
    assert not any("Ada" in table.to_csv() for table in year.tables.values())
