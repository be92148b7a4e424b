"""Item bias: is an item harder for a subgroup than for schoolmates of like achievement?

Schools differ in what they have taught, and a subgroup may gather in a few of them. So children
are compared only within a school.
"""

from functools import partial

import numpy as np
import pandas as pd

from rt_platform.achievement.distinct import numbered
from rt_platform.achievement.item_statistics import credits
from rt_platform.analysis.screener.item_tables import ITEM_DIF, LARGE, MODERATE, NEGLIGIBLE
from rt_platform.base.intervals import Z
from rt_platform.base.schema.columns import ITEM, PERSON

DELTA_PER_LOGIT = -2.35
MODERATE_FROM, LARGE_FROM = 1, 1.5
FALSE_DISCOVERY_RATE = 0.1  # among one grouping's comparisons
MOST_STRATA, STRATUM_SIZE = 10, 5  # for an item in one school and term
LEAST_SCORES = 30  # on the item, in each of the two groups, from schools that have both


def item_bias(rows: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    """Each item and subgroup with enough scores. `groups` has `school_id` and a column for each
    grouping, and is indexed by person-administration. The terms are pooled, as strata.
    """
    from scipy.stats import false_discovery_control

    persons, person = numbered(rows, PERSON)
    groups = groups.reindex(pd.MultiIndex.from_frame(persons.astype(str)))
    school = pd.factorize(groups.pop("school_id"), use_na_sentinel=False)[0]
    rows = rows.assign(school=school[person])
    found = [table for name in groups for table in _compare(rows, person, groups[name])]
    if not found:
        return pd.DataFrame(columns=list(ITEM_DIF.column_names))
    table = pd.concat(found, ignore_index=True)
    q_value = table.groupby("grouping")["p_value"].transform(false_discovery_control)
    size = table["delta"].abs().where(q_value < FALSE_DISCOVERY_RATE, 0)
    classes = np.select([size >= LARGE_FROM, size >= MODERATE_FROM], [LARGE, MODERATE], NEGLIGIBLE)
    return table.assign(q_value=q_value, size=classes)


def mantel_haenszel(reference: np.ndarray, focal: np.ndarray, item: np.ndarray) -> pd.DataFrame:
    """Each item's Δ, interval and p value, from two stratum × (wrong, right) counts.

    The test has the continuity correction, and the interval is Robins, Breslow and Greenland's.
    """
    from scipy.special import chdtrc

    total = partial(np.bincount, item)
    (b, a), (d, c) = reference.T, focal.T
    n = np.maximum(a + b + c + d, 2).astype(float)  # a stratum with fewer adds nothing
    r, s, p, q = a * d / n, b * c / n, (a + d) / n, (b + c) / n
    over, under = total(r), total(s)
    excess = np.abs(over - under)
    variance = total((a + b) / n * (c + d) * (a + c) / n * (b + d) / (n - 1))
    with np.errstate(divide="ignore", invalid="ignore"):  # where a group got it all right or wrong
        delta = DELTA_PER_LOGIT * np.log(over / under)
        squared_error = (
            total(p * r) / over**2 + total(p * s + q * r) / (over * under) + total(q * s) / under**2
        ) / 2
        margin = Z * abs(DELTA_PER_LOGIT) * np.sqrt(squared_error)
        statistic = np.where(excess > 0.5, (excess - 0.5) ** 2 / variance, 0)
    return pd.DataFrame(
        {
            "delta": delta,
            "delta_lower": delta - margin,
            "delta_upper": delta + margin,
            "p_value": chdtrc(1, statistic),
        }
    )


def _compare(rows: pd.DataFrame, person: np.ndarray, groups: pd.Series) -> list[pd.DataFrame]:
    """Every other group against the largest."""
    sizes = groups.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    names = sizes.index[sizes >= LEAST_SCORES]
    if len(names) < 2:
        return []
    group = names.get_indexer(groups)[person]
    rows, group = rows[group >= 0], group[group >= 0]
    items, item = numbered(rows, ITEM)
    terms, term = numbered(rows, ["term"])
    achievement = np.empty(len(rows))
    for number in range(len(terms)):
        own = term == number
        achievement[own] = _achievement_without_the_item(rows[own], item[own], group[own])
    cell = pd.factorize((rows["school"].to_numpy() * len(terms) + term) * len(items) + item)[0]
    size = np.bincount(cell)[cell]
    place = (pd.Series(achievement).groupby(cell).rank().to_numpy() - 0.5) / size
    level = (place * np.clip(size // STRATUM_SIZE, 1, MOST_STRATA)).astype(int)
    _, first, stratum = np.unique(
        cell * MOST_STRATA + level, return_index=True, return_inverse=True
    )
    right = (credits(rows) == 1).astype(int)

    def counts(of: int) -> np.ndarray:
        return np.bincount((2 * stratum + right)[group == of], minlength=2 * len(first))

    def beside(of: int, other: int) -> np.ndarray:
        has_other = np.bincount(cell, group == other)[cell] > 0
        return np.bincount(item[(group == of) & has_other], minlength=len(items))

    tables = [
        items.astype(str)
        .join(mantel_haenszel(counts(0).reshape(-1, 2), counts(focal).reshape(-1, 2), item[first]))
        .assign(grouping=groups.name, subgroup=name, reference=names[0])
        .assign(n=beside(focal, 0), n_reference=beside(0, focal))
        .query(f"n >= {LEAST_SCORES} and n_reference >= {LEAST_SCORES}")
        for focal, name in enumerate(names[1:], start=1)
    ]
    return [table for table in tables if len(table)]


def _achievement_without_the_item(
    rows: pd.DataFrame, item: np.ndarray, group: np.ndarray
) -> np.ndarray:
    """For each of a term's rows, how far the child's other answers lie above those items' means.

    A few dozen answers are a noisy measure, so of two children with one score, the one from the
    weaker group is on average the weaker, and every item would seem biased against them. Kelley's
    regression towards the mean of the child's own school and group removes that.
    """
    _, person = numbered(rows, PERSON)
    credit = pd.Series(credits(rows))
    above = (credit - credit.groupby(item).transform("mean")).to_numpy()
    n, total = np.bincount(person), np.bincount(person, above)
    noise = np.sum((above - (total / n)[person]) ** 2) / max(len(above) - len(n), 1)
    signal = (np.sum(total**2 / n) - noise * len(n)) / len(above)
    prior_items = max(noise, 1e-6) / max(signal, 1e-6)  # the answers that the group's mean is worth
    first = np.unique(person, return_index=True)[1]
    school = pd.factorize(rows["school"].to_numpy()[first])[0]
    usual = _school_and_group(total / n, n / (n + prior_items), school, group[first])[person]
    estimate = (total[person] - above + prior_items * usual) / (n[person] - 1 + prior_items)
    return estimate.round(9)


def _school_and_group(
    score: np.ndarray, weight: np.ndarray, school: np.ndarray, group: np.ndarray
) -> np.ndarray:
    """Each child's expected score: their school's mean, and their group's gap within schools."""
    values = np.column_stack([score, group[:, None] == np.arange(1, group.max() + 1)])
    sums = pd.DataFrame(values * weight[:, None]).groupby(school).sum().to_numpy()
    means = (sums / np.bincount(school, weight)[:, None])[school]
    within, root = (values - means).round(9), np.sqrt(weight)
    gaps = np.linalg.pinv(within[:, 1:] * root[:, None]) @ (within[:, 0] * root)
    return means[:, 0] + within[:, 1:] @ gaps
