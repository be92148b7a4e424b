"""A user's own suite on a table, in GX's JSON, as one more blocking check.

Its messages name an expectation's kind and columns. Its values, like GX's results, may be ids.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date
from typing import Any

import pandas as pd

from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.schema.frames import decoded
from rt_platform.base.schema.partition import Partition
from rt_platform.base.schema.result import Result
from rt_platform.base.schema.table import Table
from rt_platform.base.store.receipt import Check
from rt_platform.engine.graph.recipe import Recipe
from rt_platform.expectations.engine import gx, run_suite
from rt_platform.expectations.remembering import Judgement

OWN_SUITE = "own_suite"
_TO_WRITE_ONE = "`rt-platform suites --out DIR` writes suites to start from."


class _Malformed(Exception):
    """A file that is not a suite which can be run."""


def own_suite_check(
    recipe: Recipe,
    result: Result,
    suites: Mapping[str, SourceFile],
    partition: Partition | None = None,
) -> Check:
    faults: list[str] = []
    for table in recipe.tables:
        if file := suites.get(table.name):
            try:
                faults += _faults(file, _rows(table, result, partition), rows_only=recipe.late)
            except _Malformed as fault:
                faults.append(f"{file.name} cannot be used: {fault} {_TO_WRITE_ONE}")
    return Check(name=OWN_SUITE, passed=not faults, n_failed=len(faults), messages=tuple(faults))


def _rows(table: Table, result: Result, partition: Partition | None) -> pd.DataFrame:
    """The columns of an export. A withdrawn child's blank rows must not fail anybody's suite."""
    rows, named = result.conformed(table), partition.columns if partition else {}
    added = {name: value for name, value in named.items() if name not in rows}
    rows = rows.assign(**added)[[*added, *rows.columns]]
    rows = rows[rows["skipped_as"].isna()] if "skipped_as" in rows else rows
    return decoded(rows)


def _faults(file: SourceFile, rows: pd.DataFrame, *, rows_only: bool) -> Iterator[str]:
    """`rows_only` passes over expectations on a whole table, which a few late rows cannot meet."""
    expectations = _read(file)
    for number, expectation in enumerate(expectations, 1):
        if unknown := [name for name in _columns(expectation) if name not in rows]:
            raise _Malformed(
                f"expectation {number} names the column {unknown[0]}, which the table lacks. "
                f"It has {', '.join(rows.columns)}."
            )
    judgements = run_suite(rows, [_with_moments(each, rows) for each in expectations])
    for number, (expectation, found) in enumerate(zip(expectations, judgements, strict=True), 1):
        columns = " and ".join(_columns(expectation)) or "the table"
        what = f"expectation {number} ({expectation.expectation_type} on {columns})"
        if not found.evaluated:
            raise _Malformed(
                f"GX could not evaluate {what}. Check its arguments and row condition."
            )
        if not found.passed and not (rows_only and found.n_failed is None):
            yield f"{file.name}: {what} fails{_places(found, rows)}."


def _with_moments(expectation: Any, rows: pd.DataFrame) -> Any:
    """GX reads 2025-01-31 as a date, which pandas will not compare with a column of timestamps."""
    if not any(rows[name].dtype.kind == "M" for name in _columns(expectation)):
        return expectation

    def moment(value: Any) -> Any:
        if isinstance(value, list):
            return [moment(each) for each in value]
        with suppress(ValueError):
            return pd.Timestamp(value).to_pydatetime() if isinstance(value, str | date) else value
        return value

    names = ("min_value", "max_value", "value_set")
    limits = {name: getattr(expectation, name) for name in names if hasattr(expectation, name)}
    return expectation.copy(update={name: moment(value) for name, value in limits.items()})


def _places(found: Judgement, rows: pd.DataFrame) -> str:
    if not found.n_failed:
        return ""
    first = rows.iloc[found.first_rows]
    if {"source_file", "source_row"} <= set(rows.columns):
        places = [f"{row.source_file}, row {row.source_row}" for row in first.itertuples()]
    else:
        places = [f"row {place + 1} of the table" for place in first.index]
    return f" in {found.n_failed:,} of {len(rows):,} rows: {'; '.join(places)}"


def _columns(expectation: Any) -> list[str]:
    named = [getattr(expectation, key, None) for key in ("column", "column_A", "column_B")]
    return [*filter(None, named), *(getattr(expectation, "column_list", None) or ())]


def _read(file: SourceFile) -> list[Any]:
    try:
        suite = json.loads(file.path.read_bytes())
    except json.JSONDecodeError as error:
        raise _Malformed(f"line {error.lineno} is not JSON ({error.msg}).") from None
    except UnicodeDecodeError:
        raise _Malformed("it is not saved as UTF-8.") from None
    listed = suite.get("expectations") if isinstance(suite, dict) else None
    if not listed or not isinstance(listed, list):
        raise _Malformed('it has no list of "expectations".')
    # One by one, since GX's own reader of a suite drops an invalid expectation and carries on.
    return [_expectation(number, entry) for number, entry in enumerate(listed, 1)]


def _expectation(number: int, entry: Any) -> Any:
    errors = gx().exceptions
    from great_expectations.compatibility.pydantic import ValidationError
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    try:
        return ExpectationConfiguration(**entry).to_domain_obj()
    except errors.ExpectationNotFoundError:
        fault = "has a type that GX does not know"
    except ValidationError as error:
        names = dict.fromkeys(str(each["loc"][0]) for each in error.errors())
        fault = f"has wrong or missing arguments: {', '.join(names).replace('__root__', 'limits')}"
    except (TypeError, ValueError, errors.GreatExpectationsError):
        fault = 'is not a "type" with "kwargs" that GX accepts'
    raise _Malformed(f"expectation {number} {fault}.")
