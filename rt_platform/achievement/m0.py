"""M0, the raw score behind the live bands."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from rt_platform.achievement.credit import assessed, credit, reached
from rt_platform.achievement.distinct import distinct_rows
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
    sums = probes.groupby(CHILD)[SUMS].sum()
    sat = probes.groupby([*CHILD, name]).size().unstack(fill_value=0) > 0
    sums["form"] = _forms(sat) if len(sat) else pd.Series(dtype=str)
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
        if versions.empty:
            versions = find_versions(own, probe).assign(year_level=level, probe=probe)
            versions["wrong_key"] = versions["item_id"].isin(doubted["item_id"])
            items.append(versions)
        dropped = versions.loc[versions["wrong_key"].fillna(False), "item_id"]
        counted = own["credit"].mask(own["item_id"].isin(dropped))
        credits = counted.groupby(own["student_id"], observed=True)
        sums = credits.agg(raw_score="sum", n_attempted="size", n_scorable="count")
        sums["version"] = version_sat(own, probe, versions)
        probes.append(sums.reset_index().assign(year_level=level, probe=probe, group_reach=np.nan))
    return conform_all(M0_PROBES, probes), conform_all(M0_ITEMS, items)


def _forms(sat: pd.DataFrame) -> pd.Series:
    first, form_of_child = distinct_rows(sat.to_numpy())
    names = np.array([form_name(sat.columns[form]) for form in sat.to_numpy()[first]])
    return pd.Series(names[form_of_child], index=sat.index, dtype=str)


def _with_main_school(rows: pd.DataFrame) -> pd.DataFrame:
    """Each child, and the school with most of their rows; for a tie, the first by id."""
    sizes = rows.groupby([*CHILD, "school_id"], observed=True, dropna=False).size()
    sizes = sizes.where(sizes.index.get_level_values("school_id").notna(), 0)
    ranked = sizes.sort_values(ascending=False, kind="stable").index.to_frame(index=False)
    return ranked.drop_duplicates(CHILD).astype(str).sort_values(CHILD, ignore_index=True)
