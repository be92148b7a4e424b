"""No answer gives a withdrawn child, and after a run the child is nowhere in the store."""

import json
import shutil

import pytest
from pandas.testing import assert_frame_equal

from rt_platform.engine.audit.verifying import verify
from rt_platform.engine.graph.erasure import erase_withdrawn
from rt_platform.engine.graph.loader import load
from rt_platform.errors import ConsentError, PolicyError
from support.direct import NORTH, SMALL, Direct, damage, without
from support.terms import child, export, files_that_mention, with_cell
from support.workspaces import Site

LEAVER = child(7)
TABLES = ["responses", "clean_rt_rows", "score_m0", "live_bands", "centre.persons"]


def test_the_child_leaves_every_version_and_an_open_fit_is_redone(small_site):
    site = small_site
    site.deliver(NORTH, with_cell(export(), 0, "rt", 41))
    site.build("rapid_flags")
    before = site.export("fit_t1b", "--stale-ok").set_index("year_level")["mean"]
    assert files_that_mention(site.root / "store", LEAVER)
    site.deliver("withdrawn/list.csv", f"student_id,name\n{LEAVER},A Name\n")

    result = site.run("fit_t1b", "live_bands", "rapid_flags")

    assert files_that_mention(site.root / "store", LEAVER) == []
    assert site.export("fit_t1b.persons")["student_id"].nunique() == 79
    after = site.export("fit_t1b").set_index("year_level")["mean"]
    assert after["year1"].equals(before["year1"])
    assert not after["foundation"].equals(before["foundation"])
    ledger = site.export("clean_rt_rows.excluded")
    assert ledger["source_row"].tolist() == list(range(58, 66))
    assert set(ledger["reason"]) == {"withdrawn"}
    assert "yours to clean" in result.stderr
    assert len(site.workspace.store.trail("erased")) == 1
    for receipt in site.root.glob("store/erased/*/*/*.json"):
        assert json.loads(receipt.read_text())["erased_at"]
    assert site.command("verify").exit_code == 0
    assert "withdrawn" in site.command("explain", LEAVER).stderr


def test_a_step_launched_from_the_ui_erases_too(small_site):
    small_site.deliver("withdrawn/list.csv", f"student_id\n{LEAVER}\n")

    small_site.materialize(["fit_t1b"], "2025.year1")

    assert files_that_mention(small_site.root / "store", LEAVER) == []


def test_a_closed_term_gives_no_listed_child_even_before_a_run(site):
    site.close("2025")
    site.withdraw(LEAVER)

    for table in TABLES:
        assert len(site.children(table)) == 39
    assert LEAVER not in site.command("export", "live_bands").stdout
    assert site.command("explain", LEAVER).exit_code == 1
    resolver = site.resolver
    (state,) = resolver.states(["score_m0"])
    scores = load(resolver, SMALL.tables["score_m0"], [(state.partition, state.version)], ["form"])
    assert len(scores) == 39


def test_the_last_good_version_of_a_blocked_term_loses_the_child(site):
    site.deliver(NORTH, "not,an,export\n")
    site.withdraw(LEAVER)
    assert LEAVER not in site.children(stale_ok=True)

    assert site.settle()

    assert site.holds(LEAVER) == []
    assert len(site.children(stale_ok=True)) == 39


def test_erasure_comes_first_even_with_a_broken_policy(site):
    site.set_policy("no_such_key = 1")
    site.withdraw(LEAVER)

    with pytest.raises(PolicyError):
        site.settle()

    assert site.holds(LEAVER) == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("form.pdf", b"%PDF-1.7"),
        ("other.csv", "pupil\nsomebody\n"),
        ("gap.csv", "student_id,n\n,1\n"),
    ],
)
def test_an_unreadable_list_stops_answers_with_ids_and_the_others_are_applied(site, name, content):
    site.close("2025-T3")
    site.withdraw(LEAVER)
    site.deliver(f"withdrawn/{name}", content)

    with pytest.raises(ConsentError, match=name):
        site.settle()

    assert site.holds(LEAVER) == []
    for command in [("export", "live_bands"), ("explain", child(1)), ("export", "responses")]:
        refused = site.command(*command)
        assert (refused.exit_code, refused.stdout) == (1, "")
        assert name in refused.stderr
    assert site.command("export", "live_bands.cuts").exit_code == 0


def test_a_damaged_pointer_holds_up_no_erasure_and_is_mended(site):
    for pointer in site.root.glob("store/versions/*/*/pointer.json"):
        damage(pointer)
    site.withdraw(LEAVER)

    assert site.settle() == []

    assert site.holds(LEAVER) == []
    assert verify(site.workspace.store) == []


def test_a_damaged_closed_version_loses_only_tables_that_may_hold_the_child(site):
    site.close("2025-T3")
    (bands,) = site.root.glob("store/versions/live_bands/*/*/live_bands.parquet")
    damage(bands)
    site.withdraw(LEAVER)

    assert "restore" in site.settle()[0]

    assert site.holds(LEAVER) == []
    assert not bands.exists()
    assert bands.with_name("live_bands.cuts.parquet").exists()


