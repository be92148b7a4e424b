"""Work on a categorical column's few distinct values, and spread the answer over its many rows."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def _coded(column: pd.Series) -> pd.Categorical:
    is_coded = isinstance(column.dtype, pd.CategoricalDtype)
    return (column if is_coded else column.astype("category")).array


def codes(column: pd.Series) -> np.ndarray:
    """Each row's place among the categories, or -1 where it is null."""
    return _coded(column).codes


def distinct(column: pd.Series) -> pd.Series:
    """The categories."""
    return pd.Series(_coded(column).categories)


def spread(answers: Any, column: pd.Series, blank: Any) -> np.ndarray:
    """Give each row its category's answer; null rows get `blank`."""
    return np.append(np.asarray(answers), blank).take(codes(column))


def holds(column: pd.Series, test: Callable[[pd.Series], Any]) -> np.ndarray:
    """Whether each row passes a test of its text; null rows do not."""
    return spread(np.asarray(test(distinct(column).astype("string")), dtype=bool), column, False)


def recode(column: pd.Series, change: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """Change the categories, merging those that become equal. They come back sorted."""
    places, categories = pd.factorize(change(distinct(column).astype("string")), sort=True)
    own = pd.Categorical.from_codes(places, categories.astype(str))
    moved = spread(own.codes, column, own.codes.dtype.type(-1))
    coded = pd.Categorical.from_codes(moved, dtype=own.dtype, validate=False)
    return pd.Series(coded, column.index, copy=False)


def in_use(column: pd.Series) -> pd.Series:
    """Drop the categories that no row has: a dictionary would otherwise keep an erased id."""
    used = np.zeros(len(column.cat.categories) + 1, dtype=bool)
    used[codes(column)] = True
    return column if used[:-1].all() else recode(column, lambda texts: texts.where(used[:-1]))


def first_that_applies(tests: dict[str, Any], index: pd.Index) -> pd.Series:
    """For each row, the name of the first test that it meets, or null."""
    places = np.select(list(tests.values()), np.arange(len(tests), dtype=np.int8), np.int8(-1))
    return pd.Series(pd.Categorical.from_codes(places, list(tests)), index=index)


def run_starts(frame: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """The places of the rows that differ from the row before, in any of these columns.

    A child's rows come together, so this leaves far fewer to search for repeats or to count.
    """
    is_start = np.arange(len(frame)) == 0
    for name in columns:
        places = codes(frame[name])
        is_start[1:] |= places[1:] != places[:-1]
    return np.flatnonzero(is_start)


def matches(column: pd.Series, pattern: str) -> np.ndarray:
    """Whether each row's whole text matches a regular expression."""
    return holds(column, lambda texts: texts.str.fullmatch(f"(?:{pattern})"))


def constant(text: str, length: int) -> pd.Categorical:
    """One text for every row, at a byte a row."""
    return pd.Categorical.from_codes(np.zeros(length, dtype=np.int8), [text])


def is_among(texts: pd.Series, others: pd.Series | pd.Index) -> pd.Series:
    """`isin` for thousands of `others`, which pandas would pass to Arrow one at a time."""
    own, listed = (pa.array(each.astype("str")) for each in (texts, pd.Index(others.unique())))
    return pd.Series(np.array(pc.is_in(own, listed), dtype=bool), texts.index)
