"""Rows that speak of the same response, or the same student, and whether they agree."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rt_platform.base.inputs.coded import codes, first_that_applies, run_starts
from rt_platform.base.schema.frames import group_numbers

RESPONSE = ("student_id", "probe", "item_id")
# A repeat that matches in these is a duplicate, whatever its time.
ANSWER = ("score", "is_attempted", "is_practice", "position", "school_id")


def first_rows(rows: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """For each row, the place of the first that matches it in these columns, none of them null."""
    groups = group_numbers(rows, columns)
    order = np.argsort(groups, kind="stable").astype(np.int32)
    groups = groups[order]
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    first = np.empty(len(rows), dtype=np.int32)
    first[order] = np.repeat(order[starts], np.diff(starts, append=len(rows)))
    incomplete = np.flatnonzero(rows[list(columns)].isna().any(axis="columns"))
    first[incomplete] = incomplete
    return first


def differs(column: pd.Series, others: np.ndarray) -> np.ndarray:
    """Whether each row's value differs from another row's. Two nulls are alike."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        values = codes(column)
    else:
        values = column.to_numpy(dtype=float, na_value=np.inf)
    return values != values[others]


def first_difference(rows: pd.DataFrame, others: np.ndarray) -> pd.Series:
    """The first column of the answer in which each row differs from another, or null."""
    return first_that_applies({name: differs(rows[name], others) for name in ANSWER}, rows.index)


def students(rows: pd.DataFrame, subgroups: Sequence[str]) -> pd.DataFrame:
    """Each student's commonest year level, school and subgroups; ties go to the first by name."""
    traits = ["year_level", "school_id", *subgroups]
    keys = ["student_id", *traits]
    starts = run_starts(rows, keys)
    runs = rows[keys].iloc[starts].assign(n_rows=np.diff(starts, append=len(rows)))
    found = runs[["student_id"]].dropna().drop_duplicates().sort_values("student_id")
    for trait in traits:
        totals = runs.groupby(["student_id", trait], observed=True)["n_rows"].sum()
        ranked = totals.sort_values(ascending=False, kind="stable").reset_index()
        commonest = ranked[["student_id", trait]].drop_duplicates("student_id")
        found = found.merge(commonest, how="left", on="student_id")
    return found
