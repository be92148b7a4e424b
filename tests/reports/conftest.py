from functools import partial

import pytest

from support.printed import pages_of
from support.reports import Visit, chromium


@pytest.fixture(scope="module")
def browser():
    """Dagster cannot run beside Playwright's event loop, so from then on use `Site.build`."""
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """visit(path) opens a page."""
    yield partial(Visit.to, browser)
    for context in browser.contexts:
        context.close()


@pytest.fixture(scope="session")
def small_year(finished_site):
    """The public pages of a year with about 170 children who have PAT."""
    return pages_of(finished_site, finished_site.workspace.reports)


@pytest.fixture(scope="session")
def demo_year(demo_site):
    """Those of the demo, which is large enough to set rates side by side."""
    return pages_of(demo_site, demo_site.workspace.reports)
