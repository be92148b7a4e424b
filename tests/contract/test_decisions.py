"""Rows that are set aside or held, the children who wait on them, and ids spelt two ways."""

import pandas as pd
import pytest
from pydantic import ValidationError

from rt_platform.base.policy.model import Policy
from rt_platform.errors import PolicyError
from support.contract import HEADER, TERM, export, given
from support.school_days import (
    APPROVED,
    FIRST_CLASS,
    FIRST_SCHOOL,
    bands_of,
    blocking,
    exported,
    in_class,
    roster,
    term_of,
)


def aside(**keys):
    return {"responses": {"set_aside": [keys | APPROVED]}}


def held(bands):
    return set(bands.index[bands["reason"] == "set_aside"])


@pytest.mark.parametrize(
    "keys",
    [
        {"file": f"{TERM}/first.csv"},
        {"term": TERM, "school_id": FIRST_SCHOOL},
        {"class_id": FIRST_CLASS},
        {"file": f"{TERM}/rest.csv", "item_id": "AADD_002"},
    ],
    ids=str,
)
def test_rows_that_are_set_aside_are_not_judged_and_count_for_nothing(tmp_path, keys):
    rows = exported()
    taken = rows["school_id"] == FIRST_SCHOOL
    if "item_id" in keys:
        taken = ~taken & (rows["item_id"] == "AADD_002")
    taken = in_class(rows) if "class_id" in keys else taken
    term = term_of(tmp_path, rows.assign(score=rows["score"].mask(taken, 7)), aside(**keys))
    assert not blocking(term)

    bands, without = bands_of(term), bands_of(term_of(tmp_path / "b", rows[~taken]))
    assert (term.tables["responses"]["skipped_as"] == "set_aside").sum() == taken.sum()
    assert held(bands) == set(rows["student_id"]) - set(without.index)
    pd.testing.assert_frame_equal(bands.loc[without.index], without)


def test_a_file_set_aside_for_its_ids_holds_the_enrolled_children_and_invents_none(tmp_path):
    rows = exported()
    own = rows["school_id"] == FIRST_SCHOOL
    gone, garbled, *others = rows.loc[own, "student_id"].unique()
    ids = rows["student_id"].mask(own, rows["student_id"].str.lower())
    rows = rows.assign(student_id=ids.replace(garbled.lower(), "1.2E+07"))
    consenting = roster().query("student_id != @gone")
    policy = aside(file=f"{TERM}/first.csv")
    bands = bands_of(term_of(tmp_path, rows, policy, enrolled=consenting, gone=(gone,)))
    assert held(bands) == set(others)


def test_an_entry_that_matches_nothing_warns_unless_it_is_for_another_term(tmp_path):
    assert set(given(tmp_path, export(), aside(school_id="Typo")).failures("responses")) == {
        "set_aside_entries_match"
    }
    assert not given(tmp_path, export(), aside(term="2025-T1", probe="MQ1-10")).failures(
        "responses"
    )


def test_a_class_cannot_be_set_aside_where_no_child_has_one(tmp_path):
    with pytest.raises(PolicyError, match="roster with class_id"):
        given(tmp_path, export(), aside(class_id="1A")).build("responses")


@pytest.mark.parametrize("keys", [{}, {"file": f"{TERM}/a.csv", "term": "2025-T1"}])
def test_an_entry_must_name_some_rows(keys):
    with pytest.raises(ValidationError):
        Policy.model_validate(aside(**keys))


