"""Rosters and PAT files as schools and vendors keep them."""

import re
import tomllib
from pathlib import Path

import pytest

from rt_platform.base.inputs.names import read_names
from rt_platform.base.policy.loading import parse_policy
from rt_platform.errors import InputError
from support.outcomes import PAT_HEADER, ROSTER_HEADER, Year, lines


def ledger(year):
    return year["roster.excluded"].set_index("source_row")["reason"].to_dict()


def roster_of(tmp_path, *levels):
    rows = (f"{n},Hill,{level}" for n, level in enumerate(levels))
    return Year(tmp_path).deliver(roster=lines(ROSTER_HEADER, *rows)).build("roster")


def test_a_whole_schools_other_year_levels_go_to_the_ledger(tmp_path):
    year = roster_of(tmp_path, "F", "Year 1", "Year 2", "11", *["Preschool"] * 3)
    assert not year.failed
    assert year["roster.enrolments"]["student_id"].tolist() == ["0", "1"]
    assert ledger(year) == dict.fromkeys(range(4, 9), "other_year_level")


@pytest.mark.parametrize(
    ("levels", "check", "blocks"),
    [
        (["F", "Yr 1"], "year_level_known", True),
        (["F", "1/2"], "year_level_known", True),
        (["F", ""], "year_level_known", True),
        (["Year 2", "Year 5"], "some_child_screened", True),
        (["Kindy"] * 3 + ["Year 1"], "other_levels_are_distinct", False),
        (["F", "Year 1", "Fundation"], "other_levels_are_distinct", False),
    ],
)
def test_children_who_may_be_screened_are_never_left_out_in_silence(
    tmp_path, levels, check, blocks
):
    failed = roster_of(tmp_path, *levels).failed
    assert {name: each.blocking for name, each in failed.items()} == {check: blocks}


USERS = [
    "sourcedId,status,dateLastModified,enabledUser,orgSourcedIds,role,givenName,familyName,grades",
    "u1,,,true,S1,student,Ada,Lee,KG",
    "u2,active,2025-02-01,true,S2,student,Bo,Ng,01",
    "u3,tobedeleted,2025-02-01,true,S1,student,Cy,Oh,01",
    "u4,,,true,S1,student,Di,Wu,05",
    't1,,,true,"S1,S2",teacher,Ed,Yu,',
]


def test_the_manuals_recipe_reads_a_oneroster_file(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/exports.md").read_text()
    recipe = re.search(r"### OneRoster.*?```toml\n(.*?)```", manual, re.DOTALL)[1]
    year = Year(tmp_path, parse_policy(tomllib.loads(recipe)))
    year.deliver(roster=lines(*USERS)).build("roster")
    assert not year.failed
    children = year["roster"][["student_id", "school_id", "year_level"]].to_numpy().tolist()
    assert children == [["u1", "S1", "foundation"], ["u2", "S2", "year1"]]
    assert ledger(year) == {4: "not_kept", 5: "other_year_level", 6: "not_kept"}
    assert read_names(year.files, year.rules)["u2"] == "Bo Ng"

    year = Year(tmp_path, year.rules).deliver(
        roster=lines(*USERS, 'u5,,,true,"S1,S2",student,,,01')
    )
    with pytest.raises(InputError, match=r"row 7, column school_id .* several schools"):
        year.build("roster")


@pytest.mark.parametrize(
    ("percentiles", "expected"),
    [
        (["43%", ">99", "<1"], [43, 99.5, 0.5]),
        (["1", "<1"], [1, 0.5]),
        (["0.43", "0.9"], None),
        (["1", "0", "1"], None),
    ],
)
def test_percentiles_are_out_of_100_or_block(tmp_path, percentiles, expected):
    rows = (f"{n},s,year1,PAT Maths,100,{p},,2025-11-03" for n, p in enumerate(percentiles))
    year = Year(tmp_path).deliver(pat=lines(PAT_HEADER, *rows)).build("pat_records")
    assert list(year.failed) == ([] if expected else ["percentiles_out_of_100"])
    assert not expected or year["pat_records"]["percentile"].tolist() == expected


def test_a_header_that_the_policy_misspells_is_reported(tmp_path):
    year = Year(tmp_path, parse_policy({"roster": {"columns": {"class_id": "Hom group"}}}))
    year.deliver(roster=lines(f"{ROSTER_HEADER},Home group", "1,s,F,FA")).build("roster")
    assert "column class_id: no header matches" in year.failed["named_columns_found"].messages[0]
