"""A late child's band is issued too, and stays put like the others."""

import json
import shutil

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from rt_platform.errors import PlatformError
from rt_platform.expectations.validation import validate
from support.direct import NORTH, Direct, damage, without
from support.terms import child, export

LATE, LATER = "responses/2025-T3/late.csv", "responses/2025-T3/later.csv"


@pytest.fixture
def with_late(site):
    site.close("2025-T3")
    site.deliver(LATE, export(range(50, 55)))
    site.settle()
    return site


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
    assert len(site.children()) == 40
