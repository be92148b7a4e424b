"""M0 summed a second time for its suite, with none of the masks that made it."""

import numpy as np
import pandas as pd

from rt_platform.achievement.distinct import numbered
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import CHILD
from rt_platform.base.schema.frames import decoded


def recounted(
    scores: pd.DataFrame, items: pd.DataFrame, responses: pd.DataFrame, policy: Policy
) -> pd.DataFrame:
    """Each child's M0 beside the second sum. A child whom either side lacks has −1 there."""
    rows = responses[responses["skipped_as"].isna()]
    probes, cuts, score = policy.probes, policy.bands.partial_credit, rows["score"]
    is_counted = rows["probe"].isin([n for n, probe in probes.items() if probe.timing != "anchor"])
    is_counted &= rows["is_attempted"] & ~rows["is_practice"]
    item = ["year_level", "probe", "item_id"]
    for wrong in items.loc[items["wrong_key"], item].to_numpy():
        is_counted &= (rows[item] != wrong).any(axis="columns")
    is_stepped = rows["probe"].isin([name for name, probe in probes.items() if probe.continuous])
    steps = 0.5 * (score >= cuts.half_from) + 0.5 * (score >= cuts.full_from)
    points = np.where(is_counted, np.where(is_stepped, steps, score), 0)
    children, child = numbered(rows, CHILD)
    sums = decoded(children).assign(recount=np.bincount(child, np.nan_to_num(points)))
    both = sums.merge(scores[[*CHILD, "raw_score"]], "outer")
    return both.fillna({"recount": -1, "raw_score": -1})
