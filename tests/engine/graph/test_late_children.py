"""A late child's band is issued too, and stays put like the others."""

import json
import shutil

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from rt_platform.errors import PlatformError
from rt_platform.expectations.validation import validate
from support.direct import NORTH, Direct, catalogue_of, damage, without
from support.terms import child, export, with_cell

LATE, LATER = "responses/2025-T3/late.csv", "responses/2025-T3/later.csv"


@pytest.fixture
def with_late(built_once, site, tmp_path):
    def build(folder):
        late = Direct.copy_of(site.root, folder)
        late.close("2025-T3")
        late.deliver(LATE, export(range(50, 55)))
        late.settle()

    return Direct.copy_of(built_once("late", build), tmp_path / "late")


def archive(site):
    shutil.move(site.root / "inbox/responses/2025-T3", site.root / "archive")


def test_only_their_own_answers_move_a_late_child_on_a_form_without_pinned_cuts(tmp_path):
    site = Direct.of_one_term(tmp_path, pd.concat([export(), export(seed=1).assign(probe="AADD")]))
    site.close("2025-T3")
    rows = export(range(50, 80))
    site.deliver(LATE, rows)
    site.settle()
    issued = site.table("late_bands")
    weakest = site.table("score_m0").nsmallest(8, "raw_score")["student_id"]

    site.withdraw(*weakest, child(50))
    site.deliver(LATER, export(range(90, 93)))
    assert site.settle(validate) == []

    assert_frame_equal(without(site.table("late_bands").iloc[:-3]), without(issued, child(50)))
    assert site.holds(child(50)) == []

    site.deliver(LATE, rows.assign(score=rows["score"].mask(rows["student_id"] == child(51), 0)))
    site.settle()
    bands = site.table("late_bands").iloc[:-3]
    assert bands["raw_score"].iloc[0] == 0 < issued["raw_score"].iloc[1]
    assert_frame_equal(without(bands, child(51)), without(issued, child(50), child(51)))


def test_a_late_child_is_scored_by_the_policy_that_set_the_cuts(site):
    site.close("2025-T3")
    site.change_policy("responses.blank_rows", "timed_out")
    rows = export(range(50, 51))
    site.deliver(LATE, rows.assign(score=rows["score"].where(rows["position"] < 7)))
    site.settle()

    assert site.table("late_bands")["n_attempted"].tolist() == [6]


def test_late_children_outlast_an_archived_inbox_and_all_that_follows(with_late):
    site, issued, versions = with_late, with_late.table("live_bands"), with_late.versions()
    archive(site)
    assert (site.settle(), site.versions()) == ([], versions)

    site.withdraw(child(50))
    assert site.settle(validate) == []
    site.deliver(LATER, export(range(54, 57), seed=2))
    assert site.settle(validate) == []

    assert_frame_equal(without(site.table("live_bands").iloc[:-2]), without(issued, child(50)))
    assert site.holds(child(50)) == []

    shutil.copy(site.root / "archive/north.csv", site.root / "inbox" / NORTH)
    with pytest.raises(PlatformError, match=r"late\.csv is not in the inbox"):
        site.reopen("2025-T3")


@pytest.mark.parametrize("how", ["removed", "set aside once archived"])
def test_a_late_file_can_be_taken_back(with_late, how):
    if how == "removed":
        (with_late.root / "inbox" / LATE).unlink()
        with_late.settle()
    else:
        entry = {"file": "2025-T3/late.csv", "reason": "Wrong term", "approved_by": "Office"}
        with_late.change_policy("responses.set_aside", [entry])
    archive(with_late)

    assert (with_late.settle(), len(with_late.children())) == ([], 40)


def test_damage_to_archived_late_rows_is_not_taken_for_their_absence(with_late):
    archive(with_late)
    damage(next(with_late.root.glob("store/versions/late_responses/*/*/*.parquet")))

    with pytest.raises(PlatformError, match="damaged, and its files are archived"):
        with_late.settle()


@pytest.mark.parametrize("table", ["responses", "live_bands", "late_bands"])
def test_late_rows_meet_the_users_suite_which_may_name_the_term(site, table):
    site.close("2025-T3")
    in_term = {
        "type": "comparison",
        "column": {"name": "term"},
        "operator": "==",
        "parameter": "2025-T3",
    }
    expectations = [
        {"type": "expect_column_values_to_be_in_set", "kwargs": kwargs}
        for kwargs in [
            {"column": "term", "value_set": ["2025-T3"]},
            {"column": "school_id", "value_set": ["north"], "row_condition": in_term},
        ]
    ]
    site.workspace.suites.mkdir(exist_ok=True)
    (site.workspace.suites / f"{table}.json").write_text(json.dumps({"expectations": expectations}))
    site.deliver(LATE, export(range(50, 55), school="east"))

    (fault,) = site.settle(validate)

    assert f"{table}.json: expectation 2" in fault
    assert "expectation 1" not in fault
    assert site.table("live_bands")["band"].count() == 40


