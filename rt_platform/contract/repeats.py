"""Rows that speak of the same response, or the same student, and whether they agree."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rt_platform.base.inputs.coded import codes, first_that_applies, run_starts
from rt_platform.base.schema.frames import group_numbers
from rt_platform.contract.tables import PLACE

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


def differs(own: pd.Series, others: pd.Series) -> np.ndarray:
    """Whether each value differs from the one in the same place. Two nulls are alike."""
    if isinstance(own.dtype, pd.CategoricalDtype):
        return codes(own) != codes(others)
    return own.to_numpy(float, na_value=np.inf) != others.to_numpy(float, na_value=np.inf)


def beside_originals(rows: pd.DataFrame, repeat: np.ndarray, original: np.ndarray) -> pd.DataFrame:
    """Each repeat with the place of its original, and the first column in which they differ."""
    own, first = rows.iloc[repeat], rows.iloc[original]
    columns = {name: differs(own[name], first[name]) for name in ANSWER}
    return own[PLACE].assign(
        differs_in=first_that_applies(columns, own.index),
        original_file=first["source_file"].array,
        original_row=first["source_row"].array,
    )


def first_of_student(rows: pd.DataFrame) -> dict[str, pd.Series]:
    """Beside each row, the year level and the place of its student's first."""
    first = first_rows(rows, ["student_id"])
    names = {"year_level": "year_level", "file": "source_file", "row": "source_row"}
    return {f"student_{short}": rows[name].array[first] for short, name in names.items()}


def students(rows: pd.DataFrame, counts: np.ndarray, subgroups: Sequence[str]) -> pd.DataFrame:
    """Each student's commonest year level, school and subgroups, in the rows that count.

    Ties go to the first by name.
    """
    traits = ["year_level", "school_id", *subgroups]
    keys = ["student_id", *traits]
    starts = run_starts(rows, keys)
    runs = rows[keys].iloc[starts].assign(n_rows=np.add.reduceat(counts, starts, dtype=int))
    runs = runs[runs["n_rows"] > 0]
    found = runs[["student_id"]].dropna().drop_duplicates().sort_values("student_id")
    for trait in traits:
        totals = runs.groupby(["student_id", trait], observed=True)["n_rows"].sum()
        ranked = totals.sort_values(ascending=False, kind="stable").reset_index()
        commonest = ranked[["student_id", trait]].drop_duplicates("student_id")
        found = found.merge(commonest, how="left", on="student_id")
    return found
