"""Numbers as a reader sees them.

`count`, `share` and `rate` are for children and their responses, and are rounded. `modelled` is for
a model's rates, which count nobody, and `percent` for the policy's values.
"""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from rt_platform.base.intervals import wilson
from rt_platform.reports import rounding

BLANK = "–"
ABOUT = "≈"


@dataclass(frozen=True)
class Cell:
    """A value, with an interval or a share set quietly beside it."""

    text: str
    aside: str = ""
    tone: str = ""  # a class of the style sheet

    def __str__(self) -> str:
        return f"{self.text} {self.aside}".strip()


WITHHELD = Cell(f"{rounding.MOST_WITHHELD} or fewer", tone="withheld")
TOO_FEW = Cell("too few", tone="withheld")
# Not a count that is rounded already, nor a limit of the policy's.
_COUNTED = re.compile(
    rf"(?<![\w.,{ABOUT}-])(?<!fewer than )\d[\d,]*(?= (?:child|student|person|of them))"
)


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


def count(n: Any, of: Any = None) -> Cell:
    """A count, perhaps with its share of a total."""
    if pd.isna(n):
        return Cell(BLANK)
    if pd.isna(shown := rounding.counts(n)):
        return WITHHELD
    text = f"{'' if rounding.is_exact() else ABOUT}{shown:,.0f}"
    return Cell(text, "" if pd.isna(rounding.bases(of)) else f"({share_of(n, of)})")


def unlisted(what: str) -> str:
    """For a table whose rows come from the data. A row would say that its count is not zero."""
    return "" if rounding.is_exact() else f"A {what} that has {WITHHELD} is not listed."


def total(n: int) -> Cell:
    """The sum of a column of counts that have their shares beside them."""
    shown = count(n)
    return replace(shown, tone=shown.tone or "strong")


def share_of(n: Any, base: Any, places: int = 0) -> Cell:
    """A counted rate. Where it or the rest would be withheld, it is given as a bound."""
    total = rounding.bases(base)
    if pd.isna(n) and pd.notna(total):
        return Cell(BLANK)
    return _of_rounded(rounding.counts(n), total, places)


def _of_rounded(shown: Any, total: Any, places: int = 0) -> Cell:
    if rounding.is_exact():
        return Cell(percent(shown / total, 1))
    if pd.isna(total):
        return TOO_FEW
    scale = 100 * 10**places
    bound = math.ceil(scale * rounding.LEAST_COUNT / total) / scale
    if pd.isna(shown) or shown / total < 0.5 / scale:
        return Cell(f"under {percent(bound, places)}")
    if rounding.is_nearly_all(shown, total) or shown / total >= 1 - 0.5 / scale:
        return Cell(f"over {percent(1 - bound, places)}")
    return Cell(percent(shown / total, places))


def share(value: Any, base: Any, places: int = 0) -> Cell:
    """The same from a rate among `base` children or responses."""
    return share_of(None if pd.isna(value) else value * base, base, places)


def _with_interval(shown: Cell, lower: Any, upper: Any) -> Cell:
    if shown.text == BLANK or pd.isna(lower) or pd.isna(upper):
        return shown
    return replace(shown, aside=f"({number(100 * lower, 0)} to {number(100 * upper, 0)})")


def rate(value: Any, lower: Any, upper: Any, base: Any) -> Cell:
    """A counted rate with its interval."""
    return _with_interval(share(value, base), *rounding.interval(value, lower, upper, base))


def rate_between(right: int, wrong: int) -> Cell:
    """The same from two counts that are printed beside it, whose sum is its base."""
    shown, total = rounding.counts(right), rounding.parts(right) + rounding.parts(wrong)
    if pd.isna(rounding.bases(total)):
        return share_of(right, total)
    is_exact = rounding.is_exact()
    ends = wilson(shown / total, total) if is_exact else rounding.interval_of(shown, total)
    return _with_interval(_of_rounded(shown, total), *ends)


def modelled(value: Any, lower: Any, upper: Any, n: Any) -> Cell:
    """A rate that sums a model's probabilities for `n` children in all, with its interval."""
    if pd.isna(rounding.bases(n)):
        return TOO_FEW
    return _with_interval(Cell(percent(value)), lower, upper)


def share_span(values: pd.Series, bases: pd.Series) -> str:
    """The least and the greatest of some rates, for a sentence; empty if none can be shown."""
    return rate_span(map(share, values, bases))


def rate_span(rates: Iterable[Cell]) -> str:
    """The same from the rates as they are printed, so that it tells no more than they do."""
    known = [rate.text for rate in rates if rate.text != BLANK]
    if not (shown := [text for text in known if text != TOO_FEW.text]):
        return ""

    def figure(text: str) -> float:
        return float(re.sub(r"[^\d.]", "", text))

    least, greatest = min(shown, key=figure), max(shown, key=figure)
    under = [text for text in shown if text.startswith("under")]
    over = [text for text in shown if text.startswith("over")]
    if least in over and not under:  # as in "over 84%", which 90% is too
        ends = [least]
    elif greatest in under and not over:
        ends = [greatest]
    else:
        ends = [min(under or shown, key=figure), max(over or shown, key=figure)]
    return " to ".join(dict.fromkeys(ends)) + " (small groups aside)" * (len(shown) < len(known))


def with_rounded_counts(message: str) -> str:
    """Another asset's message, such as why it is skipped, which may count children."""
    return _COUNTED.sub(lambda found: count(int(found[0].replace(",", ""))).text, message)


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
