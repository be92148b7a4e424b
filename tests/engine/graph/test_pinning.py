"""Issued results stay put."""

import shutil
from dataclasses import replace

import pytest

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.errors import PlatformError
from rt_platform.expectations.validation import validate
from support.direct import NORTH, Direct, catalogue_of
from support.terms import ID_MARK, child, export, rebuilt, with_cell
from support.workspaces import Site

LATE = "responses/2025-T3/late.csv"
TERM_ASSETS = [n for n, r in CATALOGUE.recipes.items() if r.scope == "term"]


@pytest.fixture
def closed(built_once, small_site, tmp_path):
    def build(folder):
        site = small_site.copy_of(small_site.root, folder)
        site.build(*TERM_ASSETS)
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

    assert rebuilt(closed, *TERM_ASSETS, by=Site.run) == {
        (asset, "2025-T3") for asset in CATALOGUE.recipes if asset.startswith(("late_", "school_"))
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

    assert "2025-T3/late.csv, row 2" in closed.build(*TERM_ASSETS, expect=1)
    bands = closed.export("live_bands")
    assert bands.iloc[: len(issued)].equals(issued)
    assert bands["reason"].iloc[len(issued) :].tolist() == ["set_aside"] * 20


def test_reopening_takes_in_what_came_meanwhile(closed):
    closed.deliver(LATE, late_school())

    assert closed.command("reopen", "2025-T3").exit_code == 0
    closed.build("live_bands")

    assert closed.export("live_bands.cuts")["n_students"].tolist() == [60, 40]
    actions = [event.action for event in closed.workspace.store.trail()]
    assert actions == ["exported", "closed", "reopened", "exported"]  # the workbooks came first


@pytest.mark.parametrize(
    "archived",
    ["responses/2025-T3", "responses/2025-T3/south.csv", "ratings/2025", "ratings/2025/all.csv"],
)
def test_a_year_with_any_file_archived_is_not_reopened(site, tmp_path, archived):
    site.deliver("responses/2025-T3/south.csv", export(range(50, 55)))
    for name, children in [("all", range(40)), ("rest", range(50, 55))]:
        site.deliver(f"ratings/2025/{name}.csv", export(children).iloc[::8, :3].assign(rating=3))
    site.settle()
    site.close("2025")
    path = site.root / "inbox" / archived
    shutil.move(path, tmp_path / "archive")

    with pytest.raises(PlatformError, match=f"inbox/{archived}.* Put its files back"):
        site.reopen("2025")

    shutil.move(tmp_path / "archive", path.with_stem("renamed") if path.suffix else path)
    site.reopen("2025")


def test_a_file_that_was_set_aside_at_closing_is_late_once_the_policy_lets_it_in(site):
    site.deliver(LATE, late_school())
    entry = {"file": "2025-T3/late.csv", "reason": "In doubt", "approved_by": "Office"}
    site.change_policy("responses.set_aside", [entry])
    site.settle()
    site.close("2025-T3")
    assert (site.settle(), site.table("live_bands")["band"].count()) == ([], 40)

    site.set_policy({})

    assert (site.settle(), site.table("live_bands")["band"].count()) == ([], 60)


def test_a_closed_file_that_a_spreadsheet_saved_again_makes_nobody_late(tmp_path):
    rows = export()
    rows["student_id"] = rows["student_id"].str.removeprefix(ID_MARK)
    site = Direct.of_one_term(tmp_path, rows)
    site.close("2025-T3")
    site.deliver(NORTH, rows.astype({"student_id": int}))

    assert "row 2, column student_id: an issued child" in site.settle(validate)[0]
    assert len(site.table("live_bands")) == 40

    site.withdraw("0007")
    assert "row 58, column student_id: a withdrawn child" in site.settle(validate)[0]
    assert len(site.table("live_bands")) == 39


def test_a_set_aside_file_with_a_withdrawn_id_respelt_neither_blocks_nor_lists_it(
    tmp_path,
):
    rows = export(range(50))
    rows["student_id"] = rows["student_id"].str.removeprefix(ID_MARK)
    site = Direct.of_one_term(tmp_path, rows[:320])
    site.deliver(LATE, rows[320:])
    site.withdraw("0047")
    site.settle()

    site.deliver(LATE, rows[320:].astype({"student_id": int}))
    entry = {"file": "2025-T3/late.csv", "reason": "Lost its zeros", "approved_by": "Office"}
    site.change_policy("responses.set_aside", [entry])

    assert site.settle(validate) == []
    assert site.children("responses.held") == {str(n) for n in range(40, 50) if n != 47}


def test_a_fault_in_a_time_does_not_stop_bands_from_being_closed(site):
    site.catalogue = catalogue_of("live_bands", "item_p05_thresholds")
    site.deliver("responses/2025-T4/north.csv", with_cell(export(seed=4), 0, "rt", -3))
    (fault,) = site.settle(validate)

    assert "live_bands/2025-T4" in site.close("2025-T4").versions

    assert site.settle() == [f"{fault} To mend it, reopen 2025-T4."]
    (pooled,) = site.resolver.states(["item_p05_thresholds"])
    assert pooled.status == "blocked"
    site.close("2025")
    site.catalogue = catalogue_of("live_bands", "fit_t1_fe")  # as if a later release added it
    assert site.settle() == []
    (pooled,) = site.resolver.states(["fit_t1_fe"])
    assert pooled.status == "skipped"
    assert len(site.table("live_bands")) == 80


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

    assert rebuilt(site, by=Site.run) == set()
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
    site.build("profiles", "fit_a2")

    assert {p.read_bytes() for p in site.root.glob("store/versions/*/*/*/draws.nc")} == draws
    for table, issued in before.items():
        after = site.export(table)
        is_late = after["student_id"].str.startswith("LATE-")
        assert is_late.any()
        columns = [c for c in issued if c != "estimated_by"]
        assert after[~is_late].reset_index(drop=True)[columns].equals(issued[columns]), table