@pytest.mark.parametrize("keep_list", [True, False])
@pytest.mark.parametrize("part", ["store", "store/versions/live_bands", "store/pins"])
def test_a_restored_backup_does_not_bring_the_child_back(site, tmp_path, part, keep_list):
    site.close("2025-T3")
    issued = site.table("live_bands")
    backup = shutil.copytree(site.root / part, tmp_path / "backup")
    listing = site.withdraw(LEAVER)
    site.settle()
    if not keep_list:
        listing.unlink()

    shutil.rmtree(site.root / part)
    shutil.copytree(backup, site.root / part)

    assert LEAVER not in site.children()
    if part != "store/pins":
        assert "withdrawn child" in site.command("verify").stdout
    assert site.settle() == []
    assert site.holds(LEAVER) == []
    assert_frame_equal(site.table("live_bands"), without(issued, LEAVER))
    assert site.command("verify").exit_code == 0


def test_nobody_else_moves_in_a_closed_year_and_nothing_is_built(site):
    site.close("2025")
    issued = {name: site.table(name) for name in [*TABLES[1:], "centre", "live_bands.cuts"]}
    shutil.rmtree(site.root / "inbox/responses")
    lowest = issued["live_bands"].nsmallest(6, "raw_score")["student_id"].tolist()

    for leavers in (lowest[:3], lowest):
        site.withdraw(*leavers)
        assert site.settle(validate=None) == []

    assert site.holds(lowest) == []
    for name, rows in issued.items():
        expected = without(rows, *lowest) if "student_id" in rows else rows
        assert_frame_equal(site.table(name), expected, check_dtype=False, check_categorical=False)
    assert site.table("clean_rt_rows.excluded")["reason"].tolist() == ["withdrawn"] * 6 * 8


def test_a_frozen_calibration_is_not_refitted_on_late_schools(site):
    frozen = site.table("centre")
    site.freeze()
    site.deliver("responses/2025-T3/late.csv", export(range(50, 90)).assign(score=1))
    site.withdraw(LEAVER)

    assert site.settle() == []

    assert_frame_equal(site.table("centre"), frozen)
    assert len(site.children("centre.persons")) == 79
    assert site.holds(LEAVER) == []


def test_a_redacted_delivery_is_the_one_that_would_have_been_read(tmp_path):
    site = Direct.empty(tmp_path)
    site.deliver(NORTH, with_cell(export(), 7 * 8, "rt", 0))
    site.deliver("ratings/2025/all.csv", export().iloc[::8, :3].assign(rating=3))
    site.settle()
    site.withdraw(LEAVER)
    erase_withdrawn(site.workspace, SMALL)
    names = [t.name for t in SMALL.tables.values() if t.asset in ("responses", "teacher_ratings")]
    names += ["clean_rt_rows", "clean_rt_rows.excluded"]
    redacted = {name: site.table(name, stale_ok=True) for name in names}

    site.settle()

    for name, rows in redacted.items():
        assert_frame_equal(rows, site.table(name), obj=name)


def test_only_exports_of_the_child_leave_the_workspace(site):
    own = [site.root / name for name in ("reports/2025/notes.txt", "restricted/mine.csv")]
    for path in own:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    exports = {t: site.root / f"restricted/{t}.csv" for t in ("live_bands", "live_bands.cuts")}
    for table, path in exports.items():
        site.command("export", table, "--out", path)
    site.command("export", "score_m0", "--by", "school_id")
    assert len(files_that_mention(site.root / "restricted", LEAVER)) == 2
    site.withdraw(LEAVER)

    site.settle()

    assert files_that_mention(site.root / "restricted", LEAVER) == []
    assert all(path.exists() for path in [*own, exports["live_bands.cuts"]])


def test_an_erasure_that_is_stopped_at_any_rename_is_finished_by_the_next(
    site, tmp_path, monkeypatch
):
    site.close("2025-T3")
    issued = site.table("live_bands")
    site.withdraw(LEAVER)
    path_type, left = type(site.root), [0]

    def mortal(move):
        def moved(*arguments):
            left[0] -= 1
            if left[0] == 0:
                raise KeyboardInterrupt
            return move(*arguments)

        return moved

    for name in ("rename", "replace"):
        monkeypatch.setattr(path_type, name, mortal(getattr(path_type, name)))
    for fatal in range(1, 12):  # the register, and every step of one version's replacement
        copy = Direct.copy_of(site.root, tmp_path / str(fatal))
        left[0] = fatal + 6 * (fatal > 2)  # the first version is an open one
        with pytest.raises(KeyboardInterrupt):
            erase_withdrawn(copy.workspace, SMALL)

        assert_frame_equal(copy.table("live_bands"), without(issued, LEAVER))
        erase_withdrawn(copy.workspace, SMALL)
        assert copy.holds(LEAVER) == []
        assert verify(copy.workspace.store) == []


def test_a_child_with_every_kind_of_result_leaves_a_closed_year_and_moves_nobody(
    finished_site, tmp_path
):
    site = Site.copy_of(finished_site.root, tmp_path / "site")
    assert site.command("close", "2025").exit_code == 0
    issued = {name: site.export(name) for name in ("outcome_pack_b", "profiles", "fit_j1.persons")}
    leaver = site.export("anchor_truth")["student_id"].iloc[0]
    site.deliver("withdrawn/list.csv", f"student_id\n{leaver}\n")
    (site.root / "reports/2025/notes.txt").write_text("mine")

    site.build()

    assert files_that_mention(site.root / "store", leaver) == []
    assert (site.root / "reports/2025/notes.txt").exists()
    for name, rows in issued.items():
        assert_frame_equal(site.export(name), without(rows, leaver))
