"""The one rule for small numbers. Every count and rate on a page or in a figure comes through it.

A count up to 10 is withheld. Any other is given as the middle of its step: 13 for 11 to 15, 18 for
16 to 20, and so on. Each step ends on a multiple of 5, as the withheld one does, so any sum of ends
is one too. A total's step starts one past such a multiple. Its other parts can therefore force a
withheld part up to 1 or to 6, but never to 10. Rounding to the nearest 5 lacks this: 55 less 20 and
20 is 9 or more.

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

COUNT_STEP = 5
MOST_WITHHELD = 2 * COUNT_STEP
# Each of these starts a step, so that meeting it says no more than the rounded count does.
LEAST_COUNT = MOST_WITHHELD + 1
LEAST_BASE = 21
LEAST_COMPARED = 51  # under this base, one step of a count is 10 points of its rate or more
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


def _nearest(n: Any, step: int = 1) -> Any:
    return np.floor(_floats(n) / step + 0.5 + _SLACK) * step


def step_start(n: Any) -> Any:
    """The least count that is printed as this one is, unless both are withheld."""
    return (_nearest(n) - 1) // COUNT_STEP * COUNT_STEP + 1


def is_enough(n: Any) -> Any:
    """Whether a count, or a mean or correlation of this many, may be shown."""
    return _nearest(n) >= (0 if is_exact() else LEAST_COUNT)


def counts(n: Any) -> Any:
    """Zero is withheld too, or one child would be the difference between two pages."""
    shown = _floats(n) if is_exact() else step_start(n) + COUNT_STEP // 2
    return np.where(is_enough(n), shown, np.nan)[()]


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
    return (n if is_exact() else _nearest(n, COUNT_STEP)) / bases(base)


def parts(n: Any) -> Any:
    """A count as a part of a base that is to be added up. A withheld one stands at its middle."""
    return np.where(is_enough(n), counts(n), MOST_WITHHELD / 2)[()]


def interval(rate: Any, lower: Any, upper: Any, base: Any) -> tuple[Any, Any]:
    """An interval that is wider than Wilson's, as between schools, stays so by a rounded factor."""
    rate, lower, upper, base = (_floats(values)[()] for values in (rate, lower, upper, base))
    if is_exact():
        return lower, upper
    with np.errstate(invalid="ignore", divide="ignore"):
        plain = wilson(rate, base)
        design_effect = np.ceil(2 * ((upper - lower) / (plain[1] - plain[0])) ** 2 - 0.1) / 2
    return interval_of(counts(rate * base), bases(base), design_effect)


def is_nearly_all(n: Any, total: Any) -> Any:
    """Whether two rounded counts leave so few that the rest would be withheld."""
    return total - n < MOST_WITHHELD


def interval_of(n: Any, total: Any, design_effect: Any = 1) -> tuple[Any, Any]:
    """Wilson's interval of rounded counts. Where either side is withheld, of all it could be."""
    few, most = np.isnan(n), is_nearly_all(n, total)
    least = np.select([few, most], [0, total - LEAST_COUNT], n)
    greatest = np.select([few, most], [LEAST_COUNT, total], n)
    effective = total / np.maximum(design_effect, 1)
    return wilson(least / total, effective)[0], wilson(greatest / total, effective)[1]
