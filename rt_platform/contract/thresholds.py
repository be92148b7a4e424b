"""The item and family 5th percentiles behind the J2b flag, and the flags themselves."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rt_platform.base.schema.columns import ITEM
from rt_platform.base.schema.frames import group_numbers

# The 5th percentile, and the two that show what ties do to it, by their columns' suffix.
PERCENTILES = {"_lower": 4, "": 5, "_upper": 6}
THRESHOLDS = [f"threshold{suffix}" for suffix in PERCENTILES]
FAMILY_CUTS = [f"family_p{percent:02}_rt" for percent in PERCENTILES.values()]
RECORDED_UNIT_SEC = 1
MOST_NEW = 0.5  # past this share of rows on new items, a probe is not the one that was frozen


def percentiles(rows: pd.DataFrame, by: Sequence[str], prefix: str) -> pd.DataFrame:
    """Type-7 percentiles of `rt_sec` in each group.

    The rank is worked out in whole numbers, so a percentile that falls on a recorded time equals
    it exactly, and `<=` flags that time.
    """
    groups = group_numbers(rows, by)
    order = np.lexsort((rows["rt_sec"], groups))
    times = rows["rt_sec"].to_numpy(dtype=float)[order]
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    n = np.diff(starts, append=len(rows))
    found = rows[list(by)].iloc[order[starts]].astype(str).assign(n=n)
    for percent in PERCENTILES.values():
        rank, hundredths = np.divmod(percent * (n - 1), 100)
        below, above = times[starts + rank], times[starts + rank + (hundredths > 0)]
        found[f"{prefix}_p{percent:02}_rt"] = below + (above - below) * hundredths / 100
    return found.reset_index(drop=True)


def family_thresholds(rows: pd.DataFrame, frozen: pd.DataFrame | None = None) -> pd.DataFrame:
    families = percentiles(rows, ["family"], "family").set_index("family")
    if frozen is not None:
        families.update(frozen.set_index("family")[FAMILY_CUTS])
    spread = families["family_p06_rt"] - families["family_p04_rt"]
    return families.assign(tie_sensitive=spread >= RECORDED_UNIT_SEC).reset_index()


def item_thresholds(
    rows: pd.DataFrame, families: pd.DataFrame, frozen: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Each item's threshold: the lesser of its own and its family's percentile.

    Under a frozen calibration an item keeps its threshold, and a new one takes its family's. The
    new items of a probe that has mostly changed get thresholds from their own rows.
    """
    items = percentiles(rows, ["family", *ITEM], "item").merge(families[["family", *FAMILY_CUTS]])
    if frozen is not None:
        kept = frozen[[*ITEM, "item_p05_rt", *THRESHOLDS]]
        items = items.drop(columns="item_p05_rt").merge(kept, how="left", on=ITEM)
        family_cuts = dict(zip(THRESHOLDS, (items[cut] for cut in FAMILY_CUTS), strict=True))
        changed = new_shares(rows, frozen).query("new_share > @MOST_NEW")["probe"]
        afresh = rows[rows["probe"].isin(changed) & _is_new(rows, frozen)]
        own = [item_thresholds(afresh, family_thresholds(afresh))] if len(afresh) else []
        both = pd.concat([items.fillna(family_cuts), *own])
        return both.drop_duplicates(ITEM, keep="last").reset_index(drop=True)
    for suffix, percent in PERCENTILES.items():
        lesser = items[[f"item_p{percent:02}_rt", f"family_p{percent:02}_rt"]]
        items[f"threshold{suffix}"] = lesser.min(axis="columns")
    return items


def new_shares(rows: pd.DataFrame, frozen: pd.DataFrame) -> pd.DataFrame:
    """By term and probe, the `new_share` of rows that are on items with no frozen threshold."""
    marked = rows[["term", "probe"]].assign(new_share=_is_new(rows, frozen))
    return marked.groupby(["term", "probe"], observed=True, as_index=False).mean()


def _is_new(rows: pd.DataFrame, frozen: pd.DataFrame) -> np.ndarray:
    return ~pd.MultiIndex.from_frame(rows[ITEM]).isin(pd.MultiIndex.from_frame(frozen[ITEM]))


def with_j2b_flags(rows: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    """A row is rapid up to its item's threshold, the lesser of two 5th percentiles."""
    groups, _ = pd.factorize(group_numbers(rows, ITEM))
    firsts = rows[ITEM][~pd.Series(groups).duplicated().to_numpy()].astype(str)
    cuts = firsts.merge(items.astype(dict.fromkeys(ITEM, str)), how="left", validate="1:1")
    return rows.assign(
        **{
            f"rapid_j2b{suffix}": rows["rt_sec"] <= cuts[f"threshold{suffix}"].to_numpy()[groups]
            for suffix in PERCENTILES
        }
    )


def with_flags(rows: pd.DataFrame, items: pd.DataFrame, legacy_cut_sec: float) -> pd.DataFrame:
    """Add the J2b flags, and the legacy flag of J2a."""
    return with_j2b_flags(rows, items).assign(rapid_j2a=rows["rt_sec"] <= legacy_cut_sec)


def flagged_rates(flagged: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """The realised rates. Ties, and items with few rows, take them away from 5%."""
    rates = {f"flagged_rate{suffix}": (f"rapid_j2b{suffix}", "mean") for suffix in PERCENTILES}
    groups = flagged.groupby(list(by), observed=True)
    found = groups.agg(n=("rt_sec", "size"), **rates).reset_index()
    return found.astype(dict.fromkeys(by, str))
