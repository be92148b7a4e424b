"""The sample on which a large cohort is calibrated."""

import numpy as np
import pandas as pd


def stratified_sample(persons: pd.DataFrame, size: int) -> np.ndarray:
    """Mark `size` person-administrations, each school and term in proportion, to within one.

    `persons` has student_id, term and school_id, which may be blank. This is a systematic sample
    down the strata, shuffled within each by a hash of the id, so row order makes no difference.
    """
    if len(persons) <= size:
        return np.ones(len(persons), dtype=bool)
    names = persons[["term", "school_id", "student_id"]].astype("string").fillna("")
    names = names.reset_index(drop=True)
    shuffled = names.assign(lot=pd.util.hash_pandas_object(names, index=False))
    order = shuffled.sort_values(["term", "school_id", "lot"]).index.to_numpy()
    chosen = np.zeros(len(persons), dtype=bool)
    chosen[order[(2 * np.arange(size) + 1) * len(persons) // (2 * size)]] = True
    return chosen
