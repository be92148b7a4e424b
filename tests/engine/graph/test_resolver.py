"""Exactly what a change touches is rebuilt."""

import shutil
import subprocess

from support.daemon import COMMAND
from support.terms import export, one_term, rebuilt, with_cell
from support.workspaces import Site

NORTH = "responses/2025-T3/north.csv"
BUILT = ("live_bands", "rapid_flags", "fit_t1b")


def assets(places):
    return {asset for asset, _ in places}


def test_a_current_workspace_is_left_alone_even_after_a_move(small_site, tmp_path):
    moved = Site(shutil.move(small_site.root, tmp_path / "another folder"))

    assert moved.status()["fit_t1b", "2025.year1"]["status"] == "current"
    assert rebuilt(moved, *BUILT, by=Site.run) == set()


def test_a_renamed_and_reordered_file_refits_nothing(small_site):
    (small_site.root / "inbox" / NORTH).unlink()
    small_site.deliver("responses/2025-T3/z.csv", export().sample(frac=1, random_state=1))

    assert assets(rebuilt(small_site, *BUILT)) == {"responses", "clean_rt_rows"}


def test_a_corrected_time_touches_neither_bands_nor_the_other_year_level(small_site):
    small_site.deliver(NORTH, with_cell(export(), 0, "rt", 41))

    places = rebuilt(small_site, *BUILT)

    assert ("fit_t1b", "2025.foundation") in places
    assert "2025.year1" not in {partition for _, partition in places}
    assert not assets(places) & {"score_m0", "live_bands"}


def test_a_policy_key_rebuilds_only_what_reads_it(small_site):
    small_site.change_policy("rapid.legacy_cut_sec", 3)

    stale = small_site.status()["rapid_flags", "2025.year1"]
    assert (stale["status"], stale["reason"]) == (
        "stale",
        "policy key rapid.legacy_cut_sec changed.",
    )
    assert assets(rebuilt(small_site, *BUILT, by=Site.run)) == {"rapid_flags"}


def test_going_back_to_an_earlier_delivery_reuses_its_versions(small_site):
    first = small_site.export("live_bands")
    small_site.deliver(NORTH, export(seed=9))
    small_site.build("live_bands")
    assert not small_site.export("live_bands").equals(first)

    small_site.deliver(NORTH, export())

    assert rebuilt(small_site, "live_bands") == set()
    assert small_site.export("live_bands").equals(first)


def test_a_deleted_term_leaves_its_cohort_stale_and_its_rows_unexported(small_site):
    small_site.deliver("responses/2025-T4/north.csv", export(seed=4))
    assert ("rapid_flags", "2025.year1") not in rebuilt(small_site, "rapid_flags")
    shutil.rmtree(small_site.root / "inbox/responses/2025-T4")

    assert small_site.status()["item_p05_thresholds", "2025.foundation"]["status"] == "stale"
    assert small_site.command("export", "rapid_flags").exit_code == 1
    assert set(small_site.export("clean_rt_rows")["term"]) == {"2025-T3"}


def test_a_named_cohort_pools_only_its_terms_and_year_levels_with_rows(small_site):
    small_site.deliver("responses/2025-T4/north.csv", export(seed=4))
    small_site.change_policy("cohorts", {"late": ["2025-T4"]})
    small_site.build("rapid_flags")

    late = small_site.export("rapid_flags", "--partition", "late")
    assert set(zip(late["term"], late["year_level"], strict=True)) == {("2025-T4", "foundation")}
    assert ("rapid_flags", "late.year1") not in small_site.status()


def test_a_branch_with_no_input_is_skipped_and_export_passes_over_it(small_site):
    small_site.run("outcome_pack_b")

    skipped = small_site.status()["outcome_pack_b", "2025"]
    assert skipped["status"] == "skipped"
    assert "inbox/pat/2025/ has no files" in skipped["reason"]
    assert small_site.export("outcome_pack_b").empty


def test_a_damaged_table_is_refused_and_then_built_anew(small_site):
    before = small_site.export("live_bands")
    (path,) = small_site.root.glob("store/versions/score_m0/*/*/score_m0.parquet")
    path.write_bytes(path.read_bytes()[:-9])

    assert small_site.command("export", "score_m0").exit_code == 1
    assert small_site.command("export", "score_m0", "--stale-ok").exit_code == 1
    small_site.run("live_bands")
    assert small_site.command("verify").exit_code == 0
    assert small_site.export("live_bands").equals(before)
    assert len(small_site.workspace.store.trail("replaced")) == 1


def test_an_asset_that_turns_out_to_have_no_rows_is_skipped_without_noise(tmp_path):
    site = one_term(tmp_path)
    site.set_policy({"probes": {"MQ1-10": {"family": "match_quantity", "timing": "untimed"}}})
    command = [*COMMAND, "run", "-w", site.root, "--select", "predictive_checks_t1b"]

    run = subprocess.run(command, capture_output=True, text=True, check=True)
    launched = site.materialize(["fit_t1b", "predictive_checks_t1b"], "2025.year1")

    assert {line.split()[0] for line in run.stderr.splitlines()} == {"Building", "Reading"}
    assert "no rows for year1" in site.status()["fit_t1b", "2025.year1"]["reason"]
    shown = [event.materialization for event in launched.get_asset_materialization_events()]
    assert [m.tags["dagster/data_version"] for m in shown] == ["skipped", "skipped"]
