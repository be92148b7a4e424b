"""What needs no model to tell of each item, among the children who reached it.

`rows` are one year level's `a2_rows`.
"""

import numpy as np
import pandas as pd

from rt_platform.achievement.a2.rows import a2_rows, numbered
from rt_platform.base.inputs.coded import constant, group_numbers
from rt_platform.base.intervals import wilson
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import PERSON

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
    """Each item's counts and correlation, and whether its key looks wrong."""
    items, item = numbered(rows, KEY)
    person, _ = pd.factorize(group_numbers(rows, PERSON))
    credit, n_others = credits(rows), np.bincount(person)[person] - 1
    has_others = n_others > 0
    rest = (np.bincount(person, credit)[person] - credit)[has_others] / n_others[has_others]
    items = items.astype(str).assign(
        n=np.bincount(item),
        p_correct=np.bincount(item, credit) / np.bincount(item),
        r_rest=correlations(item[has_others], credit[has_others], rest, len(items)),
        median_position=rows["position"].astype(float).groupby(item).median(),
    )
    return items.assign(flag=pd.Series(WRONG_KEY, items.index).where(_key_looks_wrong(items)))


def term_items(responses: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    """`item_statistics` for every year level of a term."""
    rows = a2_rows(responses.assign(term=constant("", len(responses))), policy)
    rows = rows.dropna(subset=["student_id", "probe", "item_id"])
    found = [
        item_statistics(own).assign(year_level=level)
        for level, own in rows.groupby(responses["year_level"], observed=True)
    ]
    if not found:
        return pd.DataFrame(columns=["year_level", *KEY, "n", "flag"], dtype=str).astype({"n": int})
    return pd.concat(found, ignore_index=True)


def correlations(group: np.ndarray, x: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    """Pearson's r in each group; NaN where either value does not vary."""
    n = np.bincount(group, minlength=size).clip(min=1)
    x, y = (values - (np.bincount(group, values, size) / n)[group] for values in (x, y))
    xx, yy, xy = (np.bincount(group, product, size) for product in (x * x, y * y, x * y))
    return xy / np.sqrt(np.where(np.minimum(xx, yy) > 1e-12, xx * yy, np.nan))


def _key_looks_wrong(items: pd.DataFrame) -> pd.Series:
    """Abler children clearly do worse; or the item is far harder than those around it, and abler
    children do no better. An item that is only hard still favours them.
    """
    items = items[items["n"] >= LEAST_CHILDREN].sort_values("median_position", kind="stable")
    n, r = items["n"], items["r_rest"]
    around = items.groupby(["term", "probe"])["p_correct"].transform(
        lambda p: p.rolling(NEIGHBOURS, center=True, min_periods=3).median()
    )
    is_far_harder = wilson(items["p_correct"], n)[1] < around - FAR_BELOW
    return (r < -np.tanh(SURE / np.sqrt(n - 3))) | (is_far_harder & ~(r > WEAK_CORRELATION))
