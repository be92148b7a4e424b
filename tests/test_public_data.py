"""A plain run succeeds on other people's tests, each with its own layout."""

import pytest

from support.workspaces import Site

pytestmark = [pytest.mark.shared, pytest.mark.long]
WORKSPACES = ["guessing", "kindergarten", "licensure", "matrices", "pisa", "speeded", "vocabulary"]


@pytest.mark.parametrize("name", WORKSPACES)
def test_a_plain_run_builds_everything_that_has_an_input(shared_data, tmp_path, name):
    site = Site.copy_of(shared_data / name, tmp_path / name)

    site.run()

    status = site.status()
    assert {row["status"] for row in status.values()} == {"current", "skipped"}
    report = "report_outcome_packs" if name == "kindergarten" else "report_response_times"
    assert status[report, "2025"]["status"] == "current"
