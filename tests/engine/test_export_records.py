"""An export that is killed, starved of disk or overtaken leaves no withdrawn child behind."""

import json
import shutil

import pandas as pd
import pytest

from rt_platform.engine.export_records import DRAFTS, LEDGER
from rt_platform.expectations.validation import validate
from support.direct import NORTH, Direct, catalogue_of
from support.exports import FULL, KILLED, export_apart
from support.terms import child, export, with_cell
from support.workbooks import files_with

LISTS = catalogue_of("school_lists")
LEAVER = child(3)
BY_SCHOOL = ("school_lists", "--by", "school_id")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    site = Direct(Direct.empty(tmp_path_factory.mktemp("records") / "site").root, LISTS)
    site.deliver(NORTH, export())
    site.deliver("responses/2025-T3/south.csv", export(range(40, 50), school="south"))
    site.settle()
    return site


@pytest.fixture
def site(built, tmp_path):
    return Direct(Direct.copy_of(built.root, tmp_path / "site").root, LISTS)


@pytest.mark.long
@pytest.mark.parametrize("mishap", [KILLED, FULL])
def test_an_export_that_stops_at_any_point_is_on_record_or_gave_nothing_out(site, tmp_path, mishap):
    outcomes, point = set(), 0
    while export_apart(site, *BY_SCHOOL, "--out", out := tmp_path / str(point), at=(mishap, point)):
        published = list(out.glob("*.xlsx"))
        assert not published or site.actions()[-1:] == ["exported"]
        outcomes.add(len(published))
        shutil.rmtree(site.root / "store/trail", ignore_errors=True)
        point += 1
    assert outcomes == {0, 1, 2}
    site.settle()
    assert [path for path in files_with(tmp_path, LEAVER) if "drafts" in str(path)] == []


@pytest.mark.parametrize("arguments", [BY_SCHOOL, ("--all",), ("live_bands", "--out", "one.csv")])
def test_a_withdrawal_during_an_export_stops_it(site, monkeypatch, arguments):
    monkeypatch.chdir(site.root / "restricted")
    assert export_apart(site, *arguments, at=(LEAVER, 0)) == 1
    assert files_with(site.root / "restricted", LEAVER) == []


def test_verify_finds_a_withdrawn_child_in_any_file_under_restricted(site):
    restricted = site.root / "restricted"
    for arguments in (BY_SCHOOL, ("--all",), ("live_bands", "--by", "school_id")):
        site.command("export", *arguments)
    (old := restricted / "old").mkdir()
    shutil.copy(restricted / "school_lists/north.xlsx", restricted / "copy.bak")
    # As release 0.2 left them when it was killed, with nothing in the trail.
    for name in ("north.csv", ".south.csv.123"):
        (old / name).write_text(f"student_id\n{LEAVER}\n")
    (old / f"{DRAFTS}1").mkdir()
    (old / f"{DRAFTS}1/spool").write_text(f"<row><t>{LEAVER}</t>")
    (old / LEDGER).write_text(json.dumps({"any": ["north.csv"]}))
    (own := restricted / "notes.csv").write_text(f"Note;Student ID\nmine;{LEAVER}\n")
    holding = files_with(restricted, LEAVER)
    site.withdraw(LEAVER)
    assert {*map(str, holding)} <= {*site.command("verify").stdout.split()}

    site.settle()

    assert files_with(restricted, LEAVER) == [own]
    assert (restricted / "live_bands/south.csv").exists()
    assert site.command("verify").exit_code == 1
    own.unlink()
    assert site.command("verify").exit_code == 0


@pytest.mark.parametrize(
    "name",
    [
        "withdrawn.csv",
        "withdrawals/a.csv",
        "Withdrawn/a.csv",
        "roster/Opted out.csv",
        "roster/2025/withdrawn.csv",
    ],
)
def test_a_misplaced_withdrawal_list_stops_every_export_of_ids(site, name):
    site.close("2025-T3")
    site.deliver(name, f"student_id\n{LEAVER}\n")
    for arguments in ((*BY_SCHOOL, "--stale-ok"), ("--all",), ("live_bands",)):
        result = site.command("export", *arguments)
        assert result.exit_code == 1 and f"inbox/{name} may list withdrawals" in result.stderr
        assert LEAVER not in result.output
    assert files_with(site.root / "restricted", LEAVER) == []


def test_export_all_keeps_the_sound_partitions_of_a_table_and_says_which(site):
    site.close("2025-T3")
    site.deliver("responses/2026-T1/north.csv", with_cell(export(), 0, "score", "x"))
    site.settle(validate)

    result = site.command("export", "--all")

    assert result.exit_code == 1 and "responses 2026-T1 is blocked" in result.stderr
    folder = site.root / "restricted/tables"
    assert pd.read_parquet(folder / "live_bands.parquet")["term"].tolist() == ["2025-T3"] * 50
    manifest = json.loads((folder / "manifest.json").read_text())
    held = [(e["status"], e["version"]) for e in manifest if e["table"] == "live_bands"]
    assert held == [
        ("current", site.status()["live_bands", "2025-T3"]["version"]),
        ("blocked", None),
    ]
