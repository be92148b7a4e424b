"""After a withdrawal the child is nowhere in the store."""

import json

from support.terms import ID_MARK, child, export, files_that_mention, rebuilt, with_cell
from support.workspaces import Site

NORTH = "responses/2025-T3/north.csv"
LEAVER = child(7)


def withdraw(site, student_id=LEAVER):
    return site.deliver("withdrawn/list.csv", f"student_id,name\n{student_id},A Name\n")


def test_the_child_leaves_every_version_and_the_fit_is_redone(small_site):
    site = small_site
    site.deliver(NORTH, with_cell(export(), 0, "rt", 41))
    site.run("rapid_flags")
    before = site.versions()
    assert files_that_mention(site.root / "store", LEAVER)
    withdraw(site)

    result = site.run("fit_t1b", "live_bands", "rapid_flags")

    assert files_that_mention(site.root / "store", LEAVER) == []
    assert {partition for _, partition, _ in before & site.versions()} == {"2025.year1"}
    assert site.export("fit_t1b.persons")["student_id"].nunique() == 79
    ledger = site.export("clean_rt_rows.excluded")
    assert ledger["source_row"].tolist() == list(range(58, 66))
    assert set(ledger["reason"]) == {"withdrawn"}
    assert "inbox" in result.stderr
    assert "yours to clean" in result.stderr
    assert [event.action for event in site.workspace.store.trail()] == ["erased"]
    for receipt in site.root.glob("store/erased/*/*/*.json"):
        assert json.loads(receipt.read_text())["erased_at"]
    assert site.command("verify").exit_code == 0
    assert "withdrawn" in site.command("explain", LEAVER).stderr


def test_erasure_comes_first_even_in_a_blocked_run_and_overrides_the_last_good_version(small_site):
    small_site.deliver(NORTH, with_cell(export(), 0, "score", 9))
    withdraw(small_site)

    small_site.run("live_bands", expect=1)

    assert files_that_mention(small_site.root / "store", LEAVER) == []
    assert small_site.command("export", "live_bands", "--stale-ok").exit_code == 1


def test_erasure_comes_first_even_with_a_broken_policy(small_site):
    small_site.set_policy("no_such_key = 1")
    withdraw(small_site)

    small_site.run(expect=1)

    assert files_that_mention(small_site.root / "store", LEAVER) == []


def test_a_step_launched_from_the_ui_erases_too(small_site):
    withdraw(small_site)

    small_site.materialize(["fit_t1b"], "2025.year1")

    assert files_that_mention(small_site.root / "store", LEAVER) == []


def test_a_withdrawal_outlasts_its_list(small_site):
    listing = withdraw(small_site)
    small_site.run("responses")
    listing.unlink()
    small_site.deliver("responses/2025-T4/north.csv", export(seed=4))

    small_site.run("score_m0")

    assert files_that_mention(small_site.root / "store", LEAVER) == []


def test_a_second_withdrawal_finds_results_whose_inputs_the_first_erased(small_site):
    withdraw(small_site)
    small_site.run("responses")
    withdraw(small_site, child(101))

    small_site.run("responses")

    assert {asset for asset, _, _ in small_site.versions()} == {"responses"}


def test_withdrawing_a_child_who_was_never_delivered_refits_nothing(small_site):
    withdraw(small_site, "somebody-else")

    assert rebuilt(small_site, "fit_t1b") == {("responses", "2025-T3")}


def test_a_list_that_lost_its_leading_zeros_is_refused_rather_than_ignored(tmp_path):
    site = Site.empty(tmp_path)
    rows = export()
    site.deliver(NORTH, rows.assign(student_id=rows["student_id"].str.removeprefix(ID_MARK)))
    withdraw(site, "7")

    assert "withdrawn/list.csv, row 2" in site.run("responses", expect=1).stderr

    withdraw(site, "0007")
    site.run("responses")
    assert "0007" not in set(site.export("responses")["student_id"])


def test_an_unreadable_list_stops_everything(small_site):
    small_site.deliver("withdrawn/list.csv", "pupil\nsomebody\n")

    assert "withdrawn/list.csv" in small_site.run("live_bands", expect=1).stderr
    assert small_site.command("export", "live_bands").exit_code == 1


def test_a_child_with_every_kind_of_result_leaves_the_whole_store_and_the_reports(
    finished_site, tmp_path
):
    site = Site.copy_of(finished_site.root, tmp_path / "site")
    leaver = site.export("anchor_truth")["student_id"].iloc[0]
    level = site.export("anchor_truth")["year_level"].iloc[0]
    withdraw(site, leaver)

    site.run("responses")

    assert files_that_mention(site.root / "store", leaver) == []
    assert list(site.root.glob("reports/2025/*")) == []
    drawn = {path.parts[-3] for path in site.root.glob("store/versions/*/*/*/draws.nc")}
    assert drawn == {"2025.foundation", "2025.year1"} - {f"2025.{level}"}
