"""An asset may read every earlier term, its own among them."""

import pandas as pd

from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result
from rt_platform.base.schema.table import Column, Table
from rt_platform.engine.graph.recipe import Need, Read, Recipe
from support.direct import Direct, catalogue_of
from support.terms import export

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
