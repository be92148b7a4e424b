"""Between a declaration, a pandas frame and an Arrow table."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rt_platform.base.schema.table import Column, Table

_TEXT = pa.dictionary(pa.int32(), pa.string())
_ARROW_TYPES = {
    "text": _TEXT,
    "integer": pa.int64(),
    "number": pa.float64(),
    "boolean": pa.bool_(),
    "date": pa.timestamp("us"),
}
_STR = pd.StringDtype(na_value=np.nan)
_PLAIN_TYPES = {
    "integer": "int64",
    "number": "float64",
    "boolean": "bool",
    "date": "datetime64[us]",
}
_NULLABLE_TYPES = _PLAIN_TYPES | {"integer": "Int64", "boolean": "boolean"}
SUBGROUP = Column("subgroup", "text", "A subgroup that the policy names.", nullable=True)


def columns_of(table: Table, names: list[str]) -> list[Column]:
    """The declarations of these columns. An undeclared one is a subgroup or a partition's."""
    declared = {column.name: column for column in table.columns}
    return [declared.get(name) or replace(SUBGROUP, name=name) for name in names]


def _as_text(values: pd.Series) -> pd.Series:
    """`astype("str")` would make a Python string for each row of a categorical."""
    if not isinstance(coded := values.array, pd.Categorical):
        return values.astype(_STR)
    texts = coded.categories.array.astype(_STR, copy=False).take(coded.codes, allow_fill=True)
    return pd.Series(texts, values.index, name=values.name, copy=False)


def _typed(values: pd.Series, column: Column, encoded: bool) -> Any:
    if column.kind != "text":
        # A stray null keeps a nullable type, so that the schema check reports it.
        types = _NULLABLE_TYPES if column.nullable or values.hasnans else _PLAIN_TYPES
        return values.astype(types[column.kind])
    if not encoded:
        return _as_text(values)
    # Unused categories go: one could be the id of a child whose rows were removed.
    coded = values.array if values.dtype == "category" else values.astype("category").array
    used, texts = np.zeros(len(coded.categories) + 1, dtype=bool), coded.categories
    used[coded.codes] = True
    if texts.dtype != _STR:
        coded = coded.rename_categories(texts := texts.astype("str"))
    if not (used[:-1].all() and texts.is_monotonic_increasing):
        return coded.set_categories(texts[used[:-1]].sort_values())
    return values if coded is values.array else coded


def _has_type(dtype: Any, column: Column, encoded: bool) -> bool:
    if column.kind == "text":
        return not encoded and isinstance(dtype, pd.StringDtype) and dtype == _STR
    return dtype.name == (_NULLABLE_TYPES if column.nullable else _PLAIN_TYPES)[column.kind]


def typed(table: Table, frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with the pandas types that the declaration promises."""
    frame, encoded = frame.copy(deep=False), table.dictionary_encoded
    for column, dtype in zip(columns_of(table, list(frame.columns)), frame.dtypes, strict=True):
        if not _has_type(dtype, column, encoded):
            values = frame[column.name]
            if (changed := _typed(values, column, encoded)) is not values:
                frame[column.name] = changed
    return frame


def _ranks(values: pd.Series) -> tuple[np.ndarray, int]:
    """Numbers in the values' order with nulls last, and a bound on them."""
    if values.dtype == "int64" and len(values) and 0 <= values.min() <= values.max() <= 2**24:
        return values.to_numpy(), int(values.max()) + 1  # such as row numbers, which need no search
    if isinstance(coded := values.array, pd.Categorical):
        codes, size = coded.codes, len(coded.categories)
    else:
        codes, distinct = values.factorize(sort=True)
        size = len(distinct)
    return np.where(codes < 0, size, codes) if codes.min(initial=0) < 0 else codes, size + 1


def group_numbers(frame: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """One number for each combination of these columns, in their sorted order with nulls last."""
    numbers, bound = np.zeros(len(frame), dtype=np.int64), 1
    for name in columns:
        ranks, size = _ranks(frame[name])
        if bound * size > np.iinfo(np.int64).max:
            numbers, bound = np.unique(numbers, return_inverse=True)[1], len(frame)
        numbers *= size
        numbers += ranks
        bound *= size
    return numbers


def conform(table: Table, frame: pd.DataFrame) -> pd.DataFrame:
    """The declared columns, typed, in key order: equal content then gives an equal frame."""
    names = list(table.column_names)
    if table.has_subgroups:
        names += [name for name in frame.columns if name not in names]
    frame = typed(table, frame[names].reset_index(drop=True))
    if not table.key:
        return frame
    order = np.argsort(group_numbers(frame, table.key), kind="stable")
    return frame if (order[1:] > order[:-1]).all() else frame.take(order).reset_index(drop=True)


def conform_all(table: Table, pieces: list[pd.DataFrame]) -> pd.DataFrame:
    """The pieces, of which there may be none, as one conformed frame."""
    return conform(table, pd.concat(pieces or [pd.DataFrame(columns=table.column_names)]))


def decoded(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with plain text in place of its categoricals."""
    coded = (name for name, dtype in frame.dtypes.items() if isinstance(dtype, pd.CategoricalDtype))
    return frame.assign(**{name: _as_text(frame[name]) for name in coded})


def arrow_schema(table: Table, names: list[str]) -> pa.Schema:
    return pa.schema([(c.name, _ARROW_TYPES[c.kind]) for c in columns_of(table, names)])


def to_arrow(table: Table, frame: pd.DataFrame) -> pa.Table:
    schema = arrow_schema(table, list(frame.columns))
    arrays = [pa.array(frame[f.name], from_pandas=True).cast(f.type) for f in schema]
    return pa.table(arrays, schema=schema)


def with_plain_text(schema: pa.Schema) -> pa.Schema:
    coded = pa.types.is_dictionary
    return pa.schema(f.with_type(pa.large_string()) if coded(f.type) else f for f in schema)


def from_arrow(table: Table, rows: pa.Table) -> pd.DataFrame:
    """Typed. Arrow decodes the text: as categories, pandas would search each column for repeats."""
    if not table.dictionary_encoded:
        rows = rows.cast(with_plain_text(rows.schema))
    return typed(table, rows.to_pandas())


def column_digest(values: pd.Series) -> str:
    """A digest of the values alone, which no library version or file layout can change."""
    state = hashlib.sha256()
    if isinstance(values.dtype, pd.CategoricalDtype | pd.StringDtype):
        codes, distinct = values.factorize()
        state.update(json.dumps(distinct.tolist()).encode())
        state.update(codes.astype("<i4"))
    else:
        missing = values.isna().to_numpy()
        present = values.array[~missing] if missing.any() else values.array
        present = present.astype("int64" if values.dtype.kind == "M" else "float64", copy=False)
        state.update(missing.tobytes())
        state.update(np.ascontiguousarray(present, "<f8").data)
    return state.hexdigest()[:32]
