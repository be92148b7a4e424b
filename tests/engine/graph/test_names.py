"""A file that is named for a child is shown and stored under an alias, and can still be found."""

import gzip
import io
import re
import tarfile
from zipfile import ZipFile

import pandas as pd
import pytest

from rt_platform.base.store.hashing import hash_file
from support.direct import NORTH, SMALL, Direct
from support.terms import ID_MARK, child, export

TERM = "responses/2025-T3"
NEW, KNOWN = child(77), child(3)
ALIAS = re.compile(r"child-[a-z]{10}")


def zipped(members):
    stream = io.BytesIO()
    with ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def csv(numbers, **options):
    return export(numbers, **options).to_csv(index=False)


def shown(site, kind="responses", period="2025-T3"):
    return [ALIAS.sub("X", file.name) for file in site.workspace.inbox.files(kind, period)]


@pytest.fixture
def empty(tmp_path):
    return Direct.empty(tmp_path / "empty")


@pytest.mark.parametrize(
    ("student_id", "name", "expected"),
    [
        ("S01234", "S01234 resit.csv", "X resit.csv"),
        ("S01234", "resit_s01234.csv", "resit_X.csv"),
        ("S01234", "resitS01234b.csv", "resitXb.csv"),
        ("S-7Q00012", "s7q00012/MQ.csv", "X/MQ.csv"),
        ("0012345", "id12345.csv", "idX.csv"),
        ("417", "417.csv", "X.csv"),
        ("jsmith", "JSmith term 3.csv", "X term 3.csv"),
        ("3", "export.csv", "export.csv"),
        ("S01234", "S012345 20250812 year 1.csv", "S012345 20250812 year 1.csv"),
    ],
)
def test_only_the_id_in_a_name_is_hidden_before_anything_is_built(
    empty, student_id, name, expected
):
    empty.deliver(f"{TERM}/{name}", export([1]).assign(student_id=student_id))
    assert shown(empty) == [f"2025-T3/{expected}"]


def test_ids_that_differ_only_in_zeros_do_not_share_a_name(empty):
    for student_id in ("012345", "12345"):
        empty.deliver(f"{TERM}/{student_id}.csv", export([1]).assign(student_id=student_id))
    assert shown(empty) == ["2025-T3/X.csv"] * 2
    assert len({file.name for file in empty.workspace.inbox.files("responses", "2025-T3")}) == 2


def test_a_childs_file_is_found_among_schools_files_with_names_like_it(empty):
    for number in range(1, 9):
        rows = export(range(10 * number, 10 * number + 9), school=f"S0000{number}")
        empty.deliver(f"{TERM}/S0000{number}.csv", rows)
    empty.deliver(f"{TERM}/S91234.csv", export([1]).assign(student_id="S91234"))
    assert shown(empty) == [*(f"2025-T3/S0000{n}.csv" for n in range(1, 9)), "2025-T3/X.csv"]


def test_files_and_members_named_for_children_leave_no_id_in_any_name(site):
    site.change_policy("responses.layouts", [{"files": r"9Z\d+ (?P<school_id>east)"}])
    site.deliver(f"{TERM}/{NEW} east.csv", export([77]).drop(columns="school_id"))
    members = {f"{child(n)}.csv": csv([n]) for n in (80, 81)} | {"rest.csv": csv(range(90, 99))}
    archive = site.deliver(f"{TERM}/all.zip", zipped(members))
    assert ID_MARK not in site.command("status").output

    assert site.settle() == []

    rows = site.table("responses").drop_duplicates("student_id").set_index("student_id")
    assert not rows["source_file"].str.contains(ID_MARK).any()
    assert rows["source_file"].nunique() == 5
    assert rows.at[NEW, "school_id"] == "east"  # a layout sees the name as it was delivered
    found = site.command("locate", rows.at[child(81), "source_file"]).stdout
    assert found == f"{archive}/{child(81)}.csv\n"
    assert site.command("locate", "north.csv").exit_code == 1
    sources = site.states("responses")[0].version.receipt.basis.sources
    assert {s.sha256 for s in sources} == set(map(hash_file, archive.parent.iterdir()))

    site.close("2025-T3")
    site.withdraw(NEW, child(80), name=f"{NEW}.csv")
    assert site.settle() == []
    assert site.holds([NEW, child(80)]) == []
    assert site.command("verify").exit_code == 0


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (f"{TERM}/{NEW}.csv", ""),
        (f"{TERM}/{KNOWN} scan.pdf", "%PDF"),
        (f"{TERM}/{NEW}.csv", csv([77]).replace("student_id", "who")),
        (f"{TERM}/a.zip", zipped({f"{NEW}.docx": "x"})),
        (f"{TERM}/a.zip", zipped({f"{NEW}.csv": "x", f"./{NEW}.csv": "y"})),
        (f"responses/{NEW}.csv", csv([77])),
        (f"withdrawn/{KNOWN} form.pdf", "%PDF"),
        (f"consent/{KNOWN}.pdf", "%PDF"),
    ],
    ids=["empty", "scan", "header", "member", "twice", "misplaced", "form", "misplaced form"],
)
def test_a_file_that_cannot_be_read_is_refused_under_its_alias(site, name, content):
    path = site.deliver(name, content)
    if name.startswith(TERM):
        site.settle()
    said = site.command("status").output + site.command("check", path).output
    assert ALIAS.search(said)
    assert ID_MARK not in said
    assert site.holds(NEW) == []


