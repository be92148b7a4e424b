"""Each child's sitting of each probe, and the files, schools and classes that it is judged in."""

import numpy as np
import pandas as pd

from rt_platform.achievement.credit import assessed, scorable
from rt_platform.achievement.distinct import places
from rt_platform.base.inputs.coded import codes, distinct
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.frames import group_numbers

LEAST_IN_A_GROUP = 5
PROBE = ["year_level", "probe"]
GROUPS = (["source_file"], ["school_id"], ["school_id", "class_id"])  # the widest first
PLACES = ["source_file", "school_id", "class_id"]


def sittings_of(responses: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    """The table responses.sittings, with each one's `source_file`, `n_scored` and `points`.

    A child is in no group of a kind whose column the responses lack.
    """
    is_superseded = responses["skipped_as"].isin(["superseded"])
    unskipped = responses.assign(skipped_as=responses["skipped_as"].mask(is_superseded))
    is_named = responses[["student_id", *PROBE]].notna().all(axis="columns")
    is_used = (assessed(unskipped, policy) & scorable(responses) & is_named).to_numpy(bool)
    used = np.flatnonzero(is_used)
    number, _ = pd.factorize(group_numbers(responses, ["student_id", "probe"])[used])
    counts = ~is_superseded.to_numpy()[used]
    score = responses["score"].to_numpy()[used]
    # A row that counts places the sitting, so a resit is in its own file.
    first = np.empty(number.max(initial=-1) + 1, dtype=int)
    first[number[::-1]] = used[::-1]
    first[number[counts][::-1]] = used[counts][::-1]
    found = responses.reindex(columns=["student_id", *PROBE, *PLACES]).iloc[first]
    found = found.astype("category").reset_index(drop=True)
    found = found.assign(
        n_scored=np.bincount(number, counts).astype(int),
        points=np.bincount(number, score * counts),
        checksum=np.bincount(number, _hashes(responses["item_id"], used, score) * counts),
    ).astype({"checksum": "int64"})
    found["group_reach"] = _group_reach(found, np.bincount(number, ~counts))
    return found[found["n_scored"] > 0].reset_index(drop=True)


def members(sittings: pd.DataFrame, keys: list[str]) -> np.ndarray:
    """A number for each sitting's probe and group of this kind; −1 if that is no group."""
    number = places(group_numbers(sittings, [*PROBE, *keys]))
    is_group = (np.bincount(number)[number] >= LEAST_IN_A_GROUP) & sittings[keys[-1]].notna()
    return np.where(is_group, number, -1)


def _hashes(item_ids: pd.Series, used: np.ndarray, score: np.ndarray) -> np.ndarray:
    """32 bits for each item and score, so that a float holds their sum exactly."""
    items = pd.util.hash_array(np.append(distinct(item_ids).to_numpy(object), ""))
    mixed = items[codes(item_ids)[used]] ^ pd.util.hash_array(score)
    return pd.util.hash_array(mixed) >> np.uint64(32)


def _group_reach(sittings: pd.DataFrame, n_superseded: np.ndarray) -> pd.Series:
    """The items of the furthest child, in whichever of the sitting's groups got least far.

    When a stopped class sits again, a child who misses that is still judged by the first sitting.
    """
    has_resat, latest = n_superseded > 0, sittings["n_scored"]
    earlier = latest.mask(has_resat, n_superseded)
    least = pd.Series(np.nan, sittings.index)
    for keys in GROUPS:
        group = members(sittings, keys)
        furthest = earlier.groupby(group).transform("max")
        furthest = furthest.mask(has_resat, latest.groupby(group).transform("max"))
        least = np.fmin(least, furthest.where(group >= 0))
    return least
