"""Issued results stay put."""

import shutil
from dataclasses import replace

import pytest

from rt_platform.assets.catalogue import CATALOGUE
from support.terms import child, export, rebuilt, with_cell

LATE = "responses/2025-T3/late.csv"
TERM_ASSETS = [n for n, r in CATALOGUE.recipes.items() if r.scope == "term"]


@pytest.fixture
def closed(built_once, small_site, tmp_path):
    def build(folder):
        site = small_site.copy_of(small_site.root, folder)
        site.run(*TERM_ASSETS)
        assert site.command("close", "2025-T3").exit_code == 0

    return small_site.copy_of(built_once("closed", build), tmp_path / "closed")


def late_school():
    """Children who answer just as the first twenty issued ones did."""
    rows = export().iloc[: 20 * 8]
    return rows.assign(student_id=rows["student_id"] + "-late", school_id="east")


def test_a_closed_term_survives_a_policy_change_an_upgrade_and_an_archived_inbox(
    closed, monkeypatch
):
    issued = closed.export("live_bands")
    closed.change_policy("bands.high_risk_percentile", 20)
    closed.change_policy("responses.rounding", "floor")
    upgraded = replace(CATALOGUE.recipes["live_bands"], code_version=99)
    monkeypatch.setitem(CATALOGUE.recipes, "live_bands", upgraded)
    shutil.rmtree(closed.root / "inbox/responses/2025-T3")

    assert rebuilt(closed, *TERM_ASSETS) == set()
    assert closed.command("prune").exit_code == 0
    assert closed.export("live_bands").equals(issued)
    explained = closed.command("explain", child(0)).stdout
    assert "2025-T3/north.csv" in explained
    assert issued.set_index("student_id").loc[child(0), "band"] in explained


def test_late_children_are_banded_by_the_pinned_cuts_and_move_nobody(closed):
    issued = closed.export("live_bands")
    closed.deliver(LATE, late_school())
    closed.deliver("responses/2025-T3/north.csv", export(seed=3))
    closed.change_policy("bands.high_risk_percentile", 20)

    assert rebuilt(closed, *TERM_ASSETS) == {
        ("late_responses", "2025-T3"),
        ("late_bands", "2025-T3"),
    }

    bands = closed.export("live_bands")
    assert bands.iloc[: len(issued)].equals(issued)
    late = bands.iloc[len(issued) :]
    twins = issued.set_index("student_id").loc[late["student_id"].str.removesuffix("-late")]
    assert len(late) == 20
    assert late["band"].tolist() == twins["band"].tolist()


def test_a_bad_late_file_is_refused_and_the_issued_bands_still_export(closed):
    issued = closed.export("live_bands")
    closed.deliver(LATE, with_cell(late_school(), 0, "score", 5))

    assert "2025-T3/late.csv, row 2" in closed.run(*TERM_ASSETS, expect=1).stderr
    assert closed.export("live_bands").equals(issued)


def test_a_withdrawal_takes_one_child_out_of_an_archived_term_and_moves_nobody_else(closed):
    issued = closed.export("live_bands")
    shutil.rmtree(closed.root / "inbox/responses/2025-T3")
    leaving = issued.nsmallest(5, "raw_score")["student_id"]
    closed.deliver("withdrawn/list.csv", leaving.to_frame())

    closed.run(*TERM_ASSETS)

    staying = issued[~issued["student_id"].isin(leaving)].reset_index(drop=True)
    assert closed.export("live_bands").equals(staying)
    assert closed.export("clean_rt_rows.excluded")["reason"].tolist() == ["withdrawn"] * 5 * 8
    assert closed.command("verify").exit_code == 0


def test_reopening_takes_in_what_came_meanwhile(closed):
    closed.deliver(LATE, late_school())

    assert closed.command("reopen", "2025-T3").exit_code == 0
    closed.run("live_bands")

    assert closed.export("live_bands.cuts")["n_students"].tolist() == [60, 40]
    actions = [event.action for event in closed.workspace.store.trail()]
    assert actions == ["closed", "reopened", "exported"]


def test_a_term_whose_files_are_archived_is_not_reopened(closed):
    shutil.rmtree(closed.root / "inbox/responses/2025-T3")

    assert "Put its files back" in closed.command("reopen", "2025-T3").stderr
    assert closed.status()["live_bands", "2025-T3"]["closed"]


def test_a_term_that_is_not_current_is_not_closed(small_site):
    small_site.deliver(LATE, late_school())

    refused = small_site.command("close", "2025-T3")

    assert refused.exit_code == 1
    assert "responses 2025-T3 is stale" in refused.stderr


def test_a_closed_year_keeps_every_result_whatever_arrives(finished_site, tmp_path):
    site = finished_site.copy_of(finished_site.root, tmp_path / "site")
    assert site.command("close", "2025").exit_code == 0
    before = {place: row["version"] for place, row in site.status().items()}
    for kind in ("responses", "pat", "ratings", "roster"):
        shutil.rmtree(site.root / "inbox" / kind)
    site.set_policy({"responses": {"rounding": "floor"}})

    assert rebuilt(site) == set()
    assert {place: row["version"] for place, row in site.status().items()} == before
    assert "closed year 2025" in site.command("reopen", "2025-T3").stderr


def test_a_frozen_calibration_scores_newcomers_and_moves_nobody(finished_site, tmp_path):
    site = finished_site.copy_of(finished_site.root, tmp_path / "site")
    tables = ["fit_t1c.persons", "fit_a2.persons", "rapid_flags", "profiles"]
    before = {table: site.export(table) for table in tables}
    assert site.command("freeze", "2025", "spring").exit_code == 0
    site.change_policy("calibration.frozen", {"2025": "spring"})
    school = next((site.root / "inbox/responses/2025-T3").iterdir()).read_text()
    site.deliver("responses/2025-T3/late.csv", school.replace("S-7Q", "LATE-"))

    draws = {path.read_bytes() for path in site.root.glob("store/versions/*/*/*/draws.nc")}
    site.run("profiles", "fit_a2")

    assert {p.read_bytes() for p in site.root.glob("store/versions/*/*/*/draws.nc")} == draws
    for table, issued in before.items():
        after = site.export(table)
        is_late = after["student_id"].str.startswith("LATE-")
        assert is_late.any()
        columns = [c for c in issued if c != "estimated_by"]
        assert after[~is_late].reset_index(drop=True)[columns].equals(issued[columns]), table
