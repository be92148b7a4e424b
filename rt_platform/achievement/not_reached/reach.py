"""How far each child got in each probe, and whether the probe's order lets us name the rest."""

import numpy as np
import pandas as pd

from rt_platform.achievement.credit import assessed, continuous_probes, reached, scorable
from rt_platform.base.policy.model import Policy

PROBE = ["year_level", "probe"]


def item_reach(responses: pd.DataFrame, policy: Policy) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One term's counts for each child and probe, and their summary for each probe."""
    children, probes = [], []
    for (year_level, probe), delivered in responses.groupby(PROBE, observed=True):
        rows = placed_rows(delivered, policy)
        if not rows["reached"].any():
            continue
        items = policy.probes[probe].items
        named = {"year_level": year_level, "probe": probe, "family": policy.probes[probe].family}
        uncountable = _why_uncountable(rows, items)
        counts = _counts(rows, items, uncountable)
        counts_only = uncountable or _why_unscored(rows, probe in continuous_probes(policy))
        children.append(counts.reset_index().assign(**named))
        probes.append(named | _summary(counts) | {"items": items, "counts_only": counts_only})
    return pd.concat(children) if children else pd.DataFrame(), pd.DataFrame(probes)


def placed_rows(delivered: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    """The assessed rows of one probe in one term, placed from 1 without the practice screens."""
    rows = delivered.loc[assessed(delivered, policy)]
    position = rows["position"].astype(float)
    practice = delivered.loc[delivered["is_practice"] & delivered["skipped_as"].isna(), "position"]
    screens = np.setdiff1d(practice.dropna().unique().astype(float), position.unique())
    return rows.assign(
        position=position - np.searchsorted(screens, position),
        reached=reached(rows, policy),
        scorable=scorable(rows),
    )


def item_order(rows: pd.DataFrame) -> pd.Series | None:
    """The item at each position, or None if children saw different orders."""
    placed = rows[["position", "item_id"]].dropna().drop_duplicates()
    if placed["position"].is_unique and placed["item_id"].is_unique:
        return placed.astype({"position": int, "item_id": str}).set_index("position")["item_id"]
    return None


def _why_uncountable(rows: pd.DataFrame, items: int | None) -> str | None:
    if items is None:
        return "no_item_count"
    seen = rows.loc[rows["reached"], ["student_id", "position"]]
    if seen["student_id"].value_counts().max() > items or seen["position"].max() > items:
        return "more_than_items"
    if seen["position"].isna().any():
        return "no_position"
    return "repeated_position" if seen.duplicated().any() else None


def _why_unscored(rows: pd.DataFrame, continuous: bool) -> str | None:
    if continuous:
        return "not_binary"
    return "order_varies" if item_order(rows) is None else None


def _counts(rows: pd.DataFrame, items: int | None, uncountable: str | None) -> pd.DataFrame:
    """Not reached is after the last reached position; an earlier gap is an omission."""
    counts = (
        rows.loc[rows["reached"]]
        .groupby("student_id", observed=True)
        .agg(
            n_reached=("reached", "size"), n_scorable=("scorable", "sum"), last=("position", "max")
        )
    )
    offered = np.nan if items is None or uncountable == "more_than_items" else items
    last = counts.pop("last") * (np.nan if uncountable else 1)
    return counts.assign(
        items=np.nan if items is None else items,
        n_omitted=last - counts["n_reached"],
        n_not_reached=offered - last,
        trailing_rate=(offered - last) / offered,
        valid_rate=counts["n_scorable"] / offered,
    )


def _summary(counts: pd.DataFrame) -> dict[str, object]:
    return {
        "n_students": len(counts),
        **counts[["n_scorable", "n_omitted", "n_not_reached"]].sum(min_count=1),
        "completion_rate": (counts["n_not_reached"].dropna() == 0).mean(),
        "trailing_rate": counts["trailing_rate"].mean(),
    }
