from functools import partial

import pytest

from support.reports import Visit, chromium


@pytest.fixture
def visit():
    """visit(path) opens a page. Playwright's event loop must end before Dagster next runs."""
    with chromium() as browser:
        yield partial(Visit.to, browser)
