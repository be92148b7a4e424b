"""What is due, from made-up states: no store, no Dagster and no daemon."""

import pytest

from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.base.schema.table import Table
from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.planning import Attempt, due
from rt_platform.engine.graph.recipe import Read, Recipe
from rt_platform.engine.graph.state import State, Status

T3, T4 = (Partition(Scope.TERM, f"2025-{term}", "2025") for term in ("T3", "T4"))
YEAR = Partition(Scope.YEAR, "2025", "2025")
BOTH = frozenset({"rows", "bands"})


def asset(name, scope, *reads):
    tables = (Table(name, "", (), ()),)
    return Recipe(name, "toy", scope, "", tables, None, reads=tuple(map(Read, reads)))


CATALOGUE = Catalogue(
    asset("roster", Scope.YEAR),
    asset("rows", Scope.TERM, "roster"),
    asset("bands", Scope.TERM, "rows"),
    asset("pack", Scope.YEAR, "roster"),
)


def stale(name, partition, *waits_for):
    return State(name, partition, Status.STALE, waits_for=waits_for)


def term(partition=T3):
    return [stale("rows", partition), stale("bands", partition, ("rows", partition))]


def plan(states, *attempts, unshown=(), tries=2):
    works = due(CATALOGUE, states, unshown, attempts, lambda *_: "today's", tries)
    return [(work.partition.key, work.assets) for work in works]


def test_an_asset_joins_the_run_of_what_it_waits_for_and_terms_come_first():
    assert plan([stale("pack", YEAR), *term(T4), *term()]) == [
        ("2025-T3", ["rows", "bands"]),
        ("2025-T4", ["rows", "bands"]),
        ("2025", ["pack"]),
    ]


def test_a_term_waits_for_its_roster_and_not_for_the_years_fits():
    roster = ("roster", YEAR)
    states = [stale(*roster), stale("rows", T3, roster), stale("pack", YEAR, roster)]

    assert plan(states) == [("2025", ["roster"])]


def test_what_a_term_waits_for_is_run_with_its_own_inputs():
    roster, pack = ("roster", YEAR), ("pack", YEAR)
    states = [stale(*roster), stale(*pack, roster), stale("bands", T3, pack)]

    assert plan(states) == [("2025", ["roster", "pack"])]


def test_what_needs_no_build_is_run_only_to_be_shown_with_what_reads_it():
    states = [State(name, T3, Status.CURRENT) for name in ("rows", "bands")]

    assert plan(states) == plan([State("rows", T3, Status.BLOCKED)]) == []
    assert plan(states, unshown={"rows 2025-T3"}) == [("2025-T3", ["rows", "bands"])]


@pytest.mark.parametrize(
    ("attempts", "is_held"),
    [
        ([Attempt("2025-T3", BOTH, hold="today's")], True),
        ([Attempt("2025-T3", BOTH, hold="yesterday's")], False),
        ([Attempt("2025-T4", BOTH, hold="today's")], False),
        ([Attempt("2025-T3", BOTH), Attempt("2025-T3", BOTH, hold="today's")], False),
        ([Attempt("2025-T3", frozenset({"rows"}), hold="today's")], True),
    ],
    ids=["cancelled", "inputs changed", "another term", "launched again", "its input is held"],
)
def test_cancelled_work_is_held_while_its_inputs_are_as_they_were(attempts, is_held):
    assert plan(term(), *attempts) == ([] if is_held else [("2025-T3", ["rows", "bands"])])


def test_work_is_given_up_only_when_its_last_tries_were_all_of_that_very_work():
    (work,) = due(CATALOGUE, term(), (), [], None, 2)
    same, other = (Attempt("2025-T3", BOTH, signature) for signature in (work.signature, "other"))

    assert plan(term(), same, same) == plan(term(), same, tries=1) == []
    assert plan(term(), same) == plan(term(), same, other, same) == plan(term()) != []
