from math import inf

import pandas as pd
import pytest

from rt_platform.contract.bounds import with_bounds


@pytest.mark.parametrize(
    ("rounding", "expected"),
    [
        ("nearest", [[0.5, 1.5], [58.5, 59.5], [59.5, inf], [59.5, inf], [119.5, 120.5]]),
        ("floor", [[1, 2], [59, 60], [60, inf], [60, inf], [120, 121]]),
        ("ceiling", [[0, 1], [58, 59], [59, inf], [59, inf], [119, 120]]),
        ("exact", [[1, 1], [59, 59], [60, inf], [60, inf], [120, 120]]),
    ],
)
def test_bounds_follow_the_convention_and_are_censored_from_the_cap(rounding, expected):
    rows = pd.DataFrame({"probe": [*["capped"] * 4, "free"], "rt_sec": [1, 59, 60, 120, 120]})
    bounds = with_bounds(rows, rounding, {"capped": 60, "free": None})
    assert bounds[["rt_lower", "rt_upper"]].to_numpy().tolist() == expected
