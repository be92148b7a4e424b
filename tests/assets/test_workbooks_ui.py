"""From a file in the inbox to its school's workbook, with the real daemon and a real browser."""

import pytest
from playwright.sync_api import expect

from support.daemon import eventually, running_ui
from support.reports import chromium
from support.terms import child, export
from support.workbooks import sheet_of
from support.workspaces import Site

PATIENCE_MS = 180_000


@pytest.mark.long
def test_a_dropped_file_becomes_its_workbook_and_the_assets_page_says_where(tmp_path):
    site = Site.empty(tmp_path / "site", {"calendar": {"settle_sec": 1}})
    folder = site.root / "restricted/school_lists"
    with running_ui(site) as ui, chromium() as browser:
        site.deliver("responses/2025-T3/north.csv", export())
        eventually((folder / "north.xlsx").exists)
        ui.stop_sensor("inbox_sensor")
        assert set(sheet_of(folder / "north.xlsx").index) == set(map(child, range(40)))

        page = browser.new_page(viewport={"width": 1600, "height": 1000})
        page.set_default_timeout(PATIENCE_MS)
        eventually(ui.is_idle)
        page.goto(f"{ui.url}/assets/school_workbooks")
        shown = page.get_by_text(str(folder)).locator("visible=true").first
        expect(shown).to_be_visible(timeout=PATIENCE_MS)

        (folder / "north.xlsx").unlink()
        page.goto(f"{ui.url}/assets/school_workbooks?view=partitions&partition=2025-T3")
        page.get_by_role("button", name="Materialize").first.click()
        # The sensor was stopped before it had shown every skipped input, so Dagster may ask.
        page.add_locator_handler(page.get_by_role("button", name="Confirm"), lambda b: b.click())
        page.get_by_role("button", name="Launch").click()
        eventually((folder / "north.xlsx").exists)
