"""Dagster shows what `status` shows."""

import hashlib
import shutil
import subprocess
import sys

import dagster as dg

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting.instance import open_instance
from rt_platform.assets.wiring.graph import graph_definitions
from rt_platform.expectations.validation import checks_of
from support.sensing import disagreements, last_check, sensors
from support.terms import export, one_term, with_cell

NORTH = "responses/2025-T3/north.csv"
BUILT = ("live_bands", "rapid_flags", "fit_t1b")


def latest_metadata(instance, asset):
    event = instance.get_latest_materialization_event(dg.AssetKey(asset))
    return {label: entry.value for label, entry in event.asset_materialization.metadata.items()}


def test_a_bad_delivery_turns_all_below_it_red_and_its_correction_green(small_site):
    small_site.deliver(NORTH, with_cell(export(), 3, "probe", "nonesuch"))
    small_site.run("live_bands", expect=1)

    with sensors(small_site) as watched:
        instance = watched.instance
        assert disagreements(small_site, instance) == {}
        verdict, cause = last_check(instance, "fit_t1b", "usable_input", "2025.year1")
        assert (verdict, "north.csv, row 5" in cause) == ("failed", True)
        assert last_check(instance, "deliveries", "nothing_blocked")[0] == "failed"
        verdicts = {
            (asset, name): last_check(instance, asset, name, "2025-T3")[0]
            for asset in ("responses", "live_bands")
            for name, _, _ in checks_of(CATALOGUE.recipes[asset])
        }
    assert [check for check in verdicts if verdicts[check] in ("failed", "broke")] == [
        ("responses", "probe_known")
    ]

    small_site.deliver(NORTH, export())
    small_site.run(*BUILT)

    with sensors(small_site) as watched:
        assert disagreements(small_site, watched.instance) == {}
        assert last_check(watched.instance, "deliveries", "nothing_blocked")[0] == "passed"
        assert "data:image/png" in latest_metadata(watched.instance, "fit_t1b")["key figure"]


def test_a_partition_gives_its_files_policy_terms_and_own_rows(small_site):
    added = small_site.deliver("responses/2025-T4/north.csv", export(range(30)))
    small_site.run("responses")

    with open_instance(small_site.workspace) as instance:
        term, fit = latest_metadata(instance, "responses"), latest_metadata(instance, "fit_t1b")
    sha256 = hashlib.sha256(added.read_bytes()).hexdigest()
    *earlier, own = term["source files"]
    assert own == {"file": "inbox/responses/2025-T4/north.csv", "sha256": sha256}
    assert [row["file"][-17:] for row in earlier] == ["2025-T3/north.csv", "2025-T3/south.csv"]
    assert (term["dagster/partition_row_count"], term.get("dagster/row_count")) == (240, None)
    assert fit["terms pooled"] == "2025-T3"
    assert fit["policy values"]["sampler"]["chains"] == 4


def test_one_stale_partition_warns_on_its_asset_whose_fit_still_names_its_own_file(small_site):
    built_from = hashlib.sha256((small_site.root / "inbox" / NORTH).read_bytes()).hexdigest()
    small_site.deliver("responses/2025-T4/north.csv", export(range(30)))
    small_site.deliver(NORTH, export(seed=9))
    small_site.command("run", "--select", "score_m0", "--partition", "2025-T4")
    small_site.run("responses")

    with open_instance(small_site.workspace) as instance:
        verdict, cause = last_check(instance, "live_bands", "every_partition_is_current")
        assert (verdict, "live_bands 2025-T3 is stale" in cause) == ("warned", True)
        assert last_check(instance, "responses", "every_partition_is_current")[0] == "passed"
        assert last_check(instance, "deliveries", "nothing_stale")[0] == "warned"
        files = latest_metadata(instance, "fit_t1b")["source files"]
    assert files[0] == {"file": f"inbox/{NORTH}", "sha256": built_from}
    assert [row["file"][-17:] for row in files[1:]] == ["2025-T3/south.csv"]


def test_what_was_built_without_a_blocked_input_warns_until_that_is_put_right(tmp_path):
    site = one_term(tmp_path)
    site.deliver("roster/2025/r.csv", "student_id,school_id,year_level\n,north,year1\n")
    site.run("responses", expect=1)
    with open_instance(site.workspace) as instance:
        verdict = last_check(instance, "responses", "usable_input", "2025-T3")
    assert verdict == ("warned", "It was built over blocked inputs: roster 2025.")

    shutil.rmtree(site.root / "inbox/roster")
    site.run("responses")
    with open_instance(site.workspace) as instance:
        assert last_check(instance, "responses", "usable_input", "2025-T3")[0] == "passed"


def test_columns_are_those_of_an_export(small_site):
    node = graph_definitions().resolve_asset_graph().get(dg.AssetKey("fit_t1b"))

    shown = [column.name for column in node.metadata["dagster/column_schema"].columns]

    assert shown == list(small_site.export("fit_t1b"))


def test_a_run_with_nothing_to_do_loads_no_dagster_unless_its_history_is_lost(small_site):
    small_site.run("responses")
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "rt_platform",
        "run",
        "-w",
        small_site.root,
    ]

    again = subprocess.run([*command, "--select", "responses"], capture_output=True, text=True)

    assert again.returncode == 0
    assert " dagster\n" not in again.stderr
    assert " pandas\n" in again.stderr
    shutil.rmtree(small_site.root / "store/dagster")
    small_site.run("responses")
    with open_instance(small_site.workspace) as instance:
        assert latest_metadata(instance, "responses")["dagster/partition_row_count"] == 640
