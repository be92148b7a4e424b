"""A store that commit 16c6467 wrote opens whole. write.py says what is in it."""

import io
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from rt_platform.base.store.records import now
from support.direct import Direct, catalogue_of, without
from support.terms import child, export

CLOSED = ("--partition", "2025-T3")


@pytest.fixture
def released(tmp_path):
    with tarfile.open(Path(__file__).with_name("workspace.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return Direct(tmp_path, catalogue_of("late_bands", "school_lists", "fit_t1b"))


def issued(site, table, term=None):
    rows = pd.read_csv(site.root / f"issued/{table}.csv", dtype=str)
    return rows[rows["term"] == term].reset_index(drop=True) if term else rows


def now_given(site, table, columns, *options):
    result = site.command("export", table, *options)
    assert result.exit_code == 0, result.output
    return pd.read_csv(io.StringIO(result.stdout), dtype=str)[list(columns)]


def test_every_table_is_as_that_release_gave_it(released):
    assert released.command("verify").exit_code == 0
    for path in released.root.glob("issued/*.csv"):
        rows = issued(released, path.stem)
        for options in [("--stale-ok",), ("--as-of", now().isoformat())]:
            assert_frame_equal(now_given(released, path.stem, rows, *options), rows)
    assert "redacted" in released.command("history", "live_bands").stdout


def test_its_closure_calibration_and_withdrawals_hold_through_a_run_and_a_new_withdrawal(released):
    released.deliver("responses/2025-T3/late.csv", export(range(50, 55)))
    released.withdraw(child(9))

    assert released.settle() == []

    assert released.holds([child(7), child(8), child(9)]) == []
    bands = without(issued(released, "live_bands", "2025-T3"), child(9))
    given = now_given(released, "live_bands", bands, *CLOSED)
    assert_frame_equal(given.iloc[:-5], bands)
    assert given["band"].iloc[-5:].notna().all()
    assert len(released.table("school_lists", "2025-T3")) == 37 + 5
    fit = issued(released, "fit_t1b")
    assert_frame_equal(now_given(released, "fit_t1b", fit), fit)
    persons = without(issued(released, "fit_t1b.persons"), child(9))[["student_id", "term", "mean"]]
    assert_frame_equal(now_given(released, "fit_t1b.persons", persons), persons)
    assert released.command("prune").exit_code == 0
    assert released.command("verify").exit_code == 0
