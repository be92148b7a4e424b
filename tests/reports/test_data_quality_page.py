"""The data-quality page of small deliveries, from the command line to the browser."""

import subprocess
import sys

import pandas as pd
import pytest

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.reports.identifiers import readable_text
from rt_platform.reports.mirror import mirror_pages
from support.outcomes import YEAR_LEVELS
from support.reports import page_of
from support.terms import child, export, with_cell
from support.workspaces import Site

REPORT = "report_data_quality"
PAGE = "2025/data_quality.html"
PROBE = '<img src="x" onerror="alert(1)">$\\frac{$'
SCHOOL = "<script>alert(2)</script>"
POLICY = {
    "probes": {PROBE: {"family": "counting", "timing": "timed"}},
    "responses": {"legacy_forms": []},
}


def delivery(**options):
    """320 rows: 3 with a time of zero, and 20 without a score."""
    rows = export(school=SCHOOL, **options).assign(probe=PROBE)
    return with_cell(with_cell(rows, [0, 8, 16], "rt", 0), list(range(100, 120)), "score", None)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Term 1 is sound, and a negative time blocks Term 3's clean rows."""
    site = Site.empty(tmp_path_factory.mktemp("reports") / "site", POLICY)
    site.deliver("responses/2025-T1/a.csv", delivery())
    site.deliver("responses/2025-T3/a.csv", with_cell(delivery(seed=1), 5, "rt", -4))
    site.run(REPORT, expect=1)
    return site


@pytest.fixture
def site(built, tmp_path):
    return Site.copy_of(built.root, tmp_path / "site")


def exact(site, link="index.html"):
    return site.workspace.restricted / "reports" / link


def mirrored(site):
    mirror_pages(Resolver(site.workspace, CATALOGUE))
    return (site.workspace.reports / "index.html").read_text()


def test_users_names_are_shown_as_text(built, visit):
    opened = visit(page_of(built, REPORT))
    assert opened.table("by term and probe")[0][2] == PROBE
    assert opened.page.locator("img, script").count() == 0
    assert (opened.errors, opened.requests) == ([], [opened.page.url])
    assert opened.clipped_in_print() == []


def test_a_blocked_term_appears_with_its_reason_and_the_other_still_renders(built, visit):
    opened = visit(page_of(built, REPORT))
    assert opened.table("Deliveries by term") == [
        ["Term 1", "≈38", "≈318", "Passed", "Passed", "Passed"],
        ["Term 3", "≈38", "≈318", "Passed", "Blocked", "Passed"],
    ]
    assert opened.texts("h2")[0] == "Part of this page is blocked"
    assert opened.texts("#blocked li") == ["The recorded times, Term 3."]
    assert visit(exact(built, PAGE)).texts("body")[0].count("2025-T3/a.csv, row 7") == 1
    (usable,) = (text for text in opened.texts("#conclusions li") if "can enter" in text)
    assert usable.startswith("In Term 1,") and "leaves out what is blocked in Term 3" in usable
    assert opened.texts(".simulated") == []
    in_full = opened.texts(".export code")[0]
    assert in_full == "rt-platform export clean_rt_rows.summary --partition 2025-T1"
    sections = built.export(REPORT).set_index("section")["status"]
    assert (sections["Exclusions by reason"], sections["Outcome files"]) == ("partial", "skipped")


def test_counts_are_rounded_in_table_figure_and_prose(built, visit):
    opened = visit(page_of(built, REPORT))
    assert opened.table("Delivered rows by reason") == [
        ["Clean", "≈298 (94%)"],
        ["No score", "≈18 (6%)"],
        ["Rarer reasons", "10 or fewer"],
        ["Delivered", "≈318"],
    ]
    assert {"≈298", "10 or fewer"} <= set(opened.texts("figure text"))
    assert "297" not in opened.texts("body")[0]


def test_a_run_leaves_exact_pages_that_are_unrounded_marked_and_private(built, visit):
    folder, opened = exact(built).parent, visit(exact(built, PAGE))
    assert [row[1] for row in opened.table("Delivered rows by reason")] == [
        *("297 (92.8%)", "20 (6.2%)", "3 (0.9%)", "320")
    ]
    for path in folder.rglob("*.html"):
        assert "<strong>Restricted: exact counts." in path.read_text()
        assert path.stat().st_mode & 0o077 == 0
    assert built.command("report", "--exact").stdout.split()[:2] == [
        *map(str, (exact(built), exact(built, PAGE)))
    ]


def test_no_public_page_names_a_school_or_a_file(built):
    pages = list(built.workspace.reports.rglob("*.html"))
    assert len(pages) == 2
    for text in (readable_text(page.read_text()) for page in pages):
        assert SCHOOL not in text and "a.csv" not in text


