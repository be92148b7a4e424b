"""Item bias: is an item harder for a subgroup than for other children of like achievement?"""

import numpy as np
import pandas as pd

from rt_platform.achievement.a2.rows import numbered
from rt_platform.achievement.item_statistics import credits
from rt_platform.analysis.screener.item_tables import ITEM_DIF, LARGE, MODERATE, NEGLIGIBLE
from rt_platform.base.intervals import Z
from rt_platform.base.schema.columns import ITEM, PERSON

DELTA_PER_LOGIT = -2.35
MODERATE_FROM, LARGE_FROM = 1, 1.5
FALSE_DISCOVERY_RATE = 0.1  # among one grouping's comparisons
STRATA = 10  # in each term
LEAST_SCORES = 30  # on the item, in each of the two groups


def item_bias(rows: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    """Each item and subgroup with enough scores. `groups` has a column for each grouping, and
    is indexed by person-administration. The terms are pooled, as strata.
    """
    from scipy.stats import false_discovery_control

    persons, person = numbered(rows, PERSON)
    groups = groups.reindex(pd.MultiIndex.from_frame(persons.astype(str)))
    found = [table for name in groups for table in _compare(rows, person, groups[name])]
    if not found:
        return pd.DataFrame(columns=list(ITEM_DIF.column_names))
    table = pd.concat(found, ignore_index=True)
    q_value = table.groupby("grouping")["p_value"].transform(false_discovery_control)
    size = table["delta"].abs().where(q_value < FALSE_DISCOVERY_RATE, 0)
    classes = np.select([size >= LARGE_FROM, size >= MODERATE_FROM], [LARGE, MODERATE], NEGLIGIBLE)
    return table.assign(q_value=q_value, size=classes)


def mantel_haenszel(reference: np.ndarray, focal: np.ndarray) -> pd.DataFrame:
    """Δ with its interval and p value, from two item × stratum × (wrong, right) counts.

    The test has the continuity correction, and the interval is Robins, Breslow and Greenland's.
    """
    from scipy.special import chdtrc

    (b, a), (d, c) = np.moveaxis(reference, -1, 0), np.moveaxis(focal, -1, 0)
    n = np.maximum(a + b + c + d, 2).astype(float)  # a stratum with fewer adds nothing
    r, s, p, q = a * d / n, b * c / n, (a + d) / n, (b + c) / n
    over, under = r.sum(axis=1), s.sum(axis=1)
    excess = np.abs(over - under)
    variance = np.sum((a + b) / n * (c + d) * (a + c) / n * (b + d) / (n - 1), axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):  # where a group got it all right or wrong
        delta = DELTA_PER_LOGIT * np.log(over / under)
        squared_error = (
            np.sum(p * r, axis=1) / over**2
            + np.sum(p * s + q * r, axis=1) / (over * under)
            + np.sum(q * s, axis=1) / under**2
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
    stratum = term * STRATA
    for number in range(len(terms)):
        own = term == number
        achievement = _achievement_without_the_item(rows[own], item[own], group[own])
        edges = np.quantile(achievement, np.arange(1, STRATA) / STRATA)
        stratum[own] += np.searchsorted(edges, achievement)
    counts = np.zeros((len(names), len(items), STRATA * len(terms), 2), dtype=int)
    np.add.at(counts, (group, item, stratum, (credits(rows) == 1).astype(int)), 1)
    n = counts.sum(axis=(2, 3))
    tables = [
        items.astype(str)
        .join(mantel_haenszel(counts[0], counts[focal]))
        .assign(
            grouping=groups.name, subgroup=name, reference=names[0], n=n[focal], n_reference=n[0]
        )
        .loc[np.minimum(n[0], n[focal]) >= LEAST_SCORES]
        for focal, name in enumerate(names[1:], start=1)
    ]
    return [table for table in tables if len(table)]


def _achievement_without_the_item(
    rows: pd.DataFrame, item: np.ndarray, group: np.ndarray
) -> np.ndarray:
    """For each of a term's rows, how far the child's other answers lie above those items' means.

    A few dozen answers are a noisy measure, so of two children with one score, the one from the
    weaker group is on average the weaker, and every item would seem biased against them. Kelley's
    regression towards the child's own group's mean removes that.
    """
    _, person = numbered(rows, PERSON)
    credit = pd.Series(credits(rows))
    above = (credit - credit.groupby(item).transform("mean")).to_numpy()
    n, total = np.bincount(person), np.bincount(person, above)
    noise = np.sum((above - (total / n)[person]) ** 2) / max(len(above) - len(n), 1)
    signal = (np.sum(total**2 / n) - noise * len(n)) / len(above)
    prior_items = max(noise, 1e-6) / max(signal, 1e-6)  # the answers that the group's mean is worth
    weight = 1 / (n + prior_items)[person]
    sums = pd.DataFrame({"above": weight * above, "weight": weight}).groupby(group).transform("sum")
    group_mean = (sums["above"] / sums["weight"]).to_numpy()
    estimate = (total[person] - above + prior_items * group_mean) / (n[person] - 1 + prior_items)
    return estimate.round(9)