@pytest.mark.parametrize("wrong", ["export", "roster"])
def test_a_child_is_held_if_the_roster_and_their_probes_give_another_year_level(tmp_path, wrong):
    rows = exported()
    younger = set(roster()["student_id"][:3])
    is_younger = rows["student_id"].isin(younger)
    if wrong == "export":
        probes = {"MNC0-100": "MQ1-20", "AADD": "MNA0-20", "ASDD": "MQ1-10"}
        rows = rows.assign(probe=rows["probe"].mask(is_younger, rows["probe"].replace(probes)))
    enrolled = roster().assign(year_level=["foundation"] * 3 + ["year1"] * 147)
    term = term_of(tmp_path, rows, enrolled=enrolled)
    assert ("year_level_as_enrolled" in term.failures("responses")) == (wrong == "export")
    own = bands_of(term).loc[list(younger)]
    expected = ("foundation", "other_year_level") if wrong == "export" else ("year1", "percentile")
    assert set(zip(own["year_level"], own["reason"], strict=True)) == {expected}


@pytest.mark.parametrize(
    ("second", "blocks"),
    [
        pytest.param("7,F,MQ1-20,q1,1,4,1", True, id="another probe"),
        pytest.param("7,F,MQ1-10,q1,1,4,1", True, id="a copy"),
        pytest.param("7,F,MQ1-10,q1,0,4,2", True, id="a resit"),
        pytest.param("7,F,MQ1-10,q1,0,4,1", False, id="other answers"),
    ],
)
def test_one_child_under_two_ids_blocks(tmp_path, second, blocks):
    rows = {"a.csv": "007,F,MQ1-10,q1,1,4,1", "b.csv": second}
    files = {name: export(header=f"{HEADER},attempt", rows=[row]) for name, row in rows.items()}
    (check,) = given(tmp_path, files).failures("responses").values()
    assert check.name == ("one_id_for_each_child" if blocks else "ids_spelt_alike")
    assert check.messages[0].startswith(f"{TERM}/b.csv, row 2") and "007" not in check.messages[0]


def test_ids_that_the_roster_spells_otherwise_block_until_they_are_accepted(tmp_path):
    rows = exported().query("school_id == @FIRST_SCHOOL")
    rows = rows.assign(student_id=rows["student_id"].str.lower())
    assert set(blocking(term_of(tmp_path, rows))) == {"ids_spelt_as_enrolled"}
    entry = {"check": "one_id_for_each_child", "file": f"{TERM}/first.csv"} | APPROVED
    assert not blocking(term_of(tmp_path, rows, {"responses": {"accepted": [entry]}}))


def test_a_file_whose_practice_column_is_not_found_blocks(tmp_path):
    policy = {"responses": {"columns": {"is_practice": "Warm-up"}}}
    assert set(blocking(given(tmp_path, export(), policy))) == {"practice_column_found"}
    policy["responses"]["layouts"] = [{"files": ".*", "constants": {"is_practice": "false"}}]
    assert not blocking(given(tmp_path, export(), policy))


@pytest.mark.parametrize(
    ("scores", "counts"),
    [
        pytest.param(["1" * 12, "1" * 4], 2, id="the latest"),
        pytest.param(["1" * 12, "1" * 3], 1, id="unless it is cut short"),
        pytest.param(["1" * 12, "00"], 2, id="which a stall is not"),
        pytest.param(["1", "111", "11"], 2, id="failing that, the fullest"),
    ],
)
def test_which_attempt_counts(tmp_path, scores, counts):
    sittings = [("A", 1, "1" * 12), ("B", 1, "1" * 12)]
    sittings += [("C", attempt, marks) for attempt, marks in enumerate(scores, start=1)]
    rows = [
        f"{child},F,MQ1-10,q{item},{mark},4,{attempt}"
        for child, attempt, marks in sittings
        for item, mark in enumerate(marks)
    ]
    tables = given(tmp_path, export(header=f"{HEADER},attempt", rows=rows)).build("responses")
    assert tables["responses.attempts"].query("counts")["attempt"].tolist() == [counts]
    used = tables["responses"].query("student_id == 'C' and skipped_as.isna()")
    assert len(used) == len(scores[counts - 1])


def test_a_term_that_is_all_set_aside_holds_every_child(tmp_path):
    assert len(held(bands_of(term_of(tmp_path, exported(), aside(term=TERM))))) == 150
