import pandas as pd
import pytest

from rt_platform.analysis.criticism.rounding import (
    Findings,
    label_movement,
    movement,
    possible_conventions,
)

CHILDREN = pd.MultiIndex.from_product([list("abcd"), ["maths"]], names=["student_id", "family"])


def findings(speeds, profiles):
    marks = pd.get_dummies(pd.Series(profiles, CHILDREN))
    return Findings(pd.Series(speeds, CHILDREN), {"profile": marks})


BASELINE = findings([-0.2, -0.1, 0.1, 0.2], ["slow", "slow", "usual", "usual"])
DOUBLED = findings([-0.4, -0.2, 0.2, 0.4], ["slow", "new", "usual", "usual"])


def test_fractional_times_allow_only_the_exact_convention():
    assert possible_conventions(pd.Series([2, 3.5])) == ("exact",)
    assert set(possible_conventions(pd.Series([2.0, 3]))) == {
        "nearest",
        "floor",
        "ceiling",
        "exact",
    }


def test_movement_gives_the_shift_in_speed_and_the_share_relabelled():
    row = movement(DOUBLED, BASELINE).iloc[0]
    measures = ["n", "correlation", "mean_abs_shift", "max_abs_shift", "profile_changed"]
    assert row[measures].tolist() == pytest.approx([4, 1, 0.15, 0.2, 0.25])


def test_a_label_that_only_one_convention_gives_is_counted():
    counts = label_movement(DOUBLED, BASELINE).set_index("label")[["n", "n_gained", "n_lost"]]
    assert counts.T.to_dict("list") == {"new": [1, 1, 0], "slow": [1, 0, 1], "usual": [2, 0, 0]}
