"""What `run` says and refuses, before it builds and after."""

from support.terms import ID_MARK, child, files_that_mention


def contents(root):
    files = [path for path in root.rglob("*") if path.is_file()]
    return {path: path.read_bytes() for path in files}


def test_a_dry_run_names_what_a_run_then_erases_and_builds_and_changes_nothing(site):
    site.close("2025-T3")
    site.withdraw(child(7), child(77))
    before, versions = contents(site.root), site.versions()

    result = site.command("run", "--dry-run")

    assert contents(site.root) == before
    assert ID_MARK not in result.output
    assert "withdrawn/list.csv, row 3" in result.output
    site.settle()
    lines = result.stdout.splitlines()
    erased = {tuple(line.rstrip(".").split()[-3:]) for line in lines if "Would erase" in line}
    assert erased == versions - site.versions()
    assert [line.split()[2] for line in lines if "Would build" in line] == ["centre"]


def test_a_selected_asset_is_never_passed_over_for_a_partition_of_another_kind(site):
    states = site.resolver.with_upstream(["live_bands", "centre"], "2025-T3")

    assert {"live_bands 2025-T3", "centre 2025.foundation"} <= {state.label for state in states}


def test_a_run_takes_its_partition_as_it_was_before_the_erasure(small_site):
    site = small_site
    site.deliver("withdrawn/list.csv", f"student_id\n{child(101)}\n{child(999)}\n")
    assert site.command("run", "--partition", "2025.yr1").exit_code == 1
    assert site.workspace.store.trail() == []
    site.workspace.suites.mkdir()
    (site.workspace.suites / "live_band.json").write_text("{}")

    result = site.command("run", "--select", "item_p05_thresholds", "--partition", "2025.year1")

    assert site.status()["item_p05_thresholds", "2025.year1"]["status"] == "current"
    assert files_that_mention(site.root / "store", child(101)) == []
    assert "Warning: withdrawn/list.csv, row 3" in result.stderr
    assert "Error: expectations/live_band.json is not read" in result.stderr
    assert result.exit_code == 1


def test_selecting_a_closed_result_asks_for_nothing_upstream_of_it(site):
    site.close("2025-T3")

    states = site.resolver.with_upstream(["centre"], None)

    assert [state.asset for state in states] == ["score_m0", "centre"]
