"""Random sequences of all that users do to a workspace neither leak nor lose."""

import os
import random
import shutil
from contextlib import suppress

import pandas as pd
import pytest

from rt_platform.base.store.records import now
from rt_platform.engine.audit.changes import differences
from rt_platform.engine.audit.child import open_dossier
from rt_platform.engine.audit.pruning import prune
from rt_platform.engine.audit.verifying import holding_withdrawn, verify
from rt_platform.engine.export_records import children_in
from rt_platform.engine.exporting import export_file
from rt_platform.engine.graph.building import BuildCrashed, forget_crashes
from rt_platform.engine.graph.consent import reinstate
from rt_platform.engine.graph.loader import load
from rt_platform.engine.graph.results import read_table, read_table_as_of
from rt_platform.errors import PlatformError
from support.direct import CENTRE, Direct, catalogue_of, damage, without
from support.exports import FULL, KILLED, export_apart
from support.terms import child, export
from support.workbooks import files_with

SMALL = catalogue_of("school_workbooks", "clean_rt_rows", "teacher_ratings", extra=[CENTRE])
TERMS = ("2025-T3", "2025-T4")
SCHOOLS = {"north": range(34), "south": range(40, 44), "east": range(50, 54)}
WITH_IDS = [name for name, table in SMALL.tables.items() if "student_id" in table.column_names]
ISSUED = ["live_bands", "live_bands.cuts", "clean_rt_rows", "roster", "centre", "centre.persons"]
STEPS = [
    "deliver",
    "correct",
    "withdraw",
    "withdraw",
    "tidy",
    "reinstate",
    "close",
    "close",
    "reopen",
    "freeze",
    "prune",
    "archive",
    "damage",
    "restore",
    "back_up",
]
MISHAPS = ["export_whole", "kill_an_export", "fill_the_disk", "withdraw_during_an_export"]
EXPORTS = [
    ("school_lists", "--by", "class_id", "--stale-ok"),
    ("live_bands", "--by", "school_id", "--stale-ok"),
    ("score_m0", "--by", "term", "--format", "xlsx", "--stale-ok"),
    ("--all",),
]


