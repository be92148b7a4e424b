"""Two versions of a probe, with mostly different items, are two probes."""

import numpy as np
import pandas as pd

# An item is a version's own if it is reached this often, relative to the commonest item. One child
# who sat both versions then does not join them.
MIN_ITEM_SHARE = 0.03
MAX_VERSIONS = 8  # with more, each child's items are taken to be drawn from one pool


def find_versions(
    child: np.ndarray, item: np.ndarray, item_ids: pd.Series, probe: str
) -> pd.DataFrame:
    """The items of each version in one probe's reached rows. The commonest has the probe's name.

    Each row has its child's number, and its item's place in `item_ids`.
    """
    found: list[np.ndarray] = []
    unplaced = np.ones(child.max() + 1, dtype=bool)
    while unplaced.any() and len(found) < MAX_VERSIONS:
        found.append(_grow_version(child, item, unplaced))
        unplaced &= _overlap(child, found[-1][item], found[-1].sum()) == 0
    if unplaced.any():
        found = [np.ones(len(item_ids), dtype=bool)]
    sat = np.argmax([_overlap(child, own[item], own.sum()) for own in found], axis=0)
    versions = []
    for rank, number in enumerate(pd.Series(sat).value_counts(sort=True).index, start=1):
        reached = np.bincount(item[sat[child] == number], minlength=len(item_ids))
        name = probe if rank == 1 else f"{probe} (version {rank})"
        columns = {"version": name, "item_id": item_ids, "n_students": reached}
        versions.append(pd.DataFrame(columns)[found[number]])
    return pd.concat(versions, ignore_index=True)


def version_sat(
    child: np.ndarray, item: np.ndarray, item_ids: pd.Series, probe: str, items: pd.DataFrame
) -> pd.Index:
    """By child, the version that has most of their items, among those of `find_versions`."""
    overlaps = {f"{probe} (other items)": np.zeros(child.max() + 1)} | {
        str(name): _overlap(child, item_ids.isin(own).to_numpy()[item], len(own))
        for name, own in items.groupby("version")["item_id"]
    }
    return pd.Index(list(overlaps)).take(np.argmax(list(overlaps.values()), axis=0))


def _overlap(child: np.ndarray, is_own: np.ndarray, n_own: int) -> np.ndarray:
    """How many of a version's items each child reached; 0 if theirs are mostly different."""
    shared = np.bincount(child, is_own)
    return np.where(2 * shared >= np.minimum(np.bincount(child), n_own), shared, 0)


def _grow_version(child: np.ndarray, item: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Start from a typical child's items, and add those of the children who mostly share them.

    Only children who got far add items: those who stop early may have seen nothing but the
    opening items, which two versions can share.
    """
    n_items, length = item.max() + 1, np.bincount(child)
    got_far = among & (length >= np.median(length[among]))
    commonness = np.bincount(child, np.bincount(item, among[child])[item]) / length
    own = np.bincount(item[child == np.argmax(commonness * got_far)], minlength=n_items) > 0
    while True:
        members = got_far & (_overlap(child, own[item], own.sum()) > 0)
        reached = np.bincount(item, members[child])
        grown = own | (reached > MIN_ITEM_SHARE * reached.max())
        if (grown == own).all():
            return own
        own = grown