def test_the_index_says_what_is_blocked_and_what_to_run(built, visit):
    index = visit(built.workspace.reports / "index.html")
    answers = dict(zip(index.texts("dt"), index.texts("dd"), strict=True))
    assert answers["Is this year sound?"].startswith("No: part of it is blocked.")
    assert answers["What is blocked?"].startswith("The recorded times, Term 3: it failed “")
    assert "The recorded times, Term 3: 2025-T3/a.csv, row 7" in exact(built).read_text()
    assert "rt-platform status --partition 2025" in index.texts("code")


def test_refused_ratings_are_not_called_usable_and_a_missing_school_is_named(site):
    ours = pd.DataFrame({"student_id": map(child, range(40)), "school_id": SCHOOL})
    others = pd.DataFrame({"student_id": map(child, range(100, 120)), "school_id": "Unseen"})
    roster = pd.concat([ours, others]).assign(year_level=delivery()["year_level"].iloc[0])
    site.deliver("roster/2025/roster.csv", roster)
    site.deliver("ratings/2025/ratings.csv", roster.assign(rating=9))
    site.build(REPORT, expect=1)

    text = readable_text(page_of(site, REPORT).read_text())
    established, undecided = text.partition("Contents")[0].split("What cannot be concluded")
    assert "checks on reading" not in established
    assert "The teacher ratings failed the checks" in undecided
    assert "1 of the roster&#39;s 2 schools has no responses (Term 1 and Term 3)" in mirrored(site)


def test_a_doubt_about_ids_reaches_the_index(site):
    ours = pd.DataFrame({"student_id": map(child, range(40)), "school_id": SCHOOL})
    ours["year_level"] = delivery()["year_level"].iloc[0]
    site.deliver("roster/2025/roster.csv", ours)
    pat = ours.assign(pat_type="PAT Maths", scale_score=range(80, 120), tested_on="2025-11-20")
    site.deliver("pat/2025/pat.csv", pat.assign(student_id="X" + pat["student_id"]))
    site.change_policy("year_levels", YEAR_LEVELS)
    site.build("outcome_eligibility", "school_summary")
    index = " ".join(readable_text(mirrored(site)).split())
    assert "ids may not match between files: some children with outcomes are not on" in index
    assert "None of 1 in Term 1; none of 1 in Term 3." in index
    assert SCHOOL in readable_text(exact(site, "2025/schools-T3.html").read_text())


def test_a_page_that_would_show_an_id_is_refused(site):
    site.change_policy("probes", dict.fromkeys([PROBE, child(7)], POLICY["probes"][PROBE]))
    site.deliver("responses/2025-T4/a.csv", delivery(seed=2).assign(probe=child(7)))
    site.build(REPORT, expect=1)

    assert "would show a student's id" in site.status()[REPORT, "2025"]["reason"]
    assert not page_of(site, REPORT).exists()
    assert child(7) not in mirrored(site)


def test_a_stale_page_is_removed_and_returns_when_it_is_current_again(site):
    page, notes = page_of(site, REPORT), site.workspace.reports / "2025" / "minutes.html"
    before = page.read_bytes()
    notes.write_text("The board's own.")
    site.change_policy("responses.rounding_confirmed", True)
    assert "Out of date" in mirrored(site)
    assert "policy key responses.rounding_confirmed changed" in exact(site).read_text()
    assert (page.exists(), exact(site, PAGE).exists(), notes.exists()) == (False, False, True)

    site.change_policy("responses.rounding_confirmed", False)
    assert 'href="2025/data_quality.html"' in mirrored(site)
    assert page.read_bytes() == before and exact(site, PAGE).exists()


def test_a_year_that_is_gone_loses_its_folder(site):
    for path in (site.root / "inbox" / "responses").glob("*/a.csv"):
        path.unlink()
        path.parent.rmdir()
    assert "Nothing has been delivered yet." in mirrored(site)
    assert [path.name for path in site.workspace.reports.iterdir()] == ["index.html"]


def test_mirroring_again_writes_nothing_and_loads_no_matplotlib(site):
    def written():
        return {path: path.stat().st_ino for path in site.root.glob("re*/**/*.html")}

    mirrored(site)
    before = written()
    script = (
        "import pathlib, sys\n"
        "from rt_platform.reports import mirror\n"
        "from rt_platform.workspace import Workspace\n"
        "from rt_platform.assets.catalogue import CATALOGUE\n"
        "mirror.mirror_pages(mirror.Resolver(Workspace(pathlib.Path(sys.argv[1])), CATALOGUE))\n"
        "sys.exit('matplotlib' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, site.root], check=True)
    assert written() == before
