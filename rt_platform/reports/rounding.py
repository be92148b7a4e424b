"""The one rule for small numbers. Every count and rate on a page or in a figure comes through it.

Each function takes a number or a column, and gives NaN for what may not be shown.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
import pandas as pd

LEAST_COUNT = 10
LEAST_BASE = 20
COUNT_STEP = 5
# Each divides 100%, and the last is worth COUNT_STEP of LEAST_BASE.
RATE_STEPS = np.array([0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.25])
WHOLE_PERCENT = 0.01
_SLACK = 1e-9  # 0.3 / 0.1 is just under 3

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


def _nearest(values: Any, step: Any) -> Any:
    return np.round(np.floor(values / step + 0.5 + _SLACK) * step, 6)


def is_enough(n: Any) -> Any:
    """Whether a count, or a mean or correlation of this many, may be shown."""
    return _floats(n) >= (0 if is_exact() else LEAST_COUNT)


def counts(n: Any) -> Any:
    """Zero is withheld too, or one child would be the difference between two pages."""
    n = _floats(n)
    return np.where(is_enough(n), n if is_exact() else _nearest(n, COUNT_STEP), np.nan)[()]


def step(base: Any, finest: float = WHOLE_PERCENT) -> Any:
    """The least step of a rate that is worth COUNT_STEP of its base."""
    base = _floats(base)
    wanted = np.fmax(COUNT_STEP / np.fmax(base, LEAST_BASE), finest)
    steps = RATE_STEPS[np.searchsorted(RATE_STEPS, wanted - _SLACK)]
    return np.where(base >= LEAST_BASE, steps, np.nan)[()]


def rates(rate: Any, base: Any, finest: float = WHOLE_PERCENT) -> Any:
    return _floats(rate)[()] if is_exact() else _nearest(_floats(rate), step(base, finest))


def intervals(lower: Any, upper: Any, base: Any) -> tuple[Any, Any]:
    """A rate's interval, widened to its steps."""
    lower, upper, width = _floats(lower)[()], _floats(upper)[()], step(base)
    if is_exact():
        return lower, upper
    return np.floor(lower / width + _SLACK) * width, np.ceil(upper / width - _SLACK) * width


def shares(n: Any, total: Any) -> Any:
    """The share beside a count. It is made from the rounded counts, so it adds nothing to them."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return rates(counts(n) / counts(total), total)
