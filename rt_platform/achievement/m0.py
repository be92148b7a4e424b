"""M0, the raw score behind the live bands."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from rt_platform.achievement.credit import assessed, credit, reached
from rt_platform.achievement.distinct import distinct_rows, numbered
from rt_platform.achievement.tables import M0_ITEMS, M0_PROBES
from rt_platform.achievement.versions import find_versions, version_sat
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import CHILD
from rt_platform.base.schema.frames import conform_all, decoded

SITTING = ["student_id", "probe"]
SUMS = ["raw_score", "n_attempted", "n_scorable"]


class Scores(NamedTuple):
    """The tables of score_m0."""

    children: pd.DataFrame
    probes: pd.DataFrame
    items: pd.DataFrame


def score_m0(
    responses: pd.DataFrame,
    policy: Policy,
    items: pd.DataFrame | None = None,
    *,
    sittings: pd.DataFrame | None = None,
    wrong_keys: pd.DataFrame | None = None,
) -> Scores:
    """One term's sum of credits for each child, and for each probe in which they reached an item.

    A child who sat only practice items or anchors is listed, with nothing scorable. A probe whose
    rows are all blank was not sat: exports pad the probes of an absent child. A probe in `items`
    keeps those versions and wrong keys. Any other has its versions found in these rows, and loses
    the items in `wrong_keys`. Without `sittings`, no child is in a group.
    """
    is_delivered = responses["skipped_as"].isna()
    rows = responses[[*CHILD, "probe", "item_id"]].assign(credit=credit(responses, policy))
    rows = rows[assessed(responses, policy) & reached(responses, policy)]
    known = conform_all(M0_ITEMS, []) if items is None else items
    probes, items = _by_probe(rows, known, known[:0] if wrong_keys is None else wrong_keys)
    if sittings is not None:
        reach = decoded(sittings[[*SITTING, "group_reach"]])
        probes = probes.drop(columns="group_reach").merge(reach, how="left", on=SITTING)
    children = _with_main_school(responses.loc[is_delivered, [*CHILD, "school_id"]])
    return Scores(add_up(children, probes, "probe"), probes, items)


def add_up(children: pd.DataFrame, probes: pd.DataFrame, name: str) -> pd.DataFrame:
    """The children with their sums over these probes, and the form that the column `name` gives."""
    (sums, child), (names, which) = numbered(probes, CHILD), numbered(probes, [name])
    sat = np.zeros((len(sums), len(names)), dtype=bool)
    sat[child, which] = True
    sums = sums.join(probes[SUMS].groupby(child).sum()).set_index(CHILD)
    sums["form"] = _forms(sat, names[name]) if len(sat) else pd.Series(dtype=str)
    totals = children[[*CHILD, "school_id"]].join(sums, on=CHILD).fillna(dict.fromkeys(SUMS, 0))
    return totals.assign(reached_accuracy=totals["raw_score"] / totals["n_scorable"])


def form_name(probes: Iterable[str]) -> str:
    return " + ".join(sorted(set(probes)))


def _by_probe(
    rows: pd.DataFrame, known: pd.DataFrame, wrong_keys: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    probes, items = [], [known]
    for (level, probe), own in rows.groupby(["year_level", "probe"], observed=True):
        versions, doubted = (
            each[(each["year_level"] == level) & (each["probe"] == probe)]
            for each in (known, wrong_keys)
        )
        (children, child), (sat, item) = (numbered(own, [key]) for key in ("student_id", "item_id"))
        item_ids = sat["item_id"].astype("str")
        if versions.empty:
            versions = find_versions(child, item, item_ids, probe)
            versions = versions.assign(year_level=level, probe=probe)
            versions["wrong_key"] = versions["item_id"].isin(doubted["item_id"])
            items.append(versions)
        dropped = versions.loc[versions["wrong_key"].fillna(False), "item_id"]
        counts = own["credit"].notna().to_numpy() & ~item_ids.isin(dropped).to_numpy()[item]
        sums = children.assign(
            raw_score=np.bincount(child, np.where(counts, own["credit"], 0)),
            n_attempted=np.bincount(child),
            n_scorable=np.bincount(child, counts),
            version=version_sat(child, item, item_ids, probe, versions),
        )
        probes.append(sums.assign(year_level=level, probe=probe, group_reach=np.nan))
    return conform_all(M0_PROBES, probes), conform_all(M0_ITEMS, items)


def _forms(sat: np.ndarray, probes: pd.Series) -> pd.Index:
    first, form_of_child = distinct_rows(sat)
    return pd.Index([form_name(probes[form]) for form in sat[first]]).take(form_of_child)


def _with_main_school(rows: pd.DataFrame) -> pd.DataFrame:
    """Each child, and the school with most of their rows; for a tie, the first by id."""
    schools, school = numbered(rows, [*CHILD, "school_id"])
    sizes = np.bincount(school) * schools["school_id"].notna().to_numpy()
    ranked = schools.iloc[np.argsort(-sizes, kind="stable")]
    return decoded(ranked.drop_duplicates(CHILD).sort_index(ignore_index=True))
