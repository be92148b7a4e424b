"""Numbers as a reader sees them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from rt_platform.reports.disclosure import LEAST, is_safe_rate, is_small

BLANK = "–"


@dataclass(frozen=True)
class Cell:
    """A value, with an interval or a share set quietly beside it."""

    text: str
    aside: str = ""
    tone: str = ""  # a class of the style sheet

    def __str__(self) -> str:
        return f"{self.text} {self.aside}".strip()


HIDDEN = Cell("hidden", tone="hidden")


def number(value: Any, places: int = 2) -> str:
    if pd.isna(value):
        return BLANK
    return f"{value:z,.{places}f}".replace("-", "−").replace("inf", "∞")


def percent(share: Any, places: int = 0) -> str:
    """Only all is 100%, and only none is 0%."""
    if pd.isna(share):
        return BLANK
    step = 10.0**-places
    if 0 < 100 * share < step / 2:
        return f"<{number(step, places)}%"
    if 100 - step / 2 <= 100 * share < 100:
        return f">{number(100 - step, places)}%"
    return f"{number(100 * share, places)}%"


def estimate(value: Any, lower: Any, upper: Any, places: int = 2) -> Cell:
    if pd.isna(value) or pd.isna(lower) or pd.isna(upper):
        return Cell(number(value, places))
    return Cell(number(value, places), f"({number(lower, places)} to {number(upper, places)})")


def rate(share: Any, lower: Any, upper: Any) -> Cell:
    if pd.isna(share):
        return Cell(BLANK)
    low, high = min(100 * lower, 99), max(100 * upper, 1)  # rounding must not close the interval
    return Cell(percent(share), f"({number(low, 0)} to {number(high, 0)})")


def count(n: int | None, of: int | None = None) -> Cell:
    """A count that disclosure control has passed, with its share of another; None is hidden."""
    if n is None:
        return HIDDEN
    return Cell(f"{n:,}", f"({percent(n / of, 1)})" if of else "")


def total(n: int | None) -> Cell:
    """The sum of a column of counts that have their shares beside them."""
    return HIDDEN if n is None else replace(count(n, n), tone="strong")


def about(n: Any) -> Cell:
    """A size given for context. Rounding keeps it from being subtracted from another."""
    if pd.isna(n):
        return Cell(BLANK)
    if is_small(n):
        return HIDDEN
    return Cell(f"≈{int(n + LEAST / 2) // LEAST * LEAST:,}" if n else "0")


def share_of(share: Any, of: Any, places: int = 0) -> Cell:
    """A rate whose denominator is shown only roughly, if at all."""
    if pd.isna(share):
        return Cell(BLANK)
    return Cell(percent(share, places)) if is_safe_rate(share * of, of) else HIDDEN


def verdict(passed: bool, yes: str, no: str) -> Cell:
    return Cell(yes, tone="good") if passed else Cell(no, tone="bad")


def span(values: pd.Series, show: Callable[[Any], str] = number) -> str:
    """The least and the greatest, for a sentence."""
    low, high = show(values.min()), show(values.max())
    return low if low == high else f"{low} to {high}"


def listed(items: Iterable[object]) -> str:
    """The distinct items, as in "a, b and c"."""
    *others, last = list(dict.fromkeys(map(str, items))) or [""]
    return f"{', '.join(others)} and {last}" if others else last
