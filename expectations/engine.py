"""Runs expectations in Great Expectations, and lets only counts and row numbers out.

GX's own results quote failing values, which may be ids, so none of them is stored or logged.
"""

import gc
import os
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import pandas as pd

from rt_platform.base.process import importing
from rt_platform.expectations.remembering import Judgement, remembering
from rt_platform.expectations.rule import Expect

ROWS_SHOWN = 5
_MANY_ROWS = 200_000


@cache
def gx() -> Any:
    """The library, which takes seconds to import."""
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    # Half of that time would go on these, which only its tests of a distribution use.
    with importing("scipy.stats", "altair"):
        import great_expectations

    return great_expectations


@cache
def _context() -> Any:
    context = gx().get_context(mode="ephemeral")
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    return context


def _validator(frame: pd.DataFrame) -> Any:
    """What a data source would make, less its fingerprint of the frame, which it takes twice."""
    context = _context()
    from great_expectations.core.batch import Batch
    from great_expectations.execution_engine import PandasExecutionEngine
    from great_expectations.validator.validator import Validator

    engine: Any = PandasExecutionEngine()
    selected: dict[str, pd.DataFrame] = {}
    select = engine.get_domain_records

    def select_once(domain_kwargs: dict[str, Any]) -> pd.DataFrame:
        """GX would pick out the rows that meet a condition three times over."""
        key = repr(sorted(each for each in domain_kwargs.items() if each[0] != "column"))
        if key not in selected:
            selected[key] = select(domain_kwargs)
        return selected[key]

    engine.get_domain_records = select_once
    batch = Batch(data=frame.reset_index(drop=True))
    return Validator(engine, data_context=context, batches=[batch])


def as_gx(expectation: Expect, **remarks: Any) -> Any:
    kind = getattr(gx().expectations, expectation.kind)
    if conditions := list(expectation.conditions):
        from great_expectations.expectations.row_conditions import deserialize_row_condition

        joined = {"type": "and", "conditions": conditions} if conditions[1:] else conditions[0]
        remarks["row_condition"] = deserialize_row_condition(joined)
    return kind(**expectation.arguments, **remarks)


@remembering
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
    if len(frame) > _MANY_ROWS:
        gc.collect(1)  # GX leaves its copies of the columns in reference cycles
    for expectation, judgement in zip(expectations, judgements, strict=True):
        if not judgement.evaluated:
            raise RuntimeError(f"GX could not evaluate {expectation}")
    return judgements


def run_suite(frame: pd.DataFrame, expectations: Sequence[Any]) -> list[Judgement]:
    """Judge a frame by GX's own expectation objects."""
    validator = _validator(frame)

    def judged(indexes: Iterable[int], **result_format: Any) -> dict[int, Judgement]:
        # GX gives its results in an order of its own.
        numbered = [expectations[i].copy(update={"meta": {"index": i}}) for i in indexes]
        stated = validator.process_expectations_for_validation([e.configuration for e in numbered])
        results = validator.graph_validate(stated, {"result_format": result_format})
        return {each.expectation_config.meta["index"]: _judgement(each) for each in results}

    # Listing the rows that fail takes several more passes, even where there are none.
    found = judged(range(len(expectations)), result_format="BOOLEAN_ONLY")
    if failed := [index for index, judgement in found.items() if not judgement.passed]:
        found |= judged(failed, result_format="SUMMARY", partial_unexpected_count=ROWS_SHOWN)
    return [found[index] for index in range(len(expectations))]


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
