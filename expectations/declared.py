"""The suite that follows from the declarations of an asset's tables.

An expectation costs GX about 10 ms and several copies of its column. So an asset's columns, of
which it may have a hundred, are profiled into one frame, and four expectations judge them all.
"""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rt_platform.base.schema.frames import group_numbers
from rt_platform.base.schema.table import Column, Table
from rt_platform.expectations.engine import judge
from rt_platform.expectations.rule import Expect, among, at_least, between, expect, not_null

_SUITE = {
    "is blank in some rows": among("n_blank", [0]),
    "has a value that is not allowed": among("n_not_allowed", [0]),
    "goes below its range": at_least("least", "minimum"),
    "goes above its range": at_least("maximum", "greatest"),
}
_FAULTLESS = {
    "n_blank": 0,
    "n_not_allowed": 0,
    "least": 0,
    "greatest": 0,
    "minimum": 0,
    "maximum": 0,
}


def declared_suite(table: Table) -> list[Expect]:
    """The same limits, stated column by column, for use on an export in any GX project."""
    suite = []
    if table.key[1:]:
        suite.append(expect("ExpectCompoundColumnsToBeUnique", column_list=list(table.key)))
    elif table.key:
        suite.append(expect("ExpectColumnValuesToBeUnique", column=table.key[0]))
    for column in table.columns:
        if not column.nullable:
            suite.append(not_null(column.name))
        if column.allowed:
            suite.append(among(column.name, column.allowed))
        if (column.minimum, column.maximum) != (None, None):
            suite.append(between(column.name, column.minimum, column.maximum))
    return suite


def _profile(column: Column, values: pd.Series) -> dict[str, Any]:
    present = values.dropna()
    profile: dict[str, Any] = {"n_blank": 0 if column.nullable else len(values) - len(present)}
    if column.allowed:
        profile["n_not_allowed"] = (~present.isin(column.allowed)).sum()
    if column.kind in ("number", "integer") and len(present):
        # An open-ended range would let infinities through, so the largest float closes it.
        widest = np.inf if column.may_be_infinite else sys.float_info.max
        profile |= {
            "least": float(present.min()),
            "greatest": float(present.max()),
            "minimum": -widest if column.minimum is None else column.minimum,
            "maximum": widest if column.maximum is None else column.maximum,
        }
    return profile


def declaration_faults(frames: Mapping[Table, pd.DataFrame]) -> list[str]:
    """How conformed frames break their declarations."""
    profiles = {}
    for table, frame in frames.items():
        for column in table.columns:
            profiles[f"{table.name}: {column.name}"] = _profile(column, frame[column.name])
        repeats = (np.diff(np.sort(group_numbers(frame, table.key))) == 0).sum() if table.key else 0
        profiles[f"{table.name}: the key, which must be unique,"] = {"n_not_allowed": repeats}
    names, rows = list(profiles), [_FAULTLESS | profile for profile in profiles.values()]
    judgements = judge(pd.DataFrame(rows), list(_SUITE.values()))
    return [
        f"{names[row]} {fault}."
        for fault, judgement in zip(_SUITE, judgements, strict=True)
        for row in judgement.first_rows
    ]
