"""A user's suite in the workspace's expectations/ is one more gate."""

import json

import pytest

from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.expectations.own_suites import own_suite_check
from support.contract import RECIPE, ROWS, TERM, export, given
from support.outcomes import PAT_HEADER, Year, lines
from support.workspaces import Site


def suite(kind, **kwargs):
    return json.dumps({"name": "mine", "expectations": [{"type": kind, "kwargs": kwargs}]})


QUICK = suite("expect_column_values_to_be_between", column="rt_sec", max_value=5)


def judged(tmp_path, text, **options):
    path = tmp_path / "responses.json"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    result = RECIPE["responses"].build(given(tmp_path / "inbox", export(), **options))
    suites = {"responses": SourceFile("expectations/responses.json", path)}
    return own_suite_check(RECIPE["responses"], result, suites)


def test_a_suite_blocks_its_table_until_it_is_met_and_is_part_of_its_key(tmp_path):
    site = Site.empty(tmp_path)
    site.deliver(f"responses/{TERM}/a.csv", export())
    site.build("responses")
    (tmp_path / "expectations").mkdir(exist_ok=True)
    path = tmp_path / "expectations/responses.json"

    path.write_text(QUICK)
    assert "expectations/responses.json is new" in site.status()["responses", TERM]["reason"]
    said = site.build("score_m0", expect=1)
    assert f"fails in 1 of {len(ROWS)} rows: {TERM}/a.csv, row 7." in said
    assert site.command("export", "responses").exit_code == 1

    path.write_text(QUICK.replace("5", "6"))
    site.build("responses")


@pytest.mark.parametrize(
    "text",
    [
        suite("expect_column_values_to_not_be_in_set", column="student_id", value_set=["KID1X"]),
        suite("expect_column_values_to_match_regex", column="student_id", regex="^KID1X"),
        suite(
            "expect_column_distinct_values_to_be_in_set", column="student_id", value_set=["KID1X"]
        ),
        suite("expect_table_row_count_to_be_between", min_value=100),
    ],
)
def test_a_failure_quotes_no_id(tmp_path, text):
    check = judged(tmp_path, text)
    assert not check.passed
    assert check.blocking
    assert "fails" in check.messages[0]
    assert "KID" not in str(check)


def test_a_withdrawal_fails_no_suite(tmp_path):
    text = suite("expect_column_values_to_not_be_null", column="student_id")
    assert judged(tmp_path, text, gone=("KID1X",)).passed


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_suite_saved_on_windows_is_read(tmp_path, encoding):
    assert "fails in 1 of" in judged(tmp_path, QUICK.encode(encoding)).messages[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"expectations": [KID1X', "line 1 is not JSON"),
        ("[]", 'no list of "expectations"'),
        ('{"expectations": []}', 'no list of "expectations"'),
        ('{"expectations": ["KID1X"]}', 'is not a "type" with "kwargs"'),
        (suite("expect_wonders", column="score"), "a type that GX does not know"),
        (suite("expect_column_values_to_be_in_set", colum="score"), "wrong or missing arguments"),
        (suite("expect_column_values_to_not_be_null", column="scor"), "the column scor"),
        (suite("expect_column_values_to_match_regex", column="probe", regex="("), "not evaluate"),
    ],
)
def test_a_malformed_suite_blocks_and_says_why(tmp_path, text, cause, caplog):
    check = judged(tmp_path, text)
    assert not check.passed
    assert check.messages[0].startswith("expectations/responses.json cannot be used")
    assert cause in check.messages[0]
    assert "KID" not in str(check) + caplog.text


@pytest.mark.parametrize(
    ("kind", "limits", "fault"),
    [
        ("values_to_be_between", {"min_value": "2025-10-01", "max_value": "2025-11-03"}, None),
        ("values_to_be_between", {"max_value": "2025-11-02"}, "fails in 1 of 2 rows"),
        ("values_to_be_in_set", {"value_set": ["2025-10-31"]}, "fails in 1 of 2 rows"),
        ("min_to_be_between", {"min_value": "2025-10-31"}, None),
    ],
)
def test_a_plain_date_is_a_bound(tmp_path, kind, limits, fault):
    year = Year(tmp_path, recipe=RECIPE["pat_records"])
    year.deliver(pat=lines(PAT_HEADER, "1,s,F,,80,,,2025-10-31", "2,s,F,,80,,,2025-11-03"))
    (path := tmp_path / "mine.json").write_text(
        suite(f"expect_column_{kind}", column="tested_on", **limits)
    )
    suites = {"pat_records": SourceFile("mine", path)}
    check = own_suite_check(year.recipe, year.recipe.build(year), suites)
    assert fault in check.messages[0] if fault else check.passed
