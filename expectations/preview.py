"""The rules on deliveries, tried in pandas for `rt-platform check`.

GX takes longer to import than that command has to answer. This gates nothing: whatever is
published has been judged by GX, and a test holds the two to the same verdicts.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rt_platform.expectations.engine import ROWS_SHOWN, Judgement
from rt_platform.expectations.rule import Expect

_Test = Callable[..., Any]
_COMPARISONS: dict[str, _Test] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "IN": pd.Series.isin,
}


def _outside(values: pd.Series, min_value: float | None, max_value: float | None) -> pd.Series:
    least = -np.inf if min_value is None else min_value
    return ~values.between(least, np.inf if max_value is None else max_value)


# Which of the filled values break each kind of expectation.
_BROKEN_BY: dict[str, _Test] = {
    "ExpectColumnValuesToBeNull": lambda values: values.notna(),
    "ExpectColumnValuesToBeInSet": lambda values, value_set: ~values.isin(value_set),
    "ExpectColumnValuesToNotBeInSet": lambda values, value_set: values.isin(value_set),
    "ExpectColumnValuesToBeBetween": _outside,
    "ExpectColumnPairValuesToBeEqual": operator.ne,
    "ExpectColumnPairValuesAToBeGreaterThanB": lambda a, b, or_equal=False: (
        a < b if or_equal else a <= b
    ),
}


def preview(frame: pd.DataFrame, expectations: Sequence[Expect]) -> list[Judgement]:
    """As `engine.judge` would find."""
    failures = (np.flatnonzero(_failing(frame, each)) for each in expectations)
    return [Judgement(not len(at), True, len(at), at[:ROWS_SHOWN].tolist()) for at in failures]


def _failing(frame: pd.DataFrame, expectation: Expect) -> np.ndarray:
    arguments = {k: v for k, v in expectation.arguments.items() if k != "ignore_row_if"}
    columns = [frame[arguments.pop(key)] for key in list(arguments) if key.startswith("column")]
    is_filled = np.logical_and.reduce([column.notna() for column in columns])
    if expectation.kind == "ExpectColumnValuesToNotBeNull":
        failing = ~is_filled
    else:
        failing = is_filled & _mask(_BROKEN_BY[expectation.kind](*columns, **arguments))
    for condition in expectation.conditions:
        values = frame[condition["column"]["name"]]
        if condition["type"] == "nullity":
            failing &= _mask(values.isna() == condition["is_null"])
        else:
            failing &= _mask(_COMPARISONS[condition["operator"]](values, condition["parameter"]))
    return failing


def _mask(truths: pd.Series) -> np.ndarray:
    return truths.to_numpy(dtype=bool, na_value=False)