def test_a_bad_late_file_holds_back_its_own_children_and_no_others(with_late):
    site, issued = with_late, with_late.table("live_bands")
    site.deliver("responses/2025-T3/a.csv", with_cell(export(range(60, 65)), 3, "score", 9))
    site.deliver(LATER, export(range(70, 75)))

    (fault,) = site.settle(validate)

    assert fault.startswith("late_files 2025-T3 is blocked: 2025-T3/a.csv is held.")
    assert "row 5, column score" in fault
    bands = site.table("live_bands").set_index("student_id")
    assert_frame_equal(bands.loc[issued["student_id"]], issued.set_index("student_id"))
    assert bands.loc[[*map(child, range(70, 75))], "band"].notna().all()
    assert set(bands.loc[[*map(child, range(60, 65))], "reason"]) == {"set_aside"}


@pytest.mark.parametrize(
    "replacement",
    [with_cell(export(range(50, 55)), 3, "score", 9), export(range(50, 55))[:16], "not,a\ntable"],
    ids=["a bad cell", "cut short", "unreadable"],
)
def test_a_late_file_that_is_replaced_by_a_bad_one_keeps_its_bands(with_late, replacement):
    site, issued = with_late, with_late.table("late_bands")
    site.deliver(LATE, replacement)
    assert "late.csv is held" in site.settle(validate)[0]

    site.deliver(LATER, export(range(70, 72)))  # which must not let the bad one in
    assert "late.csv is held" in site.settle(validate)[0]
    assert_frame_equal(site.table("late_bands").iloc[:-2], issued)

    site.deliver(LATE, export(range(50, 55)))
    assert site.settle(validate) == []


def test_of_two_late_files_that_contradict_each_other_the_newcomer_is_held(with_late):
    with_late.deliver("responses/2025-T3/a.csv", export(range(50, 55), seed=7))

    (fault,) = with_late.settle(validate)

    assert "a.csv is held" in fault
    assert "late.csv is held" not in fault


def test_a_catch_up_and_a_resit_are_banded_and_a_correction_or_a_crash_is_named(tmp_path):
    rows = export().assign(attempt=1)
    of = {n: rows["student_id"] == child(n) for n in range(4)}
    site = Direct.of_one_term(tmp_path, rows.assign(score=rows["score"].mask(of[0]).mask(of[1], 0)))
    site.catalogue = catalogue_of("late_files", "school_lists")
    site.settle()
    site.close("2025-T3")
    issued = site.table("live_bands")
    again = rows.assign(score=1, attempt=2)
    crash, correction = again[of[2]][:1], rows[of[3]].assign(score=1 - rows["score"])
    site.deliver(LATE, pd.concat([rows[of[0]].assign(score=1), again[of[1]], crash, correction]))

    assert site.settle(validate) == []

    listed, given = (site.table(n).set_index("student_id") for n in ("school_lists", "live_bands"))
    assert listed["band"].iloc[:2].tolist() == ["low_risk", "low_risk"]
    assert given.loc[[child(0), child(1)], "band"].tolist() == ["low_risk", "high_risk"]
    assert listed["band"].iloc[2:].tolist() == issued["band"].iloc[2:].tolist()
    (state,) = site.states("late_bands")
    said = " ".join(state.version.receipt.warnings)
    assert "row 18: this resit of MQ1-10 was stopped or cut short" in said
    assert "row 19: this sitting of MQ1-10 differs" in said


def test_a_school_that_was_set_aside_at_closing_is_late_once_its_entry_goes(tmp_path):
    site = Direct.of_one_term(tmp_path, pd.concat([export(), export(range(50, 55), school="east")]))
    entry = {"term": "2025-T3", "school_id": "east", "reason": "In doubt", "approved_by": "Office"}
    site.change_policy("responses.set_aside", [entry])
    site.settle()
    site.close("2025-T3")
    assert site.table("live_bands")["band"].count() == 40

    site.change_policy("responses.set_aside", [])

    assert site.settle(validate) == []
    assert site.table("live_bands")["band"].count() == 45


def test_no_export_leaves_out_late_children_who_have_had_a_band(with_late):
    with_late.deliver(LATER, export(range(70, 72)))

    with pytest.raises(PlatformError, match="late_bands 2025-T3 is stale"):
        with_late.table("live_bands")
    assert len(with_late.children(stale_ok=True)) == 45
