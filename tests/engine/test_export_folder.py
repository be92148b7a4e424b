"""Exports of many files."""

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from rt_platform.engine.export_folder import replace_files, split
from rt_platform.engine.export_records import LEDGER
from rt_platform.errors import PlatformError
from support.direct import Direct


@given(st.lists(st.none() | st.text(), min_size=1, max_size=6, unique=True))
@example(["North", "north", "a/b", "a:b", "(blank)", None])
@example(["..", "CON", "-rf", "é" * 300, "é" * 301, "e\u0301", "é", "", " "])
def test_every_value_gets_a_plain_file_name_of_its_own(schools):
    parts = split(pd.DataFrame({"school_id": pd.Series(schools, dtype="str")}), ["school_id"])
    assert len({name.casefold() for name in parts}) == len(schools)
    for name, rows in parts.items():
        assert len(rows) == 1 and len(name.encode()) < 200
        assert not set(name) & set("/\\\0:") and name[0] not in ".-" and name.upper() != "CON"


def test_two_schools_classes_of_one_name_never_share_a_file():
    rows = pd.DataFrame({"school_id": ["north", "south"], "class_id": "1A"})
    assert list(split(rows, ["class_id"])) == ["north - 1A", "south - 1A"]


@pytest.fixture
def write(tmp_path, tmp_path_factory):
    resolver = Direct.empty(tmp_path_factory.mktemp("site")).resolver

    def write(export, *names, writer=lambda stream: stream.write(b"ours")):
        replace_files(resolver, tmp_path, export, dict.fromkeys(names, writer))

    return write


def test_an_export_replaces_its_own_files_and_no_others(write, tmp_path):
    (tmp_path / "C.csv").write_text("theirs")
    write("first", "a.csv", "b.csv")
    write("second", "d.csv")
    write("first", "a.csv")
    for name in ("c.csv", "d.csv"):
        with pytest.raises(PlatformError, match="not written by this export"):
            write("first", name)
    assert {path.name for path in tmp_path.iterdir()} == {LEDGER, "a.csv", "C.csv", "d.csv"}
    assert (tmp_path / "C.csv").read_text() == "theirs"


def test_an_export_that_was_stopped_changes_nothing_and_can_be_run_again(write, tmp_path):
    write("first", "a.csv")
    steps = iter([b"a"])
    with pytest.raises(RuntimeError):
        write("first", "a.csv", "b.csv", writer=lambda s: s.write(next(steps, None) or _stop()))
    assert (tmp_path / "a.csv").read_text() == "ours"
    write("first", "b.csv")
    assert {path.name for path in tmp_path.iterdir()} == {LEDGER, "b.csv"}


def test_a_folder_that_was_copied_without_its_ledger_is_still_known(write, tmp_path):
    write("first", "a.csv")
    (tmp_path / LEDGER).unlink()
    write("first", "a.csv", writer=lambda stream: stream.write(b"newer"))
    assert (tmp_path / "a.csv").read_text() == "newer"


def _stop():
    raise RuntimeError


def test_a_changed_ledger_cannot_remove_a_file_elsewhere(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / LEDGER).write_text('{"all": ["../kept.csv"]}')
    (tmp_path / "kept.csv").touch()
    replace_files(Direct.empty(tmp_path / "site").resolver, tmp_path / "out", "all", {})
    assert (tmp_path / "kept.csv").exists()
