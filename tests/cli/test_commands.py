import json
import stat
import subprocess
import sys

import pytest

from support.workspaces import Site, cli


def test_help_loads_no_heavy_library():
    code = "import sys, rt_platform.cli.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert not {"pandas", "numpy", "dagster", "great_expectations", "pydantic"} & set(loaded)


def test_a_new_workspace_is_private_runs_and_is_not_made_twice(tmp_path):
    assert cli("init", tmp_path).exit_code == 0
    site = Site(tmp_path)

    assert stat.S_IMODE((tmp_path / "store").stat().st_mode) == 0o700
    assert "nothing to build" in site.run().stdout
    assert {row["status"] for row in site.status().values()} == {"skipped"}
    (tmp_path / "policy.toml").write_text("# mine")
    assert cli("init", tmp_path).exit_code == 1
    assert (tmp_path / "policy.toml").read_text() == "# mine"


@pytest.mark.parametrize("command", ["simulate", "demo"])
def test_simulated_data_never_goes_into_a_real_workspace(tmp_path, command):
    cli("init", tmp_path)

    assert cli(command, tmp_path).exit_code == 1
    assert list(tmp_path.glob("inbox/*/*")) == []


def test_the_workspace_comes_from_the_option_then_the_variable_then_the_folder(
    small_site, tmp_path, monkeypatch
):
    monkeypatch.chdir(small_site.root)
    rows = json.loads(cli("status", "--json").stdout)
    assert [row["partition"] for row in rows if row["asset"] == "responses"] == ["2025-T3"]
    monkeypatch.setenv("RT_PLATFORM_WORKSPACE", str(tmp_path))
    assert "is not a workspace" in cli("status").stderr
    assert small_site.command("status").exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "status", "hint"),
    [
        (["run", "--select", "fit_t1"], 2, "No asset is named"),
        (["export", "live_bands", "--out", "bands.txt"], 2, ".csv"),
        (["export", "live_band"], 1, "live_bands"),
        (["status", "--partition", "2031"], 1, "2025-T3"),
        (["close", "2031"], 1, "2025-T3"),
        (["worker"], 1, "cluster.toml"),
    ],
)
def test_a_slip_gets_its_status_and_a_hint(small_site, arguments, status, hint):
    result = small_site.command(*arguments)

    assert (result.exit_code, result.stdout) == (status, "")
    assert hint in result.stderr


def test_a_table_carries_its_partition_and_can_be_narrowed_to_one(small_site):
    fit = small_site.export("fit_t1b")
    bands = small_site.export("live_bands", "--partition", "2025.year1")

    assert set(fit["cohort"] + "." + fit["year_level"]) == {"2025.foundation", "2025.year1"}
    assert set(bands["term"] + " " + bands["year_level"]) == {"2025-T3 year1"}


def test_past_files_never_replace_todays_by_default(small_site):
    result = small_site.command("export", "live_bands", "--by", "band", "--as-of", "2025-10-01")
    assert result.exit_code == 2
    assert "Give --out" in result.output
