import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rt_platform.base.inputs import cells
from rt_platform.base.policy.deliveries import Responses
from support.inputs import values


def column(*texts):
    return pd.Series(texts, dtype="str").astype("category")


def each_file(**keys):
    return dict.fromkeys(("a.csv", "b.csv", "a.xlsx"), Responses(**keys))


def frame(*texts, file="a.csv"):
    return pd.DataFrame({"x": column(*texts), "source_file": file})


@pytest.mark.parametrize(
    ("texts", "decimal", "expected"),
    [
        (["4.41", "-2", "+.5", "1e3", "−3", "４２"], "auto", [4.41, -2, 0.5, 1000, -3, 42]),
        (["4,41", "0,875"], "auto", [4.41, 0.875]),
        (["1,234", "4,5"], "auto", [1.234, 4.5]),
        (["1,234", "4.5"], "auto", [1234, 4.5]),
        (["1.234", "4,5"], "auto", [1234, 4.5]),
        (["1.234", "4"], "auto", [1.234, 4]),
        (["1,234.5", "1.234,5", "1 234,5", "1'234.5"], "auto", [1234.5] * 4),
        (["1,234"], "point", [1234]),
        (["1,234", "1.234"], "comma", [1.234, 1234]),
        ([None, "None"], "auto", [None, None]),
    ],
)
def test_numbers_are_read_under_the_decimal_mark_that_their_column_shows(texts, decimal, expected):
    parsed = cells.numbers(frame(*texts), "x", each_file(decimal=decimal))
    assert values(parsed.values) == expected
    assert not parsed.unreadable.any()


@pytest.mark.parametrize("text", ["1,234", "inf", "1e999", "5 s", "1,2,3", "#DIV/0!", "1_0", "5%"])
def test_an_ambiguous_infinite_or_wordy_number_is_unreadable(text):
    parsed = cells.numbers(frame(text, "4"), "x", each_file())
    assert values(parsed.values) == [None, 4]
    assert parsed.unreadable.tolist() == [True, False]


def test_one_files_decimal_commas_do_not_change_another_files_numbers():
    rows = frame("4,5", "1.234", "1.234", file=["a.csv", "a.csv", "b.csv"])
    assert cells.numbers(rows, "x", each_file()).values.tolist() == [4.5, 1234, 1.234]


def test_a_workbooks_own_numbers_ignore_the_policys_decimal_comma():
    rows = frame("1.234", file="a.xlsx")
    assert cells.numbers(rows, "x", each_file(decimal="comma")).values.tolist() == [1.234]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5))
def test_any_float_reads_back_exactly(numbers):
    assert cells.numbers(frame(*map(repr, numbers)), "x", each_file()).values.tolist() == numbers


def test_scores_may_be_words():
    parsed = cells.scores(frame("TRUE", "No", "Correct", "0.9", "maybe"), "x", each_file())
    assert values(parsed.values) == [1, 0, 1, 0.9, None]
    assert parsed.unreadable.tolist() == [False] * 4 + [True]


def test_a_clock_time_is_in_seconds_whatever_the_unit_and_two_parts_are_ambiguous():
    parsed = cells.seconds(frame("4350", "0:01:05.5", "1:05"), "x", each_file(rt_unit="ms"))
    assert values(parsed.values) == [4.35, 65.5, None]
    assert parsed.unreadable.tolist() == [False, False, True]


def test_booleans_are_read_in_their_usual_spellings():
    parsed = cells.booleans(column("TRUE", "Yes", "y", "1.0", "False", "N", "0", None, "2"))
    assert values(parsed.values) == [True] * 4 + [False] * 3 + [None, None]
    assert parsed.unreadable.tolist() == [False] * 8 + [True]


def test_dates_are_day_first_or_year_first():
    spellings = [
        *("2025-11-03", "2025/11/3", "20251103", "2025-11-03T23:15:00+11:00", "45964", "45964.4"),
        *("03/11/2025", "3.11.25", "03-11-2025 09:15:00", "3/11/2025 9:15 PM", "03-Nov-25"),
        *("3rd November 2025", "Monday, November 3, 2025", "03NOV2025"),
    ]
    assert set(cells.dates(column(*spellings)).values.fillna(0)) == {pd.Timestamp("2025-11-03")}


def test_month_first_and_impossible_dates_are_unreadable():
    parsed = cells.dates(column("10/31/2025", "31/02/2025", "2025", "3/11", "soon", None))
    assert parsed.values.isna().all()
    assert parsed.unreadable.tolist() == [True] * 5 + [False]


def test_names_match_their_aliases_whatever_the_case_and_spacing():
    levels = {"foundation": ["Prep"], "year1": ["1"]}
    parsed = cells.names(column("PREP", "Year 1", "year-1", "1.0", "-1", "11", None), levels)
    assert values(parsed.values) == ["foundation", *["year1"] * 3, None, None, None]
    assert parsed.unreadable.tolist() == [False] * 4 + [True, True, False]


def test_loose_ids_forget_case_and_a_numbers_leading_zeros():
    assert cells.loose_ids(column("007", "000", "0A7", "70")).tolist() == ["7", "0", "0a7", "70"]


def test_a_percent_sign_makes_a_score_a_share_and_leaves_a_percentile_as_it_is():
    scores = cells.scores(frame("100%", "0,7 %", "1"), "x", each_file())
    assert values(scores.values) == [1, 0.007, 1]
    typed = ("43%", "43rd", ">99", "99+", "< 1", "<25", ">50", "%")
    parsed = cells.percentiles(frame(*typed), "x", each_file())
    assert values(parsed.values) == [43, 43, 99.5, 99.5, 0.5, None, None, None]
    assert parsed.unreadable.tolist() == [False] * 5 + [True] * 3


def test_an_iso_duration_is_in_seconds_whatever_the_unit():
    typed = ("PT4S", "PT1M5,5S", "P0Y0M0DT1H0M0.25S", "P1M", "PTS")
    parsed = cells.seconds(frame(*typed), "x", each_file(rt_unit="ms"))
    assert values(parsed.values) == [4, 65.5, 3600.25, None, None]
    assert parsed.unreadable.tolist() == [False] * 3 + [True] * 2
