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
class Verdict:
    n_failed: int
    first_rows: list[int]  # positions in the frame


@cache
def _batch_definition() -> Any:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    frames = context.data_sources.add_pandas("frames").add_dataframe_asset("frame")
    return frames.add_batch_definition_whole_dataframe("whole")


def _columns_judged(expectation: Expect) -> list[str]:
    arguments = expectation.arguments
    single = [arguments[name] for name in ("column", "column_A", "column_B") if name in arguments]
    return [*single, *arguments.get("column_list", ())]


def judge(frame: pd.DataFrame, expectations: Sequence[Expect]) -> list[Verdict]:
    """Validate one suite, and give a verdict for each expectation in order."""
    if not expectations:
        return []
    definition = _batch_definition()
    import great_expectations as gx

    # GX copies its frame to drop nulls, so it gets only the columns that it needs.
    columns = list(dict.fromkeys(name for e in expectations for name in _columns_judged(e)))
    batch = definition.get_batch({"dataframe": frame[columns].reset_index(drop=True)})
    suite = gx.ExpectationSuite(name="suite")
    suite.expectations = [
        getattr(gx.expectations, e.kind)(**e.arguments, meta={"index": index})
        for index, e in enumerate(expectations)
    ]
    summary = {"result_format": "SUMMARY", "partial_unexpected_count": ROWS_SHOWN}
    results = batch.validate(suite, result_format=summary).results
    by_index = {result.expectation_config.meta["index"]: result for result in results}
    return [_verdict(by_index[index], e) for index, e in enumerate(expectations)]


def _verdict(result: Any, expectation: Expect) -> Verdict:
    if "unexpected_count" not in result.result:
        raise RuntimeError(f"GX could not evaluate {expectation}")
    rows = result.result.get("partial_unexpected_index_list") or []
    return Verdict(int(result.result["unexpected_count"]), [int(row) for row in rows])
