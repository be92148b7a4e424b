"""The rows of small frames that GX has passed are kept for the process, and not judged again.

An expectation costs GX the same on no rows as on a thousand. Most evidence frames are empty, or
have the same few values term after term, and a late file is judged again beside each of the others.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps

import pandas as pd

from rt_platform.expectations.rule import Expect

MOST_ROWS = 5_000
MOST_KEPT = 200_000


@dataclass(frozen=True)
class Judgement:
    """What GX found for one expectation."""

    passed: bool
    evaluated: bool
    n_failed: int | None  # None if it passed, or is on a whole column or table
    first_rows: list[int]  # positions in the frame


Judge = Callable[[pd.DataFrame, Sequence[Expect]], list[Judgement]]
_PASSED = Judgement(passed=True, evaluated=True, n_failed=None, first_rows=[])


def remembering(judge: Judge) -> Judge:
    """`judge`, asked only about expectations that some row has yet to pass."""
    passed: dict[str, set[tuple[str, ...]]] = defaultdict(set)

    @wraps(judge)
    def judged(frame: pd.DataFrame, expectations: Sequence[Expect]) -> list[Judgement]:
        if not len(frame):
            return [_PASSED] * len(expectations)
        if len(frame) > MOST_ROWS or any(each.compares_rows for each in expectations):
            return judge(frame, expectations)
        if sum(map(len, passed.values())) > MOST_KEPT:
            passed.clear()
        columns = {name: frame[name] for each in expectations for name in each.columns}
        cells = {name: list(map(repr, values.tolist())) for name, values in columns.items()}
        new = {}
        for number, each in enumerate(expectations):
            known = passed[repr([each, *(str(columns[name].dtype) for name in each.columns)])]
            if not (rows := {*zip(*map(cells.__getitem__, each.columns), strict=True)}) <= known:
                new[number] = known, rows
        found = dict(zip(new, judge(frame, [expectations[n] for n in new]), strict=True))
        for number, (known, rows) in new.items():
            known.update(rows if found[number].passed else ())
        return [found.get(number, _PASSED) for number in range(len(expectations))]

    return judged
