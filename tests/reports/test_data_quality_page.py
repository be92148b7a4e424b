"""The data-quality page of small deliveries, from the command line to the browser."""

import subprocess
import sys

import pandas as pd
import pytest

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.reports.mirror import mirror_pages
from support.reports import page_of
from support.terms import child, export, with_cell
from support.workspaces import Site

REPORT = "report_data_quality"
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
        ["Term 1", "40", "320", "Passed", "Passed", "Passed"],
        ["Term 3", "40", "320", "Passed", "Blocked", "Passed"],
    ]
    assert "2025-T3/a.csv, row 7" in opened.texts(".notice.blocked")[0]
    assert opened.texts(".simulated") == []
    sections = built.export(REPORT).set_index("section")["status"]
    assert (sections["Exclusions by reason"], sections["Outcome files"]) == ("partial", "skipped")


def test_a_small_count_is_hidden_with_its_complement_in_table_figure_and_prose(built, visit):
    opened = visit(page_of(built, REPORT))
    assert opened.table("Delivered rows by reason") == [
        ["Clean", "297 (92.8%)"],
        ["No score", "hidden"],
        ["Time of zero", "hidden"],
        ["Delivered", "320 (100.0%)"],
    ]
    assert opened.texts("figure text").count("hidden") == 2
    assert "lost their time" not in opened.texts("#conclusions")[0]


def test_a_page_that_would_show_an_id_is_refused(site):
    name = f"2025-T1/{child(7)}.csv"
    site.deliver(f"responses/{name}", pd.DataFrame({"note": ["resit"]}))
    site.change_policy("responses.set_aside", [{"file": name, "reason": "x", "approved_by": "y"}])
    site.run(REPORT, expect=1)

    assert "would show a student's id" in site.status()[REPORT, "2025"]["reason"]
    assert not page_of(site, REPORT).exists()
    assert child(7) not in mirrored(site)


def test_a_stale_page_is_removed_and_returns_when_it_is_current_again(site):
    page, notes = page_of(site, REPORT), site.workspace.reports / "2025" / "minutes.html"
    before = page.read_bytes()
    notes.write_text("The board's own.")
    site.change_policy("responses.rounding_confirmed", True)
    assert "policy key responses.rounding_confirmed changed" in mirrored(site)
    assert (page.exists(), notes.exists()) == (False, True)

    site.change_policy("responses.rounding_confirmed", False)
    assert 'href="2025/data_quality.html"' in mirrored(site)
    assert page.read_bytes() == before


def test_a_year_that_is_gone_loses_its_folder(site):
    for path in (site.root / "inbox" / "responses").glob("*/a.csv"):
        path.unlink()
        path.parent.rmdir()
    assert "Nothing has been delivered yet." in mirrored(site)
    assert [path.name for path in site.workspace.reports.iterdir()] == ["index.html"]


def test_mirroring_again_writes_nothing_and_loads_no_matplotlib(site):
    def written():
        return {path: path.stat().st_ino for path in site.workspace.reports.rglob("*.html")}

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
