"""What needs no model to tell of each item, among the children who reached it."""

import numpy as np
import pandas as pd

from rt_platform.achievement.credit import assessed, credit
from rt_platform.achievement.distinct import numbered, places
from rt_platform.base.intervals import wilson
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.frames import group_numbers

WRONG_KEY = "likely_wrong_key"
KEY = ["term", "probe", "item_id"]
LEAST_CHILDREN = 20  # to flag an item
NEIGHBOURS = 5  # items around it in the probe, itself among them
FAR_BELOW = 0.4  # in the share correct
WEAK_CORRELATION = 0.1
SURE = 3.5  # standard errors; a year level has hundreds of chances to be wrong


def credits(rows: pd.DataFrame) -> np.ndarray:
    return rows["points"].to_numpy() / (1 + rows["partial"].to_numpy())


def item_statistics(rows: pd.DataFrame) -> pd.DataFrame:
    """Each item's counts and correlation, and whether its key looks wrong, in each term of one
    year level's `a2_rows`.
    """
    return _statistics(rows, credits(rows), "term")


def term_items(responses: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    """`item_statistics` for every year level of a term.

    The rows may be yet to pass their rules. One with a blank id or a score out of range is left to
    those, and says nothing of its item.
    """
    rows = responses[["year_level", "student_id", "probe", "item_id"]]
    credited = credit(responses, policy)
    is_sound = rows.notna().all(axis="columns") & responses["score"].between(0, 1)
    used = (assessed(responses, policy) & is_sound & credited.notna()).to_numpy(bool)
    rows = rows.assign(position=responses["position"])[used]
    return _statistics(rows, credited.to_numpy()[used], "year_level")


def _statistics(rows: pd.DataFrame, credited: np.ndarray, within: str) -> pd.DataFrame:
    items, item = numbered(rows, [within, "probe", "item_id"])
    person = places(group_numbers(rows, [within, "student_id"]))
    n, n_others = np.bincount(item), (np.bincount(person) - 1)[person]
    has_others = slice(None) if n_others.all() else n_others > 0
    rest = (np.bincount(person, credited)[person] - credited)[has_others] / n_others[has_others]
    by_item = pd.Categorical.from_codes(item, range(len(items)))
    positions = rows["position"].astype(float).groupby(by_item, observed=False)
    items = items.astype(str).assign(
        n=n,
        p_correct=np.bincount(item, credited) / n,
        r_rest=correlations(item[has_others], credited[has_others], rest, len(items)),
        median_position=positions.median().to_numpy(),
    )
    is_wrong = _key_looks_wrong(items, within)
    return items.assign(flag=pd.Series(WRONG_KEY, items.index, "str").where(is_wrong))


def correlations(group: np.ndarray, x: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    """Pearson's r in each group; NaN where either value does not vary."""
    n = np.bincount(group, minlength=size).clip(min=1)
    x, y = (values - (np.bincount(group, values, size) / n)[group] for values in (x, y))
    xx, yy, xy = (np.bincount(group, product, size) for product in (x * x, y * y, x * y))
    return xy / np.sqrt(np.where(np.minimum(xx, yy) > 1e-12, xx * yy, np.nan))


def _key_looks_wrong(items: pd.DataFrame, within: str) -> pd.Series:
    """Abler children clearly do worse; or the item is far harder than those around it, and abler
    children do no better. An item that is only hard still favours them.
    """
    items = items[items["n"] >= LEAST_CHILDREN].sort_values("median_position", kind="stable")
    n, r = items["n"], items["r_rest"]
    around = items.groupby([within, "probe"])["p_correct"].transform(
        lambda p: p.rolling(NEIGHBOURS, center=True, min_periods=3).median()
    )
    is_far_harder = wilson(items["p_correct"], n)[1] < around - FAR_BELOW
    return (r < -np.tanh(SURE / np.sqrt(n - 3))) | (is_far_harder & ~(r > WEAK_CORRELATION))
