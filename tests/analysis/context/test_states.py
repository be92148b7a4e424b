import numpy as np
import pandas as pd
import pytest

from rt_platform.achievement.not_reached.reach import item_reach
from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.base.policy.model import Policy
from rt_platform.expectations.validation import validate
from support.context import delivered, simulated_term
from support.profiles import Held, build

RECIPE = CATALOGUE.recipes["response_states"]
OTHERS = {f"mate{n}": [5] * 8 for n in range(5)} | {"finisher": [3] * 10}


def policy_with(rounding="nearest", **probe):
    probe = {"family": "f", "timing": "timed", "items": 10, "time_limit_sec": 40, **probe}
    return Policy(probes={"P": probe}, responses={"rounding": rounding, "legacy_forms": []})


def inputs(times, policy):
    """`times` has each child's recorded seconds, by position. None is an item passed over."""
    rows = [
        (child, f"item{position}", position, seconds)
        for child, own in times.items()
        for position, seconds in enumerate(own, 1)
        if seconds is not None
    ]
    responses = delivered(
        pd.DataFrame(rows, columns=["student_id", "item_id", "position", "rt_sec"])
    )
    return {
        "responses": responses,
        "responses.students": pd.DataFrame({"student_id": list(times), "year_level": "year1"}),
        "item_reach": item_reach(responses, policy)[0],
    }


def states(times, policy):
    made = build("response_states", inputs(times, policy), policy)
    assert made["response_states.counts"]["n"].sum() == len(times)
    return made["response_states"].set_index("student_id")


def test_a_stop_is_told_from_a_time_out_allowing_for_pace_and_lost_times():
    cases = {
        "absent": ([], "not_sat"),
        "quick": ([1] * 10, "finished"),
        "stopped": ([4, 4, 4], "stopped_early"),
        "slow": ([14, 14], "timed_out"),
        "lost times": ([6, 0, np.nan, 6, 0, 6], "timed_out"),
        "passed over": ([6, None, None, None, 6, 6], "timed_out"),
        "capped": ([1, 1, 1, 15], "timed_out"),
        "in between": ([5] * 5, "unknown"),
        "no times": ([0, 0], "unknown"),
    }
    found = states(
        OTHERS | {name: case[0] for name, case in cases.items()}, policy_with(cap_sec=15)
    )
    assert found["state"][list(cases)].tolist() == [state for _, state in cases.values()]
    assert found.loc["stopped", "most_sec"] == pytest.approx(4 * 4.5)


@pytest.mark.parametrize(
    ("rounding", "state"), [("ceiling", "stopped_early"), ("floor", "timed_out")]
)
def test_the_rounding_convention_says_how_long_a_child_can_have_worked(rounding, state):
    assert states(OTHERS | {"x": [3] * 9}, policy_with(rounding)).loc["x", "state"] == state


@pytest.mark.parametrize(
    ("probe", "reason"),
    [({"time_limit_sec": None}, "no_time_limit"), ({"items": None}, "length_unknown")],
)
def test_without_a_limit_or_a_length_nobody_is_said_to_have_stopped(probe, reason):
    found = states(OTHERS | {"x": [4, 4]}, policy_with(**probe))
    assert found.loc["x", ["state", "reason"]].tolist() == ["unknown", reason]


def test_a_length_that_most_children_reach_need_not_be_in_the_policy():
    found = states({"a": [4] * 5, "b": [4] * 5, "x": [4, 4]}, policy_with(items=None))
    assert found["state"].tolist() == ["finished", "finished", "stopped_early"]


def test_finishing_an_older_shorter_form_is_not_stopping_early():
    policy = policy_with()
    given = inputs(OTHERS | {"old": [4] * 4, "old, stopped": [4] * 2}, policy)
    rows = given["responses"]
    rows.loc[rows["student_id"].str.startswith("old"), "item_id"] += "_old"
    found = build("response_states", given, policy)["response_states"].set_index("student_id")
    assert found["reason"][["old", "old, stopped"]].tolist() == ["form_may_end_here", "time_left"]


def failures(result, policy):
    return [(c.name, c.blocking) for c in validate(RECIPE, result, policy) if not c.passed]


def test_a_limit_typed_ten_times_too_long_stops_nobody_and_warns():
    policy = policy_with(time_limit_sec=400)
    result = RECIPE.build(Held(RECIPE, inputs(OTHERS, policy), policy))
    assert set(result.tables["response_states"]["state"]) == {"finished", "unknown"}
    assert failures(result, policy) == [("time_limit_borne_out", False)]


def test_the_check_blocks_a_stop_for_a_child_who_used_all_their_time():
    policy = policy_with()
    result = RECIPE.build(Held(RECIPE, inputs(OTHERS, policy), policy))
    result.tables["response_states"]["state"] = "stopped_early"
    assert failures(result, policy) == [("stopped_only_with_time_left", True)]


def test_simulated_stops_are_found_and_slow_children_are_spared(built_once):
    given, policy, truth = simulated_term(built_once)
    found = build("response_states", given, policy)["response_states"]
    both = found.merge(truth["sittings"], on=["student_id", "probe"], suffixes=("", "_true"))
    stopped = both["state"] == "stopped_early"
    early = (both["state_true"] == "stopped_early") & (both["seconds"] < both["time_limit_sec"] / 2)
    slow = (both["state_true"] == "timed_out") & (both["n_reached_true"] <= 6)
    assert min(early.sum(), slow.sum()) > 20
    assert stopped[early].mean() >= 0.9
    assert stopped[slow].mean() < 0.02
    assert set(both.loc[both["state_true"] == "not_sat", "state"]) == {"not_sat"}
