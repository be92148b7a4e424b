"""Which of a child's attempts at a probe counts. No time has a say in it."""

import numpy as np
import pandas as pd

from rt_platform.base.policy.achievement import is_cut_short
from rt_platform.base.schema.frames import group_numbers

_SITTING = ["student_id", "probe"]


def superseded(
    rows: pd.DataFrame, attempt: pd.Series, is_repeat: np.ndarray, cut_short_share: float
) -> tuple[np.ndarray, pd.DataFrame]:
    """The rows of every attempt but the latest that is not cut short, or else the fullest.

    The frame is the table responses.attempts.
    """
    is_scored = rows["score"].notna() & rows["is_attempted"] & ~rows["is_practice"] & ~is_repeat
    keys = rows[[*_SITTING, "year_level"]].assign(attempt=attempt.astype("category"))
    number, _ = pd.factorize(group_numbers(keys, [*_SITTING, "attempt"]))
    attempts = keys[~pd.Index(number).duplicated()].reset_index(drop=True)
    attempts = attempts.astype({"attempt": int}).assign(
        n_scored=np.bincount(number, is_scored.to_numpy(float)).astype(int),
        points=np.bincount(number, rows["score"].where(is_scored, 0)),
    )
    n, sitting = attempts["n_scored"], group_numbers(attempts, _SITTING)
    is_again = pd.Index(sitting).duplicated(keep=False)
    # A child's fullest attempt stands for them, so that crashes do not lower the median.
    fullest = n.groupby(sitting).transform("max").where(~pd.Index(sitting).duplicated())
    usual = fullest.where(fullest > 0).groupby(group_numbers(attempts, ["year_level", "probe"]))
    least = cut_short_share * usual.transform("median").fillna(np.inf)
    is_short = is_cut_short(n, least, n, attempts["points"]) | (n == 0)
    order = np.lexsort((attempts["attempt"], n.where(is_short, 0), ~is_short))
    gives_way = np.empty(len(attempts), dtype=bool)
    gives_way[order] = pd.Index(sitting[order]).duplicated(keep="last")
    return gives_way[number], attempts.assign(is_cut_short=is_short, counts=~gives_way)[is_again]