@pytest.mark.parametrize("by_alias", [False, True])
def test_the_policy_may_name_a_file_in_either_way(site, by_alias):
    site.deliver(f"{TERM}/{NEW}.csv", "")
    name = site.workspace.inbox.hide(f"2025-T3/{NEW}.csv") if by_alias else f"2025-T3/{NEW}.csv"
    entry = {"file": name, "reason": "Empty", "approved_by": "Office"}
    site.change_policy("responses.set_aside", [entry])
    assert site.settle() == []
    site.close("2025-T3")
    assert site.holds(NEW) == []


def test_two_workspaces_with_one_policy_each_name_its_file_by_their_own_alias(tmp_path):
    entry = {"file": f"2025-T3/{NEW}.csv", "reason": "A trial", "approved_by": "Office"}
    for name in ("one", "other"):
        site = Direct.empty(tmp_path / name, {"responses": {"set_aside": [entry]}})
        site.deliver(f"{TERM}/{NEW}.csv", export([77]))
        (file,) = site.workspace.inbox.files("responses", "2025-T3")

        assert site.workspace.read_policy().responses.set_aside[0].file == file.name


def test_late_files_that_are_named_for_children_are_banded(site):
    site.close("2025-T3")
    for name, number in [(f"{child(70)}.csv", 70), (f"{child(71)}.csv", 71), ("a.csv", 72)]:
        site.deliver(f"{TERM}/{name}", export([number]))
    assert site.settle() == []
    assert site.children("late_bands") == {child(70), child(71), child(72)}


def test_a_withdrawal_erases_names_that_were_stored_whole(empty, monkeypatch):
    monkeypatch.setattr("rt_platform.assets.catalogue.CATALOGUE", SMALL)
    with monkeypatch.context() as earlier:  # as release 0.1.0 named files and sheets
        earlier.setattr("rt_platform.workspace.hiding", lambda *_: str)
        earlier.setattr("rt_platform.base.inputs.workbook._may_name_a_child", lambda *_: False)
        empty.deliver(NORTH, export())
        empty.deliver(f"{TERM}/{NEW}.csv", "")
        assert empty.settle()
        empty.deliver(f"{TERM}/{NEW}.csv", export([77]))
        with pd.ExcelWriter(empty.root / f"inbox/{TERM}/tabs.xlsx") as book:
            for tab in ("417", "418"):
                export([1]).assign(student_id=tab).to_excel(book, sheet_name=tab, index=False)
        empty.deliver(f"{TERM}/{KNOWN}.csv", "")
        entry = {"file": f"2025-T3/{KNOWN}.csv", "reason": "Empty", "approved_by": "Office"}
        empty.change_policy("responses.set_aside", [entry])
        assert empty.settle() == []
        empty.close("2025-T3")
        empty.command("export", "responses.files", "--out", empty.root / "restricted/files.csv")
    bands = empty.table("live_bands").set_index("student_id")["band"]
    assert not any(state.pending for state in empty.states("responses", "live_bands"))
    empty.withdraw(NEW, KNOWN, "417")
    assert "files.csv holds" in empty.command("verify").stdout

    assert empty.settle() == []

    assert empty.holds([NEW, KNOWN, "[417]"]) == []
    assert empty.holds("tabs.xlsx[418]")
    assert not (empty.root / "restricted/files.csv").exists()
    assert empty.command("verify").exit_code == 0
    left = empty.table("live_bands").set_index("student_id")["band"]
    assert left.to_dict() == bands.drop([NEW, KNOWN, "417"]).to_dict()


def test_verify_looks_in_archives_and_through_links(site, tmp_path):
    site.withdraw(KNOWN)
    site.settle()
    restricted, elsewhere = site.root / "restricted", tmp_path / "share"
    elsewhere.mkdir()
    (elsewhere / "list.csv").write_text(csv([3]))
    (elsewhere / "back").symlink_to(restricted)
    (restricted / "share").symlink_to(elsewhere)
    (restricted / "a.zip").write_bytes(zipped({"b.zip": zipped({"list.csv": csv([3])})}))
    (restricted / "cut.zip").write_bytes(zipped({"list.csv": csv([3])})[:-30])
    (restricted / "others.zip").write_bytes(zipped({"list.csv": csv([4])}))
    (restricted / "list.csv.gz").write_bytes(gzip.compress(csv([3]).encode()))
    with tarfile.open(restricted / "old.tar.gz", "w:gz") as tar:
        tar.add(elsewhere / "list.csv")

    named = {line.split()[0] for line in site.command("verify").stdout.splitlines()}

    holding = ("a.zip", "cut.zip", "list.csv.gz", "old.tar.gz", "share/list.csv")
    assert named == {str(restricted / name) for name in holding}