class Sequence:
    """A workspace, beside a plain account of what it should hold."""

    def __init__(self, folder, seed):
        self.folder, self.random, self.site = (
            folder,
            random.Random(seed),
            Direct(Direct.empty(folder / "w").root, SMALL),
        )
        self.seeds = random.Random(seed)
        self.root, self.store = self.site.root, self.site.root / "store"
        self.listed, self.registered, self.ever_withdrawn = set(), set(), set()
        self.closed, self.frozen = {}, None  # what was issued, by period; the frozen parameter
        self.broken, self.backup, self.times, self.done = [], None, [], []
        self.own = [self.root / "reports/2025/mine.txt", self.root / "restricted/mine.csv"]
        for path in self.own:
            path.parent.mkdir(exist_ok=True)
            path.write_text("a user's own")
        self.form = self.root / "inbox/withdrawn/form.pdf"
        self.site.deliver("responses/2025-T3/north.csv", export(SCHOOLS["north"]))
        self.site.deliver("roster/2025/all.csv", export(range(54)).iloc[::8, :3])
        self.run()
        self.back_up()

    @property
    def withdrawn(self):
        return self.listed | self.registered

    @property
    def is_sound(self):
        return not self.broken and not self.form.exists()

    def inbox(self):
        return {p: p.read_bytes() for p in (self.root / "inbox").rglob("*") if p.is_file()}

    def play(self, step):
        # Each step draws afresh, so that a change to the catalogue leaves the later ones alone.
        self.random = random.Random(self.seeds.random())
        self.done.append(step)
        then_run = self.random.random() < 0.5
        getattr(self, step)()
        inbox = self.inbox()
        self.check()
        if then_run:
            self.done.append("run")
            self.run()
            self.check()
        assert self.inbox() == inbox

    def run(self):
        blocked = ["a list is unreadable"]
        if (holding := self.files_with_the_withdrawn()) and self.is_sound:
            assert holding <= set(holding_withdrawn(self.site.workspace))
        with suppress(*[PlatformError] * self.form.exists()):
            blocked = self.settle()
        self.registered |= self.listed
        self.times.append(now())
        assert not self.withdrawn or not self.site.holds(tuple(self.withdrawn))
        assert not self.files_with_the_withdrawn()
        if self.is_sound:
            assert blocked == []
            assert holding_withdrawn(self.site.workspace) == []
            assert verify(self.site.workspace.store) == []
            self.check_nobody_is_missing()

    def settle(self):
        """As `run`: a build that needs a damaged calibration stops, and is tried again later."""
        resolver = self.site.resolver
        forget_crashes(resolver, resolver.states(SMALL.recipes))
        try:
            return self.site.settle()
        except BuildCrashed as refusal:
            assert any(folder.parts[-3] == "centre" for folder, _ in self.broken), refusal
            assert "`rt-platform verify`" in str(refusal)
            return [str(refusal)]

    def files_with_the_withdrawn(self):
        return set(files_with(self.root / "restricted", *self.withdrawn))

    def _export(self, mishap, point):
        self._run_if_due()
        return export_apart(self.site, *self.random.choice(EXPORTS), at=(mishap, point))

    def export_whole(self):
        self._export(KILLED, None)

    def kill_an_export(self):
        if self._export(KILLED, self.random.randrange(2, 18)) < 0:
            self.done.append("killed")
        self.withdraw()

    def fill_the_disk(self):
        self._export(FULL, self.random.randrange(18))
        self.withdraw()

    def withdraw_during_an_export(self):
        leaver = child(self.random.randrange(4, 10))
        self._export(leaver, self.random.randrange(18))
        self.withdraw(leaver)

    def deliver(self):
        school, term = self.random.choice(list(SCHOOLS)), self.random.choice(TERMS)
        self._write(term, school)

    def correct(self):
        for path in self._some(self.root.glob("inbox/responses/*/*.csv")):
            self._write(path.parent.name, path.stem)

    def _write(self, term, school):
        rows = export(SCHOOLS[school], seed=self.random.randrange(3))
        self.site.deliver(f"responses/{term}/{school}.csv", rows)

    def _some(self, things):
        things = sorted(things)
        return self.random.sample(things, min(len(things), 1))

    def withdraw(self, leaver=None):
        leaver = leaver or child(self.random.choice([0, 1, 2, 3, 40, 50]))
        self.site.withdraw(leaver, name=f"{leaver[-2:]}.csv")
        self.listed.add(leaver)
        self.ever_withdrawn.add(leaver)

    def _unlist(self, student_id):
        (self.root / f"inbox/withdrawn/{student_id[-2:]}.csv").unlink(missing_ok=True)
        self.listed.discard(student_id)

    def tidy(self):
        self.form.unlink(missing_ok=True)
        for student_id in self._some(self.listed & self.registered):
            self._unlist(student_id)

    def reinstate(self):
        for student_id in self._some(self.registered):
            self.form.unlink(missing_ok=True)
            self._unlist(student_id)
            reinstate(self.site.workspace, student_id)
            self.registered.remove(student_id)

    def _run_if_due(self):
        if any(state.pending for state in self.site.resolver.states(SMALL.recipes)):
            self.run()

    def close(self):
        if not self.is_sound and self.random.random() < 0.7:
            self.restore()
        self._run_if_due()
        period = self.random.choice([*self.site.resolver.periods.terms * 2, "2025"])
        with suppress(PlatformError):
            pin = self.site.close(period)
            self.closed[period] = {
                (name, partition): None
                for name in ISSUED
                for place in pin.versions
                for asset, partition in [place.split("/")]
                if asset == SMALL.tables[name].asset
            }
            self.done.append("closed")

    def _close_if_all_are_open(self):
        if not self.closed:
            self.close()
            self.check()

    def reopen(self):
        self._close_if_all_are_open()
        for period in self._some(self.closed):
            if self.random.random() < 0.7 and (self.folder / "archive").exists():
                shutil.copytree(self.folder / "archive", self.root / "inbox", dirs_exist_ok=True)
            with suppress(PlatformError):
                self.site.reopen(period)
                del self.closed[period]
                self.done.append("reopened")

    def freeze(self):
        self._run_if_due()
        with suppress(PlatformError):
            if self.frozen is None:
                value = self.site.table("centre")["value"].item()
                self.site.freeze(name=f"n{len(self.done)}")
                self.frozen = (f"n{len(self.done)}", value)
                self.done.append("frozen")

    def prune(self):
        with suppress(*[PlatformError] * (not self.is_sound)):
            prune(self.site.workspace, SMALL)

    def archive(self):
        self._close_if_all_are_open()
        for term in self._some(self.closed.keys() & set(TERMS)):
            for path in self.root.glob(f"inbox/responses/{term}/*"):
                os.renames(path, self.folder / "archive/responses" / term / path.name)

    def damage(self):
        kind = self.random.choice(["form", "pointer.json", "*/*.parquet", "*/receipt.json"])
        if kind == "form":
            self.site.deliver("withdrawn/form.pdf", b"%PDF-1.7")
        paths = self.store.glob(f"versions/*/*/{kind}")
        by_age = sorted(paths, key=lambda path: (path.parts[:-2], path.stat().st_mtime_ns))
        for path in self.random.sample(by_age, min(len(by_age), 1)):
            if kind != "pointer.json" and path.parent not in dict(self.broken):
                copy = shutil.copytree(path.parent, self.folder / f"version{len(self.done)}")
                self.broken.append((path.parent, copy))
            damage(path)

    def back_up(self):
        if not self.broken:
            copy = shutil.copytree(self.store, self.folder / f"store{len(self.done)}")
            self.backup = (copy, dict(self.closed), self.frozen)

    def restore(self):
        self.form.unlink(missing_ok=True)
        copy, closed, frozen = self.backup
        if self.broken:
            for folder, saved in self.broken:
                shutil.copytree(saved, folder, dirs_exist_ok=True)
            self.broken = []
        elif self.random.random() < 0.5:
            for folder in copy.glob("versions/*/*/*/"):
                shutil.copytree(folder, self.store / folder.relative_to(copy), dirs_exist_ok=True)
        else:
            shutil.rmtree(self.store)
            shutil.copytree(copy, self.store)
            self.closed, self.frozen = dict(closed), frozen
            self.site.change_policy("calibration.frozen", {"2025": frozen[0]} if frozen else {})

    def check(self):
        self.check_no_command_gives_a_withdrawn_child()
        with suppress(*[PlatformError] * (not self.is_sound)):
            self.check_no_closed_result_has_moved()
        assert all(path.read_text() == "a user's own" for path in self.own)

    def check_no_command_gives_a_withdrawn_child(self):
        resolver, name = self.site.resolver, self.random.choice(WITH_IDS)
        then = self.random.choice(self.times)
        for answer in [
            lambda: [self._exported(name)],
            lambda: [read_table(resolver, "live_bands", stale_ok=True)],
            lambda: [read_table_as_of(resolver, name, None, then)],
            lambda: [d.cells for d in differences(resolver, SMALL.tables["score_m0"], None)],
        ]:
            with suppress(PlatformError):
                for rows in answer():
                    assert self.withdrawn.isdisjoint(rows.get("student_id", ()))
        for student_id in self.withdrawn:
            with pytest.raises(PlatformError):
                open_dossier(resolver, student_id, stale_ok=True)

    def _exported(self, name):
        resolver, path = self.site.resolver, self.root / "restricted/export.csv"
        rows = read_table(resolver, name, stale_ok=True)
        if self.random.random() < 0.2:
            export_file(resolver, rows, path)
        return rows

    def check_no_closed_result_has_moved(self):
        resolver = self.site.resolver
        for issued in self.closed.values():
            for (name, key), before in issued.items():
                table = SMALL.tables[name]
                states = [s for s in resolver.states([table.asset]) if s.partition.key == key]
                if not self.is_sound and not (states and states[0].version):
                    continue
                rows = load(resolver, table, [(states[0].partition, states[0].version)])
                issued[name, key] = before = rows if before is None else before
                if "student_id" in rows:
                    assert self.withdrawn.isdisjoint(rows["student_id"])
                    rows, before = (without(r, *self.ever_withdrawn) for r in (rows, before))
                pd.testing.assert_frame_equal(rows, before)

    def check_nobody_is_missing(self):
        terms = self.site.resolver.periods
        for term in terms.terms:
            delivered = self.root.glob(f"inbox/responses/{term}/*.csv")
            due = {child(n) for path in delivered for n in SCHOOLS[path.stem]} - self.withdrawn
            banded = self.site.table("live_bands", term)["student_id"]
            assert banded.is_unique
            assert due <= set(banded)
        if self.site.children():
            workbooks = self.root.glob("restricted/school_lists/*.xlsx")
            assert self.site.children() <= {c for path in workbooks for c in children_in(path)}
        if self.frozen and "2025" not in self.closed:
            assert set(self.site.table("centre")["value"]) <= {self.frozen[1]}


def play(folder, seed, rounds):
    sequence = Sequence(folder, seed)
    try:
        for _ in range(rounds):
            for step in sequence.seeds.sample(STEPS + MISHAPS, len(STEPS + MISHAPS)):
                sequence.play(step)
    finally:
        print(*sequence.done)
    return set(sequence.done)


def test_a_short_sequence(tmp_path):
    assert play(tmp_path, seed=3, rounds=1) >= {"closed", "reopened", "frozen", "killed"}


@pytest.mark.long
@pytest.mark.parametrize("seed", range(2, 6))
def test_a_long_sequence(tmp_path, seed):
    play(tmp_path, seed, rounds=4)
