"""Each release's store opens whole. write_closed_year.py says what is in it."""

import io
import json
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from rt_platform.expectations.validation import validate
from support.direct import Direct, catalogue_of
from support.terms import export


@pytest.fixture(params=["16c6467", "b0d1655"])
def site(request, tmp_path):
    with tarfile.open(Path(__file__).with_name(f"closed-year-{request.param}.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return Direct(tmp_path, catalogue_of("late_files", "school_lists"))


def assert_as_issued(site, table, *options):
    issued = pd.read_csv(site.root / f"issued/{table}.csv", dtype=str)
    result = site.command("export", table, *options)
    assert result.exit_code == 0, result.output
    given = pd.read_csv(io.StringIO(result.stdout), dtype=str)
    issued = issued[issued["term"].isin(given["term"])]
    assert len(issued)
    assert_frame_equal(given[list(issued)], issued.reset_index(drop=True))


def test_every_table_and_every_closed_result_is_as_that_release_left_it(site):
    assert site.command("verify").exit_code == 0
    for path in site.root.glob("issued/*.csv"):
        assert_as_issued(site, path.stem, "--stale-ok")

    then, now = json.loads((site.root / "issued/status.json").read_text()), site.status()
    pinned = [row for row in then if row["closed"] and row["asset"] in ("responses", "live_bands")]
    assert [now[row["asset"], row["partition"]]["version"] for row in pinned] == [
        row["version"] for row in pinned
    ]
    (pin,) = site.workspace.store.pins()
    assert "fit_t1b/2024.foundation" in pin.withheld
    assert "pat_records/2024" in pin.not_issued.keys() - pin.withheld


@pytest.mark.long
def test_a_closed_years_public_pages_are_made_again_by_todays_rules(site):
    (stored,) = site.root.glob("store/versions/report_data_quality/2024/*/page.html")
    issued = stored.read_text()
    site.run(expect=1)

    public, exact = (
        (site.root / folder / "2024/data_quality.html").read_text()
        for folder in ("reports", "restricted/reports")
    )

    assert public.partition("</head>")[0] != issued.partition("</head>")[0]
    assert public.partition("<style>")[2][:2000] == exact.partition("<style>")[2][:2000]
    assert stored.read_text() == issued


def test_a_run_keeps_the_closed_bands_and_the_blocked_term_until_it_is_mended(site):
    (fault,) = site.settle(validate)
    assert "responses 2025-T1 is blocked: 2025-T1/north.csv, row 2, column score" in fault
    assert_as_issued(site, "live_bands", "--partition", "2024")
    assert len(site.table("school_lists", "2024")) == 45

    site.deliver("responses/2025-T1/north.csv", export(seed=1))

    assert site.settle(validate) == []
    assert site.table("school_lists", "2025-T1")["band_before"].notna().all()
    assert site.command("verify").exit_code == 0
