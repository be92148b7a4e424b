"""The three methods on each probe of one cohort and year level."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rt_platform.achievement.not_reached.methods import three_methods
from rt_platform.achievement.not_reached.reach import item_order, placed_rows
from rt_platform.achievement.not_reached.tables import NOT_REACHED_ITEMS, NOT_REACHED_SCORES
from rt_platform.achievement.not_reached.two_pl import Terms
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import PERSON


@dataclass(frozen=True)
class NotReachedScores:
    scores: pd.DataFrame
    probes: pd.DataFrame
    items: pd.DataFrame


def not_reached_scores(
    responses: pd.DataFrame, probes: pd.DataFrame, policy: Policy
) -> NotReachedScores:
    """Score each probe over the terms in which `probes`, the reach summary, allows it."""
    probes = probes.astype({"counts_only": object})
    scores, items = [], []
    for probe, terms in probes.loc[probes["counts_only"].isna()].groupby("probe")["term"]:
        delivered = responses.loc[(responses["probe"] == probe) & responses["term"].isin(terms)]
        rows = pd.concat(
            placed_rows(of_term, policy) for _, of_term in delivered.groupby("term", observed=True)
        )
        answered = rows.loc[rows["scorable"]]
        if min(answered["student_id"].nunique(), answered["item_id"].nunique()) < 2:
            probes.loc[terms.index, "counts_only"] = "too_little_data"
            continue
        n_items = int(probes.loc[terms.index[0], "items"])
        probe_scores, probe_items = _score_probe(rows, n_items, policy)
        scores.append(probe_scores.assign(probe=probe))
        items.append(probe_items.assign(probe=probe))
    if not scores:
        scores = [pd.DataFrame(columns=NOT_REACHED_SCORES.column_names)]
        items = [pd.DataFrame(columns=NOT_REACHED_ITEMS.column_names)]
    all_items = pd.concat(items)
    left_out = all_items.groupby(["term", "probe"])["left_out"].sum().to_dict()
    probes["n_items_left_out"] = [
        left_out.get(key, np.nan) for key in zip(probes["term"], probes["probe"], strict=True)
    ]
    return NotReachedScores(pd.concat(scores), probes, all_items)


def _score_probe(
    rows: pd.DataFrame, n_items: int, policy: Policy
) -> tuple[pd.DataFrame, pd.DataFrame]:
    layout = _layout(rows, n_items)
    rows = rows.loc[rows["reached"]]
    by_person = rows.groupby(PERSON, observed=True)
    persons = by_person["position"].max().rename("last").reset_index()
    scorable = rows["scorable"].to_numpy()
    item, item_ids = pd.factorize(rows.loc[scorable, "item_id"], sort=True)
    item_ids = pd.Index(item_ids, dtype=object)

    correct, seen = np.zeros((2, len(persons), len(item_ids)), dtype=bool)
    person = by_person.ngroup().to_numpy()[scorable]
    seen[person, item] = True
    correct[person, item] = rows.loc[scorable, "score"] == 1
    # An item that a term did not offer has no position there, and so is never imputed.
    position = layout.dropna().pivot(index="term", columns="item_id", values="position")
    position = position.reindex(index=persons["term"].to_numpy(), columns=item_ids)
    not_reached = position.to_numpy(float) > persons[["last"]].to_numpy()

    term = pd.factorize(persons["term"], sort=True)[0]
    terms = Terms(term, policy.priors.term_mean_sd) if policy.priors.term_means else None
    by_method, model = three_methods(correct, seen, not_reached, policy.not_reached, terms)
    persons["n_not_reached"] = n_items - persons.pop("last")
    scores = pd.concat(
        persons.assign(method=method, theta=theta, se=se)
        for method, (theta, se) in by_method.items()
    )
    fitted = pd.DataFrame(
        {"n": seen.sum(axis=0), "slope": model.slope, "intercept": model.intercept}, index=item_ids
    )
    items = layout.join(fitted, on="item_id").fillna({"n": 0})
    return scores, items.assign(left_out=items["n"] == 0)


def _layout(rows: pd.DataFrame, n_items: int) -> pd.DataFrame:
    """The item at each position in each term.

    Where all terms agree on the order, a position that nobody reached in one is named by another.
    """
    shared_order = item_order(rows)
    positions = pd.RangeIndex(1, n_items + 1, name="position")
    orders = {
        str(term): item_order(of_term) if shared_order is None else shared_order
        for term, of_term in rows.groupby("term", observed=True)
    }
    layout = pd.DataFrame(orders, index=positions, dtype=object).reset_index()
    return layout.melt("position", var_name="term", value_name="item_id")
