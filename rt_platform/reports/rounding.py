"""The one rule for small numbers. Every count and rate on a page or in a figure comes through it.

A counted rate and its interval are worked out from rounded counts, so they add nothing to those.
Each function takes a number or a column, and gives NaN for what may not be shown.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
import pandas as pd

from rt_platform.base.intervals import wilson

LEAST_COUNT = 10
LEAST_BASE = 20
LEAST_COMPARED = 50  # under this base, one step of a count is over 10 points of its rate
COUNT_STEP = 5
_SLACK = 1e-6  # a rate times its base may be just under the count

_exact = ContextVar("exact", default=False)


@contextmanager
def exact() -> Iterator[None]:
    """Within this nothing is rounded or withheld, so what is made belongs under restricted/."""
    token = _exact.set(True)
    try:
        yield
    finally:
        _exact.reset(token)


def is_exact() -> bool:
    return _exact.get()


def _floats(values: Any) -> Any:
    return np.asarray(np.nan if values is pd.NA else values, dtype=float)


def _nearest(n: Any) -> Any:
    return np.floor(_floats(n) / COUNT_STEP + 0.5 + _SLACK) * COUNT_STEP


def is_enough(n: Any) -> Any:
    """Whether a count, or a mean or correlation of this many, may be shown."""
    return _floats(n) + _SLACK >= (0 if is_exact() else LEAST_COUNT)


def counts(n: Any) -> Any:
    """Zero is withheld too, or one child would be the difference between two pages."""
    return np.where(is_enough(n), _floats(n) if is_exact() else _nearest(n), np.nan)[()]


def bases(n: Any) -> Any:
    """The count that a rate is a share of."""
    return np.where(counts(n) >= (_SLACK if is_exact() else LEAST_BASE), counts(n), np.nan)[()]


def can_compare(base: Any) -> Any:
    """Whether rates among this many may be drawn, or set side by side as if they differed."""
    return bases(base) >= (0 if is_exact() else LEAST_COMPARED)


def shares(n: Any, total: Any) -> Any:
    return counts(n) / bases(total)


def rates(rate: Any, base: Any) -> Any:
    return shares(_floats(rate) * _floats(base), base)


def gaps(gap: Any, base: Any) -> Any:
    """A difference between two rates among the same children."""
    n = _floats(gap) * _floats(base)
    return (n if is_exact() else _nearest(n)) / bases(base)


def parts(n: Any) -> Any:
    """A count as a part of a base that is to be added up. A withheld one stands as one step."""
    return np.where(is_enough(n), counts(n), COUNT_STEP)[()]


def interval(rate: Any, lower: Any, upper: Any, base: Any) -> tuple[Any, Any]:
    """Wilson's interval of the rounded counts. Where either side is withheld, of all it could be.

    An interval that is wider than Wilson's, as between schools, stays so by a rounded factor.
    """
    rate, lower, upper, base = (_floats(values)[()] for values in (rate, lower, upper, base))
    if is_exact():
        return lower, upper
    with np.errstate(invalid="ignore", divide="ignore"):
        plain = wilson(rate, base)
        design_effect = np.ceil(2 * ((upper - lower) / (plain[1] - plain[0])) ** 2 - 0.1) / 2
    n, total = counts(rate * base), bases(base)
    few, most = np.isnan(n), total - n < LEAST_COUNT
    least = np.select([few, most], [0, total - LEAST_COUNT], n)
    greatest = np.select([few, most], [LEAST_COUNT, total], n)
    effective = total / np.maximum(design_effect, 1)
    return wilson(least / total, effective)[0], wilson(greatest / total, effective)[1]
