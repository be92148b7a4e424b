"""Which of a child's attempts at a probe counts. No time has a say in it."""

import numpy as np
import pandas as pd

_SITTING = ["student_id", "probe"]


def superseded(rows: pd.DataFrame, attempt: pd.Series, is_repeat: np.ndarray) -> np.ndarray:
    """The rows of every attempt but the one with the most scored items, or the latest of those."""
    is_scored = rows["score"].notna() & rows["is_attempted"] & ~rows["is_practice"] & ~is_repeat
    keys = [rows["student_id"], rows["probe"], attempt.rename("attempt")]
    groups = is_scored.astype(np.int8).groupby(keys, observed=True, dropna=False, sort=False)
    attempts = groups.sum().rename("n_scored").reset_index()
    ranked = attempts.sort_values(["n_scored", "attempt"])
    return ranked.duplicated(_SITTING, keep="last").sort_index().to_numpy()[groups.ngroup()]
