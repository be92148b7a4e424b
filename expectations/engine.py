"""Runs expectations in Great Expectations, and lets only counts and row numbers out.

GX's own results quote failing values, which may be ids, so none of them is stored or logged.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import pandas as pd

from rt_platform.expectations.rule import Expect

ROWS_SHOWN = 5


@dataclass(frozen=True)
class Judgement:
    """What GX found for one expectation."""

    passed: bool
    evaluated: bool
    n_failed: int | None  # None for an expectation on a whole column or table
    first_rows: list[int]  # positions in the frame


@cache
def gx() -> Any:
    """The library, which takes seconds to import."""
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations

    return great_expectations


@cache
def _batch_definition() -> Any:
    context = gx().get_context(mode="ephemeral")
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    frames = context.data_sources.add_pandas("frames").add_dataframe_asset("frame")
    return frames.add_batch_definition_whole_dataframe("whole")


def as_gx(expectation: Expect, **remarks: Any) -> Any:
    kind = getattr(gx().expectations, expectation.kind)
    if conditions := list(expectation.conditions):
        from great_expectations.expectations.row_conditions import deserialize_row_condition

        joined = {"type": "and", "conditions": conditions} if conditions[1:] else conditions[0]
        remarks["row_condition"] = deserialize_row_condition(joined)
    return kind(**expectation.arguments, **remarks)


def judge(frame: pd.DataFrame, expectations: Sequence[Expect]) -> list[Judgement]:
    """Judge every row by each expectation, in order."""
    if not expectations:
        return []
    # GX copies its frame to drop nulls, so it gets only the columns that it needs.
    columns = list(dict.fromkeys(name for each in expectations for name in each.columns))
    # GX compares nullable integers with a range one cell at a time, and floats all at once.
    ranged = (each.columns[0] for each in expectations if each.kind.endswith("Between"))
    as_floats = {name: float for name in ranged if isinstance(frame[name].dtype, pd.Int64Dtype)}
    judgements = run_suite(frame[columns].astype(as_floats), [as_gx(each) for each in expectations])
    for expectation, judgement in zip(expectations, judgements, strict=True):
        if not judgement.evaluated:
            raise RuntimeError(f"GX could not evaluate {expectation}")
    return judgements


def run_suite(frame: pd.DataFrame, expectations: Sequence[Any]) -> list[Judgement]:
    """Judge a frame by GX's own expectation objects."""
    batch = _batch_definition().get_batch({"dataframe": frame.reset_index(drop=True)})
    suite = gx().ExpectationSuite(name="suite")
    summary = {"result_format": "SUMMARY", "partial_unexpected_count": ROWS_SHOWN}
    # GX gives its results in an order of its own.
    suite.expectations = [
        each.copy(update={"meta": {"index": index}}) for index, each in enumerate(expectations)
    ]
    results = batch.validate(suite, result_format=summary).results
    by_index = {result.expectation_config.meta["index"]: result for result in results}
    return [_judgement(by_index[index]) for index in range(len(expectations))]


def _judgement(result: Any) -> Judgement:
    crashed = result.exception_info.get("raised_exception", bool(result.exception_info))
    n_failed = result.result.get("unexpected_count")
    rows = result.result.get("partial_unexpected_index_list") or []
    return Judgement(
        passed=bool(result.success),
        evaluated=not crashed,
        n_failed=None if n_failed is None else int(n_failed),
        first_rows=[int(row) for row in rows],
    )
