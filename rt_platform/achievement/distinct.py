"""Children who sat the same things are worked on once."""

import numpy as np
import pandas as pd

from rt_platform.base.schema.frames import group_numbers

SPARSEST = 8  # numbers for each row; beyond it, a table of them all costs more than hashing


def places(numbers: np.ndarray) -> np.ndarray:
    """Each of these whole numbers' place among the distinct ones, in order. None is negative."""
    if numbers.max(initial=0) > SPARSEST * len(numbers):
        return pd.factorize(numbers, sort=True)[0]
    return (np.cumsum(np.bincount(numbers) > 0) - 1)[numbers]


def firsts(place: np.ndarray) -> np.ndarray:
    """The first row that has each of these `places`."""
    first = np.empty(place.max(initial=-1) + 1, dtype=int)
    first[place[::-1]] = np.arange(len(place))[::-1]
    return first


def numbered(rows: pd.DataFrame, key: list[str]) -> tuple[pd.DataFrame, np.ndarray]:
    """The distinct values of `key` in order, and each row's place among them."""
    place = places(group_numbers(rows, key))
    return rows[key].iloc[firsts(place)].reset_index(drop=True), place


def distinct_rows(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of a boolean matrix, the first row of each kind, and each row's kind."""
    packed = np.ascontiguousarray(np.packbits(matrix, axis=1))
    rows = packed.view(f"V{packed.shape[1]}").ravel()
    return np.unique(rows, return_index=True, return_inverse=True)[1:]
