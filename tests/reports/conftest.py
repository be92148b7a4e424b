from functools import partial

import pytest

from support.printed import pages_of
from support.reports import Visit, chromium


@pytest.fixture
def visit():
    """visit(path) opens a page. Playwright's event loop must end before Dagster next runs."""
    with chromium() as browser:
        yield partial(Visit.to, browser)


@pytest.fixture(scope="session")
def small_year(finished_site):
    """The public pages of a year with about 170 children who have PAT."""
    return pages_of(finished_site, finished_site.workspace.reports)
