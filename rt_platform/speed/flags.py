"""J3's rapid flag: a log time far below what T1c expects of that child on that item."""

import numpy as np
import pandas as pd


def residual_cut_sec(
    rows: pd.DataFrame,
    summary: pd.DataFrame,
    persons: pd.DataFrame,
    items: pd.DataFrame,
    cut: float,
) -> np.ndarray:
    """The time at which each row's standardised residual under T1c's means equals `cut`.

    The frames are T1c's tables. An item that T1c never saw is taken as average. The time is NaN,
    and flags nothing, in a family that it never saw.
    """
    means = summary.set_index("parameter")["mean"]
    family = rows["family"].astype("category").cat
    sigma = means.reindex([f"sigma_rt[{name}]" for name in family.categories]).to_numpy()
    speed = _mean_for(
        rows[["student_id", "term", "family"]], persons, ["student_id", "term", "trait"]
    )
    beta = _mean_for(rows[["probe", "item_id"]], items, ["probe", "item_id"])
    return np.exp(means["beta0"] + np.nan_to_num(beta) - speed + cut * sigma[family.codes])


def residual_flag(
    rows: pd.DataFrame,
    summary: pd.DataFrame,
    persons: pd.DataFrame,
    items: pd.DataFrame,
    cut: float,
) -> np.ndarray:
    return rows["rt_sec"].to_numpy() < residual_cut_sec(rows, summary, persons, items, cut)


def _mean_for(keys: pd.DataFrame, estimates: pd.DataFrame, key: list[str]) -> np.ndarray:
    at = pd.MultiIndex.from_frame(estimates[key]).get_indexer(pd.MultiIndex.from_frame(keys))
    return np.append(estimates["mean"].to_numpy(), np.nan)[at]
