"""With the real daemon and a browser: the UI never shows a doubtful result as sound."""

import hashlib
import os
import time

import dagster as dg
import psutil
import pytest
from playwright.sync_api import expect

from rt_platform.assets.hosting.runs import unfinished_runs
from rt_platform.assets.wiring.automation import NOTHING_DUE
from support.daemon import eventually, running_ui
from support.reports import chromium
from support.sensing import disagreements, last_check
from support.terms import export, with_cell
from support.workspaces import Site

pytestmark = pytest.mark.long
UNTIMED = {"MQ1-10": {"family": "match_quantity", "timing": "untimed"}}
T1, T3 = "responses/2025-T1/north.csv", "responses/2025-T3/north.csv"
PATIENCE_MS = 180_000
AGAIN = """mutation($id: String!) { launchRunReexecution(reexecutionParams:
    {parentRunId: $id, strategy: ALL_STEPS}) { ... on LaunchRunSuccess { run { id } } } }"""


@pytest.fixture
def page():
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1600, "height": 1100})
        page.set_default_timeout(PATIENCE_MS)
        yield page


def shows(page, url, *texts):
    page.goto(url)
    for text in texts:
        expect(found := page.get_by_text(text).locator("visible=true").first).to_be_visible()
        found.evaluate("element => element.scrollIntoView({block: 'center'})")
    photograph(page)


def photograph(page):
    if folder := os.environ.get("RT_PLATFORM_TEST_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{time.time():.0f}.png")


def running(ui, run_id=None):
    runs = unfinished_runs(ui.instance, ui.workspace)
    started = (run for run in runs if run.status is dg.DagsterRunStatus.STARTED)
    return next((run for run in started if run_id in (None, run.run_id)), None)


def comes_to_rest(ui, site):
    since = time.time()
    eventually(lambda: ui.last_skip(since) == NOTHING_DUE and ui.is_idle(), 1800, pause_sec=4)
    assert disagreements(site, ui.instance) == {}


def test_a_first_build_by_hand_is_not_asked_whether_it_is_sure(tmp_path, page):
    site = Site.empty(tmp_path / "site", {"probes": UNTIMED, "calendar": {"settle_sec": 1e9}})
    site.deliver(T3, export())
    with running_ui(site) as ui:
        eventually(lambda: ui.last_skip(0))
        page.goto(f"{ui.url}/locations/rt_platform.assets.definitions/jobs/terms")
        page.get_by_role("button", name="Materialize all").click()

        expect(page.get_by_role("dialog")).to_contain_text("Launch")
        expect(page.get_by_text("Are you sure?")).to_have_count(0)
        photograph(page)


def test_a_bad_file_a_cancel_and_a_kill_each_show_as_they_are(tmp_path, page):
    site = Site.empty(tmp_path / "site", {"probes": UNTIMED, "calendar": {"settle_sec": 1}})
    built_from = hashlib.sha256(site.deliver(T1, export(seed=1)).read_bytes()).hexdigest()
    site.deliver(T3, with_cell(export(seed=3), 0, "score", 9))
    site.run(expect=1)
    with running_ui(site) as ui:
        instance, assets = ui.instance, f"{ui.url}/assets"
        comes_to_rest(ui, site)
        verdict, cause = last_check(instance, "report_screener", "usable_input", "2025")
        assert (verdict, "live_bands 2025-T3" in cause) == ("warned", True)
        checks = f"{assets}/report_screener?view=checks&checkDetail=usable_input"
        shows(page, checks, "usable_input")

        site.deliver(T3, export(seed=3))
        comes_to_rest(ui, site)
        on_request = "temporal_generalisation", "usable_input", "2025.foundation"
        assert last_check(instance, *on_request)[0] == "passed"
        shows(page, f"{assets}/temporal_generalisation?view=checks", "usable_input")

        site.deliver(T1, export(seed=11))
        first = eventually(lambda: running(ui))
        with site.workspace.policy_path.open("a") as policy:
            policy.write("# A comment.\n")
        ui.cancel(first.run_id)
        comes_to_rest(ui, site)
        assert site.status()["live_bands", "2025-T1"]["status"] == "stale"
        assert last_check(instance, "live_bands", "every_partition_is_current")[0] == "warned"
        assert last_check(instance, "deliveries", "nothing_stale")[0] == "warned"
        shows(page, f"{assets}/live_bands", "Latest check results", "From the partition.")
        expect(page.get_by_role("img", name="warning_outline").first).to_be_visible()
        expect(page.get_by_text("Row count", exact=True)).to_have_count(0)
        shows(page, f"{assets}/fit_a2", "source files", built_from)
        shows(page, f"{assets}/responses?view=partitions&partition=2025-T3", "partition_row_count")
        expect(page.get_by_role("row").filter(has_text="partition_row_count")).to_contain_text(
            f"{len(export(seed=3)):,}"
        )
        shows(page, f"{ui.url}/runs", "stale_partitions", "Canceled")

        again = ui.ask(AGAIN, id=first.run_id)["run"]["id"]
        eventually(lambda: running(ui, again))
        eventually(lambda: site.workspace.store.is_locked(f"run-{again}"), pause_sec=0.05)
        started = instance.all_logs(again, dg.DagsterEventType.RUN_START)[0]
        psutil.Process(started.dagster_event.pid).kill()
        comes_to_rest(ui, site)
        assert instance.get_run_by_id(again).is_failure
        assert "stale" not in {row["status"] for row in site.status().values()}
        assert last_check(instance, "deliveries", "nothing_stale")[0] == "passed"
        shows(page, f"{ui.url}/runs", "Failure", "Success")
