"""Random school days, around a closing: no closed band moves, and no sitting goes unmentioned."""

import random

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from rt_platform.expectations.validation import validate
from support.direct import Direct, catalogue_of
from support.terms import child, export

TERM = "2025-T3"
EVENTS = ["school", "stopped", "absent", "dead", "resit", "resit", "correct", "mend", "set_aside"]


def sat(numbers, school, seed):
    """Two probes, each of eight items."""
    first, second = (export(numbers, school=school, seed=seed + n) for n in (0, 100))
    return pd.concat([first, second.assign(probe="MNA0-20")]).assign(attempt=1)


class Term:
    """A workspace, beside a plain account of what has been delivered."""

    def __init__(self, root, seed):
        self.random, self.site = random.Random(seed), Direct.empty(root)
        self.site.catalogue = catalogue_of("late_files", "school_lists")
        self.files, self.sound, self.aside, self.done = {}, {}, [], []
        self.issued, self.closed_with, self.listed = None, {}, None
        self.deliver("first", sat(range(60), "first", 0))
        self.run()

    def deliver(self, name, rows):
        self.files[name] = rows
        self.site.deliver(f"responses/{TERM}/{name}.csv", rows)

    def new_school(self):
        n = len(self.done)
        return f"s{n}", sat(range(100 * n, 100 * n + 12), f"s{n}", n)

    def school(self):
        self.deliver(*self.new_school())

    def stopped(self):
        name, rows = self.new_school()
        self.deliver(name, rows[rows["position"] <= 2])

    def absent(self):
        name, rows = self.new_school()
        is_absent = rows["student_id"].isin(rows["student_id"].unique()[:3])
        self.deliver(name, rows.assign(score=rows["score"].mask(is_absent)))

    def dead(self):
        name, self.sound[name] = self.new_school()
        self.deliver(name, self.sound[name].assign(score=0))

    def mend(self):
        for name in list(self.sound):
            self.deliver(name, self.sound.pop(name))

    def set_aside(self):
        for name in list(self.sound):
            del self.sound[name]
            self.aside.append(name)
        entry = {"reason": "Dead scores", "approved_by": "Office"}
        entries = [{"file": f"{TERM}/{name}.csv", **entry} for name in self.aside]
        self.site.change_policy("responses.set_aside", entries)

    def some_children(self):
        name = self.random.choice([n for n in self.files if n[0] != "r" and self.is_used(n)])
        rows = self.files[name]
        return name, rows, rows["student_id"].isin(rows["student_id"].unique()[:3])

    def resit(self):
        _, rows, chosen = self.some_children()
        numbers = [int(one[-4:]) for one in rows.loc[chosen, "student_id"].unique()]
        again = sat(numbers, rows["school_id"].iloc[0], 50 + len(self.done))
        self.deliver(f"r{len(self.done)}", again.assign(attempt=1 + len(self.done)))

    def correct(self):
        name, rows, chosen = self.some_children()
        is_flipped = chosen & (rows["position"] == 1)
        self.deliver(name, rows.assign(score=rows["score"].mask(is_flipped, 1 - rows["score"])))

    def close(self):
        self.mend()
        self.run()
        self.site.close(TERM)
        self.issued, self.closed_with = self.site.table("live_bands"), dict(self.files)

    def is_used(self, name):
        return name not in self.sound and name not in self.aside

    def play(self, event):
        self.done.append(event)
        getattr(self, event)()
        self.run()

    def run(self):
        said = " ".join(self.site.settle(validate))
        assert {name for name in self.files if f"/{name}.csv" in said} >= set(list(self.sound)[:1])
        assert bool(said) == bool(self.sound)
        if said and self.issued is None:
            return  # an open term is blocked whole, and says so
        listed = self.site.table("school_lists").set_index("student_id")
        if self.issued is not None:
            self.check_closed(listed)
        self.check_everyone_is_mentioned(listed)

    def check_closed(self, listed):
        banded = self.issued.dropna(subset="band").set_index("student_id")
        given = self.site.table("live_bands").set_index("student_id")
        assert given.index.is_unique
        assert_frame_equal(given.loc[banded.index], banded)
        resat = {i for n, rows in self.files.items() if n[0] == "r" for i in rows["student_id"]}
        stays = banded.index.difference(resat)
        assert listed.loc[stays, "band"].tolist() == banded.loc[stays, "band"].tolist()
        late = self.site.table("late_bands").set_index("student_id")
        for name in self.files.keys() - self.closed_with.keys():
            if name[0] == "r":
                ids = self.files[name]["student_id"].unique()
                assert listed.loc[ids, "band"].tolist() == late.loc[ids, "band"].tolist()
        last = {n: rows for n, rows in self.files.items() if n[0] == "r"}
        answers = pd.concat(last.values()) if last else self.files["first"][:0]
        answers = answers[
            answers["attempt"] == answers.groupby("student_id")["attempt"].transform("max")
        ]
        for student_id, total in answers.groupby("student_id")["score"].sum().items():
            newest = late if student_id in late.index else given
            assert newest.loc[student_id, "raw_score"] == total

    def check_everyone_is_mentioned(self, listed):
        for name, rows in self.files.items():
            scored = rows.dropna(subset="score")
            statuses = set(listed.loc[scored["student_id"].unique(), "status"])
            if not self.is_used(name):
                assert statuses == {"held"}, name
            else:
                assert statuses <= {"banded"} or scored["position"].max() == 2, name
                assert statuses <= {"banded", "sit_again"}, name
        states = self.site.states("late_responses", "late_bands")
        warned = " ".join(w for s in states if s.version for w in s.version.receipt.warnings)
        late = self.site.table("late_responses") if self.issued is not None else None
        for name, then in self.closed_with.items():
            if not self.files[name].equals(then):  # a correction, which is used or else named
                used = late["source_file"].eq(f"{TERM}/{name}.csv").any()
                assert used or f"/{name}.csv" in warned or self.was_resat(name), name

    def was_resat(self, name):
        first = self.files[name]["student_id"].iloc[0]
        return any(
            n[0] == "r" and first in set(rows["student_id"]) for n, rows in self.files.items()
        )


SEEDS = [pytest.param(seed, 9, marks=pytest.mark.long) for seed in range(1, 7)]


@pytest.mark.parametrize(("seed", "days"), [(0, 4), *SEEDS])
def test_no_closed_band_moves_and_no_scored_sitting_goes_unmentioned(tmp_path, seed, days):
    term = Term(tmp_path, seed)
    before, after = (term.random.sample(EVENTS, n) for n in (days // 2, days))

    for event in [*before, "close", *after]:
        term.play(event)

    assert child(0) in term.site.children()
