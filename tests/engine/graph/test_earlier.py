"""An asset may read every earlier term, its own among them, or an input's last good version."""

from dataclasses import replace

import pandas as pd

from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result
from rt_platform.base.schema.table import Column, Table
from rt_platform.engine.graph.recipe import Need, Read, Recipe
from rt_platform.expectations.validation import validate
from support.direct import NORTH, Direct, catalogue_of
from support.terms import export, with_cell

TERMS = ["2025-T3", "2025-T4", "2026-T1"]


def _doubling(inputs):
    before = inputs.table("doubling", earlier=True)["value"].sum()
    return Result({"doubling": pd.DataFrame({"value": [1.0 + before]})})


DOUBLING = Recipe(
    "doubling",
    "toy",
    Scope.TERM,
    "",
    (Table("doubling", "", (), (Column("value", "number", ""),)),),
    _doubling,
    reads=(Read("responses", ("probe",)), Read("doubling", need=Need.OPTIONAL, earlier=True)),
)


def three_terms(root):
    site = Direct.empty(root)
    site.catalogue = catalogue_of("responses", extra=[DOUBLING])
    for term in TERMS:
        site.deliver(f"responses/{term}/a.csv", export())
    return site


def test_a_term_reads_its_own_earlier_terms_across_years_and_follows_them(tmp_path):
    site = three_terms(tmp_path)
    site.settle()
    assert site.table("doubling")["value"].tolist() == [1, 2, 4]

    site.deliver("responses/2025-T1/a.csv", export())
    site.settle()
    assert site.table("doubling")["value"].tolist() == [1, 2, 4, 8]


def test_a_run_of_one_term_takes_in_the_earlier_terms_that_it_reads(tmp_path):
    states = three_terms(tmp_path).resolver.with_upstream(["doubling"], "2025-T4")

    assert [s.partition.key for s in states if s.asset == "responses"] == TERMS[:2]


def test_a_blocked_input_gives_its_last_good_version_unless_that_had_lapsed(site):
    def count(inputs):
        return Result({"doubling": pd.DataFrame({"value": [len(inputs.table("score_m0"))]})})

    reads = (Read("score_m0", need=Need.LAST_GOOD),)
    site.catalogue = catalogue_of("score_m0", extra=[replace(DOUBLING, build=count, reads=reads)])
    bad = with_cell(export(), 0, "score", 9)

    site.deliver(NORTH, bad)
    assert len(site.settle(validate)) == 1
    assert site.table("doubling")["value"].tolist() == [40]

    (site.root / "inbox" / NORTH).unlink()
    site.settle()
    site.deliver(NORTH, bad)
    site.settle(validate)
    assert site.table("doubling")["value"].tolist() == [0]
