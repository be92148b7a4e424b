"""Reading finished pages, and building one without storing it."""

import shutil
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from playwright.sync_api import sync_playwright

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.base.schema.partition import Scope
from rt_platform.engine.graph.loader import BuildInputs
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.reports.folder import page_name

PAGE_WIDTH_PX = 680  # A4 less the style sheet's margins
PHONE_PX = 390


def page_of(site, asset):
    return site.workspace.reports / page_name(asset, "2025")


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@dataclass
class Visit:
    """An open page, with what the browser complained of and what it fetched."""

    page: object
    errors: list
    requests: list

    @classmethod
    def to(cls, browser, path):
        visit = cls(browser.new_page(viewport={"width": 1366, "height": 800}), [], [])
        visit.page.on("console", lambda message: visit.errors.append(message.text))
        visit.page.on("pageerror", visit.errors.append)
        visit.page.on("request", lambda request: visit.requests.append(request.url))
        visit.page.goto(path.as_uri())
        return visit

    def texts(self, selector):
        return [" ".join(text.split()) for text in self.page.locator(selector).all_text_contents()]

    def table(self, caption):
        """Its rows, as lists of cell texts."""
        rows = self.page.locator("table", has_text=caption).first.locator("tbody tr")
        return rows.evaluate_all("rows => rows.map(r => [...r.cells].map(c => c.textContent))")

    def tables_with_commands(self):
        """Each table that names an export: its caption, its commands, and its values' texts."""
        return self.page.locator(".table:has(.export)").evaluate_all(
            """all => all.map(table => {
                const texts = found => [...table.querySelectorAll(found)].map(e => e.textContent)
                return {caption: texts("caption")[0], commands: texts(".export code"),
                        values: texts("td.value > span:first-child")}
            })"""
        )

    def clipped_in_print(self):
        """The captions of the tables that are wider than the paper."""
        self.page.emulate_media(media="print")
        self.page.set_viewport_size({"width": PAGE_WIDTH_PX, "height": 800})
        return self.page.locator("table").evaluate_all(
            "(all, width) => all.filter(t => t.getBoundingClientRect().right > width + 1)"
            ".map(t => t.caption.textContent)",
            PAGE_WIDTH_PX,
        )

    def on_a_phone(self):
        """The least height of a chart's text in pixels, and whatever is cut off at the side."""
        self.page.emulate_media(media="screen")
        self.page.set_viewport_size({"width": PHONE_PX, "height": 800})
        sizes = self.page.locator("svg text").evaluate_all(
            "all => all.map(t => parseFloat(getComputedStyle(t).fontSize)"
            " * t.ownerSVGElement.getScreenCTM().a)"
        )
        cut_off = self.page.locator("html, .table").evaluate_all(
            "all => all.filter(e => e.scrollWidth > e.clientWidth + 1)"
            ".map(e => e.innerText.slice(0, 60))"
        )
        return min(sizes, default=None), cut_off


def inputs_of(site, asset):
    resolver, recipe = Resolver(site.workspace, CATALOGUE), CATALOGUE.recipes[asset]
    partition = resolver.periods.find(Scope.REPORT, "2025")
    return BuildInputs(resolver, recipe, partition, resolver.state(asset, partition).basis, Path())


def with_blocked(inputs, asset, partition=None):
    """The same inputs, had this asset been blocked, and with it all that needs it."""
    blocked = {asset}
    for recipe in CATALOGUE.recipes.values():
        if any(read.asset in blocked and read.need != "tolerant" for read in recipe.reads):
            blocked.add(recipe.name)
    absent = {"version": None, "absent": "blocked", "inherited": True}
    absent["reason"] = f"{asset} is blocked: a fault."
    held = tuple(
        entry.model_copy(update=absent)
        if entry.asset in blocked and partition in (None, entry.partition)
        else entry
        for entry in inputs.lineage
    )
    return replace(inputs, basis=inputs.basis.model_copy(update={"inputs": held}))
