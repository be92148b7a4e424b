"""Bad data gets downstream by no route."""

import pytest

from support.terms import ID_MARK, export, rebuilt, with_cell
from support.workspaces import ROUTES, Site

NORTH = "responses/2025-T3/north.csv"
COHORT = "2025.foundation"


@pytest.fixture
def bad_delivery(small_site):
    """A re-delivery that would change every result, with one impossible score."""
    small_site.deliver(NORTH, with_cell(export(seed=5), 3, "score", 7))
    return small_site


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("downstream", [("live_bands", "2025-T3"), ("fit_t1b", COHORT)], ids=str)
def test_nothing_is_built_or_exported_from_a_bad_delivery(bad_delivery, route, downstream):
    site, (asset, partition) = bad_delivery, downstream
    before = site.versions()

    assert not any(ROUTES[route](site, "responses", asset, ("2025-T3", partition)))

    assert {version[0] for version in site.versions() - before} <= {"responses"}
    refused = site.command("export", asset)
    assert (refused.exit_code, refused.stdout) == (1, "")


def test_a_rejection_keeps_the_last_good_version_and_blocks_all_downstream(bad_delivery):
    site = bad_delivery
    result = site.run("fit_t1b", expect=1)

    assert "2025-T3/north.csv, row 5, column score" in result.stderr
    assert ID_MARK not in result.output
    status = site.status()
    for place in [("responses", "2025-T3"), ("live_bands", "2025-T3"), ("fit_t1b", COHORT)]:
        assert status[place]["status"] == "blocked"
        assert "row 5" in status[place]["reason"]
    kept = site.export("responses", "--stale-ok").query("school_id == 'north'")
    assert kept["score"].tolist() == export()["score"].tolist()
    for route in ("downstream_only", "checks_deselected"):
        assert not any(ROUTES[route](site, "responses", "fit_t1b", ("2025-T3", COHORT)))


def test_putting_the_good_file_back_recovers_without_a_refit(bad_delivery):
    site = bad_delivery
    site.build("fit_t1b", expect=1)
    site.deliver(NORTH, export())

    assert rebuilt(site, "fit_t1b", "live_bands", by=Site.run) == set()
    assert site.status()["fit_t1b", COHORT]["status"] == "current"


def test_a_cohort_never_pools_the_rest_while_one_term_is_blocked(small_site):
    small_site.deliver("responses/2025-T4/north.csv", with_cell(export(), 0, "probe", "nonesuch"))

    assert rebuilt(small_site, "fit_t1b", expect=1) == {("responses", "2025-T4")}
    assert small_site.status()["fit_t1b", COHORT]["status"] == "blocked"
    assert len(small_site.export("live_bands", "--partition", "2025-T3")) == 80


def test_a_first_delivery_that_is_rejected_blocks_its_cohort_too(small_site):
    small_site.deliver("responses/2026-T1/north.csv", with_cell(export(), 0, "student_id", ""))
    small_site.run("fit_t1b", expect=1)

    assert small_site.status()["fit_t1b", "2026"]["status"] == "blocked"
    assert small_site.command("export", "fit_t1b").exit_code == 1


def test_a_fault_in_one_year_does_not_hold_up_another(small_site):
    small_site.deliver("responses/2026-T1/north.csv", "not, an, export\n")

    assert small_site.command("run", "--select", "fit_t1b", "--partition", "2025").exit_code == 0
    assert set(small_site.export("fit_t1b", "--partition", "2025")["cohort"]) == {"2025"}


def test_a_file_that_no_asset_would_read_fails_the_run(small_site):
    small_site.deliver("responses/Term 4/north.csv", export())
    small_site.deliver("responses/2025-T3/.DS_Store", b"\0\1")
    small_site.deliver("responses/2025-T3/~$north.xlsx", b"\0\1")

    result = small_site.run("live_bands", expect=1)

    assert "inbox/responses/Term 4/north.csv is not read" in result.stderr
    assert small_site.status()["live_bands", "2025-T3"]["status"] == "current"
