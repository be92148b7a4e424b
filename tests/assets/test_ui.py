"""The Dagster UI, in a real browser."""

import pytest
from playwright.sync_api import expect

from support.daemon import running_ui
from support.reports import chromium
from support.workspaces import Site

PATIENCE_MS = 180_000


@pytest.fixture
def site(finished_site, tmp_path):
    return Site.copy_of(finished_site.root, tmp_path / "demo")


def test_the_graph_an_asset_and_its_reports_open_with_no_console_error(site):
    errors = []
    expect.set_options(timeout=PATIENCE_MS)
    with running_ui(site) as ui, chromium() as browser:
        page = browser.new_page(viewport={"width": 1600, "height": 1000})
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", errors.append)

        page.goto(f"{ui.url}/asset-groups")
        expect(page.get_by_role("button", name="Materialize all")).to_be_visible()
        expect(page.get_by_text("speed", exact=True).locator("visible=true").first).to_be_visible()

        page.goto(f"{ui.url}/assets/fit_j1")
        for shown in ("source files", "ess_bulk", "key figure"):
            expect(page.get_by_text(shown).locator("visible=true").first).to_be_visible()

        page.goto(f"{ui.url}/assets/report_response_times")
        page.goto(page.get_by_role("link", name="Open the reports").get_attribute("href"))
        page.locator("a[href$='response_times.html']").click()
        expect(page.locator("figure").first).to_be_visible()

    assert errors == []
