"""The manual's recipes on a delivery of several schools, through `check` and `run`."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from rt_platform.base.inputs.captions import named_in
from support.contract import export
from support.inputs import workbook
from support.outcomes import ROSTER_HEADER, lines
from support.workspaces import Site

MANUAL = (Path(__file__).parents[2] / "docs/exports.md").read_text()
SCHOOLS, LEVELS = ("Hill", "River Bend"), {"Foundation": "MQ1-20", "Year 1": "AADD"}
CHILDREN = {
    (school, level): [f"KID{school[0]}{level[0]}{n}" for n in range(4)]
    for school in SCHOOLS
    for level in LEVELS
}
ROSTER = [f"{child},{school},{level}" for (school, level), ids in CHILDREN.items() for child in ids]
HEADERS = {
    "2025-T1": "Student Identifier (Janison Username),Test Identifier,Question Identifier,"
    "Question Score (Raw Marks Awarded),Answer Duration (seconds)",
    "2025-T3": "Identifier,Test Identifier,Question Identifier,Score,Answer Duration",
}


def recipe(heading):
    return re.search(rf"### {heading}.*?```toml\n(.*?)```", MANUAL, re.S)[1]


def without_layouts(policy):
    return policy.partition("[[")[0]


@pytest.fixture
def site(tmp_path):
    site = Site.empty(tmp_path / "site", recipe("Janison") + recipe("ACER"))
    site.deliver("roster/2025/roster.csv", lines(ROSTER_HEADER, *ROSTER))
    for term, header in HEADERS.items():
        for level, probe in LEVELS.items():
            ids = [child for school in SCHOOLS for child in CHILDREN[school, level]]
            rows = [f"{c},{probe}_2025,q{n},{int(c[-1]) > n:d},4" for c in ids for n in range(3)]
            site.deliver(f"responses/{term}/{probe}_2025 {level} results.csv", lines(header, *rows))
    for n, ((school, level), ids) in enumerate(CHILDREN.items()):
        test = "PAT Maths Adaptive" if n == 3 else "PAT Maths"
        title = [[f"{test} - Group Report"], [f"School: {school}"], [f"Year level: {level}"], []]
        header = ["Unique ID", "Family name", "Completed", "Score", "Scale", "Percentile"]
        rows = [[child, "Name", "10-11-2025 09:31:00", 20, 95.5, 40] for child in ids]
        site.deliver(f"pat/2025/report {n}.xlsx", workbook([*title, header, *rows]))
    return site


def check(site, name, *options, expect):
    result = site.command("check", site.root / name, *options)
    assert result.exit_code == expect, result.output
    assert "KID" not in result.output
    return result.output


def places(rows):
    return rows.groupby(["school_id", "year_level"])["student_id"].nunique().to_dict()


def test_the_manuals_recipes_read_several_schools_and_both_year_levels(site):
    site.run("live_bands", "pat_records")
    everyone = {(school, level): 4 for school in SCHOOLS for level in ("foundation", "year1")}
    bands, records = site.export("live_bands"), site.export("pat_records")
    assert [places(rows) for _, rows in bands.groupby("term")] == [everyone, everyone]
    assert places(records) == everyone
    assert places(records[~records["gated"]]) == {("River Bend", "year1"): 4}


def test_a_term_launched_by_hand_takes_in_the_roster_and_a_blocked_one_holds_nothing_back(site):
    assert site.command("run", "--select", "roster").exit_code == 0
    site.deliver("roster/2025/roster.csv", lines(ROSTER_HEADER, *ROSTER, ",Hill,F"))
    assert site.materialize(["responses", "score_m0", "live_bands"], "2025-T1").success
    assert site.status()["roster", "2025"]["status"] == "blocked"
    bands = site.export("live_bands", "--partition", "2025-T1")
    assert len(bands) == len(ROSTER)
    assert set(bands["school_id"]) == {"Hill", "River Bend"}  # from the last good roster


FOUNDATION = "inbox/responses/2025-T3/MQ1-20_2025 Foundation results.csv"


def test_check_shows_the_layout_columns_and_rows_and_stores_nothing(site):
    before = set(site.root.rglob("*"))
    shown = check(site, FOUNDATION, expect=0)
    assert "layout 1 of [[responses.layouts]]" in shown
    assert re.search(r'student_id +column A, "Identifier"', shown)
    assert re.search(r'year_level +"Foundation", from its name', shown)
    assert "responses: rows 24, children 8, schools 2." in shown
    assert set(site.root.rglob("*")) == before


def test_one_constant_for_every_file_is_caught_by_the_roster_and_by_the_name(site):
    site.set_policy(without_layouts(recipe("Janison")) + '[responses.constants]\nyear_level = "1"')
    shown = check(site, FOUNDATION, expect=1)
    assert "column year_level: the roster says otherwise for 8 of the 8" in shown
    assert "its name or title says foundation" in shown
    refused = site.command("run", "--select", "responses", "--partition", "2025-T3")
    assert "the roster says otherwise" in refused.output
    assert "its name or title says foundation" in refused.output
    assert "Year 1 results.csv" not in refused.output


def test_an_excluded_type_in_a_title_and_a_constant_school_are_caught(site):
    constants = '[pat.constants]\nyear_level = "1"\nschool_id = "Hill"'
    site.set_policy(without_layouts(recipe("ACER")) + constants)
    check(site, "inbox/pat/2025/report 1.xlsx", expect=0)
    for shown in (
        check(site, "inbox/pat/2025/report 3.xlsx", expect=1),
        site.run("pat_records", expect=1).output,
    ):
        assert "report 3.xlsx, column pat_type: its name or title says PAT Maths Adaptive" in shown
        assert "report 3.xlsx, column school_id: the roster says otherwise for 4 of" in shown


def test_children_who_have_since_moved_are_no_fault_in_their_old_schools_file(site):
    ids = CHILDREN["Hill", "Year 1"]
    moves = [f"{child},River Bend,1,2025-12-01" for child in ids]
    site.deliver("roster/2025/moves.csv", lines(f"{ROSTER_HEADER},enrolled_on", *moves))
    assert "No faults." in check(site, "inbox/pat/2025/report 1.xlsx", expect=0)


def test_the_lines_that_check_suggests_read_the_file(site):
    constant = '[responses.constants]\nyear_level = "foundation"\n'
    site.set_policy(constant)
    site.set_policy(constant + check(site, FOUNDATION, expect=1).partition("policy.toml:\n")[2])
    assert "clean_rt_rows: rows 24" in check(site, FOUNDATION, expect=0)


def test_check_quotes_nothing_from_a_file_with_no_header(site):
    (site.root / "a.csv").write_text(export().partition("\n")[2])
    assert "none of the first 50 rows" in check(site, "a.csv", expect=1)
    assert "[pat.columns]" in check(site, "a.csv", "--as", "pat/2025", expect=1)
    assert "no folder of the inbox" in check(site, "a.csv", "--as", "pat", expect=1)


def test_check_quotes_no_id_from_a_file_with_a_column_for_each_child(site):
    site.set_policy({})
    (site.root / "a.csv").write_text("item_id,strand,AB01,AB02\nq1,number,1,0\n")
    assert 'Not read: "strand".' in check(site, "a.csv", expect=1)


@pytest.mark.long
def test_check_loads_no_dagster(site):
    command = [sys.executable, "-X", "importtime", "-m", "rt_platform", "check", FOUNDATION]
    done = subprocess.run(command, cwd=site.root, capture_output=True, text=True, check=True)
    assert not re.search(r"\| +dagster$", done.stderr, re.M)


@pytest.mark.parametrize(
    ("caption", "named"),
    [
        ("PATMathsAdaptive_2025.xlsx", {"PAT Maths Adaptive"}),
        ("pat maths (non-adaptive)", {"PAT Maths"}),
        ("Year 10 F, a foundational report", set()),
        ("Prep and Year_1", {"foundation", "year1"}),
    ],
)
def test_a_caption_names_only_what_it_spells_in_whole_words(caption, named):
    aliases = {"PAT Maths": [], "PAT Maths Adaptive": [], "foundation": ["F", "Prep"], "year1": []}
    assert named_in(caption, aliases) == named
