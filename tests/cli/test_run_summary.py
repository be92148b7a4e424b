"""What a run says as it ends."""

from types import SimpleNamespace

from rt_platform.base.store.receipt import Check
from rt_platform.cli.run_summary import error_lines, tally, warning_lines
from rt_platform.engine.graph.state import State, Status

YEAR = SimpleNamespace(key="2025")


def warned(asset, check):
    checks = [Check(name=check, passed=False, blocking=False, messages=("Odd.", "Look."))]
    version = SimpleNamespace(receipt=SimpleNamespace(checks=checks))
    return State(asset, YEAR, Status.CURRENT, version=version)


def test_fourteen_warnings_of_one_kind_take_one_line():
    states = [warned("a", "no_school_vanished"), *(warned(f"m{n}", "fit") for n in range(14))]
    assert warning_lines(states)[:-1] == [
        "no_school_vanished (a 2025): Odd.",
        "fit (m0 2025 and 13 more): Odd.",
    ]


def test_many_kinds_fit_a_screen_and_each_is_named():
    lines = warning_lines([warned("a", f"kind{n}") for n in range(12)])
    assert len(lines) == 6
    assert all(f"kind{n}" in " ".join(lines) for n in range(12))


def test_a_cause_is_given_once_and_what_waits_on_it_is_only_counted():
    blocked = [State(name, YEAR, Status.BLOCKED, "no compiler.") for name in "abc"]
    blocked.append(State("d", YEAR, Status.BLOCKED, "a is blocked.", inherited=True))
    assert error_lines(blocked) == ["a 2025 is blocked: no compiler. So too: b 2025 and 1 more."]
    old, new = (State(name, YEAR, Status.CURRENT) for name in "ef")
    assert tally([old], [old, new, *blocked]) == "Built 1. Now 2 current, 4 blocked."
