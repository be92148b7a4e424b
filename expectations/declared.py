"""The suite that follows from a table's declaration."""

import math
import sys
from collections.abc import Iterator

import pandas as pd

from rt_platform.expectations.engine import judge
from rt_platform.expectations.rule import Expect, expect, not_null, true
from rt_platform.schema.table import Column, Table

# GX holds several copies of what it judges; this many rows keep that to a few hundred MB.
CHUNK_ROWS = 1_000_000
_UNIQUE_KEY = "key_is_unique"


def _bound(declared: float | None, widest: float) -> float | None:
    return declared if declared is not None else widest if math.isfinite(widest) else None


def _column_expectations(column: Column, values: pd.Series) -> Iterator[tuple[Expect, str]]:
    name = column.name
    # NumPy's integers and booleans have no null, and each expectation costs GX about 10 ms.
    if not column.nullable and values.dtype not in ("int64", "bool"):
        yield not_null(name), f"{name} is blank"
    if column.allowed:
        allowed = expect("ExpectColumnValuesToBeInSet", column=name, value_set=list(column.allowed))
        yield allowed, f"{name} is not one of {', '.join(column.allowed)}"
    # An open-ended range lets infinities through, so the largest float closes it.
    widest = sys.float_info.max if column.kind == "number" else math.inf
    widest = math.inf if column.may_be_infinite else widest
    low, high = _bound(column.minimum, -widest), _bound(column.maximum, widest)
    if low is not None or high is not None:
        between = expect(
            "ExpectColumnValuesToBeBetween", column=name, min_value=low, max_value=high
        )
        yield between, f"{name} is infinite or outside its range"


def declaration_faults(table: Table, frame: pd.DataFrame) -> dict[str, int]:
    """How many rows of a conformed frame break each part of its declaration."""
    pairs = [
        pair
        for column in table.columns
        for pair in _column_expectations(column, frame[column.name])
    ]
    if table.key:
        frame = frame.assign(**{_UNIQUE_KEY: ~frame.duplicated(list(table.key))})
        pairs.append((true(_UNIQUE_KEY), f"the key ({', '.join(table.key)}) repeats"))
    faults: dict[str, int] = {}
    for start in range(0, len(frame), CHUNK_ROWS):
        verdicts = judge(frame.iloc[start : start + CHUNK_ROWS], [e for e, _ in pairs])
        for (_, fault), verdict in zip(pairs, verdicts, strict=True):
            if verdict.n_failed:
                faults[fault] = faults.get(fault, 0) + verdict.n_failed
    return faults
