"""GX's judgement of a small frame is kept for the process, by the frame's content.

An expectation costs GX the same on no rows as on a thousand. Most evidence frames are empty term
after term, and a late file is judged again beside each of the others.
"""

import hashlib
from collections.abc import Callable, Sequence
from functools import wraps
from typing import TypeVar

import pandas as pd

from rt_platform.expectations.rule import Expect

MOST_ROWS = 5_000
MOST_KEPT = 20_000
T = TypeVar("T")
_Judge = Callable[[pd.DataFrame, Sequence[Expect]], list[T]]


def _content(column: pd.Series) -> bytes:
    """Equal only for equal types and values, in the same order."""
    return hashlib.sha256(repr((str(column.dtype), column.tolist())).encode()).digest()


def remembering(judge: _Judge[T]) -> _Judge[T]:
    """`judge`, asked only about expectations that it has not yet judged on the same columns."""
    kept: dict[tuple[object, ...], T] = {}

    @wraps(judge)
    def judged(frame: pd.DataFrame, expectations: Sequence[Expect]) -> list[T]:
        if len(frame) > MOST_ROWS:
            return judge(frame, expectations)
        names = {name for each in expectations for name in each.columns}
        contents = {name: _content(frame[name]) for name in names}
        keys: list[tuple[object, ...]]
        keys = [(repr(each), *map(contents.__getitem__, each.columns)) for each in expectations]
        found = {key: verdict for key in keys if (verdict := kept.get(key)) is not None}
        new = {key: each for key, each in zip(keys, expectations, strict=True) if key not in found}
        found.update(zip(new, judge(frame, [*new.values()]), strict=True))
        if len(kept) > MOST_KEPT:
            kept.clear()
        kept.update(found)
        return [found[key] for key in keys]

    return judged
