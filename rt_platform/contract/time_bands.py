"""Times in bins, and accuracy within them. This validates a rapid flag and never defines one."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from rt_platform.base.intervals import wilson

FLAGS = ("rapid_j2a", "rapid_j2b")
SECOND_BINS_UP_TO = 60
WIDER_BINS = (75, 90, 120, 180, 300, 600)


def time_distribution(flagged: pd.DataFrame) -> pd.DataFrame:
    """Rows by family and second, in wider bins past a minute."""
    longest = max(np.ceil(flagged["rt_sec"].max()), WIDER_BINS[-1] + 1)
    edges = np.array([*range(SECOND_BINS_UP_TO + 1), *WIDER_BINS, longest])
    bins = pd.Series(np.searchsorted(edges, flagged["rt_sec"]), flagged.index, name="bin")
    groups = flagged.groupby(["family", bins], observed=True)["rapid_j2b"]
    found = groups.agg(n="size", n_flagged="sum").reset_index()
    return found.assign(rt_from=edges[found["bin"] - 1], rt_to=edges[found["bin"]])


def accuracy_by_time_band(flags: pd.DataFrame, ends: Sequence[float]) -> pd.DataFrame:
    words = [f"up to {ends[0]:g} s", *(f"over {a:g} to {b:g} s" for a, b in pairwise(ends))]
    bands = pd.DataFrame(
        {"band": [*words, f"over {ends[-1]:g} s"], "rt_from": [0, *ends], "rt_to": [*ends, np.nan]}
    )
    numbers = np.searchsorted(ends, flags["rt_sec"]).astype(np.int16)
    return accuracy(flags.assign(number=numbers), ["family", "number"]).join(bands, on="number")


def accuracy_by_flag(flags: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(
        accuracy(flags.assign(flagged=flags[flag]), ["family", "flagged"]).assign(flag=flag)
        for flag in FLAGS
    )


def accuracy(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The share correct, with Wilson's interval on Kish's effective number of rows.

    A few children give most rapid responses, so those rows are far from independent.
    """
    students = rows.groupby([*by, "student_id"], observed=True)["score"].agg(["size", "sum"])
    groups = students.groupby(level=by, observed=True)
    n, n_correct, n_students = groups["size"].sum(), groups["sum"].sum(), groups.size()
    p = n_correct / n
    expected = students["size"] * groups["sum"].transform("sum") / groups["size"].transform("sum")
    squares = ((students["sum"] - expected) ** 2).groupby(level=by, observed=True).sum()
    design_effect = squares * n_students / (n_students - 1) / (n * p * (1 - p))
    # With one student, or no variation, only the students can be counted as independent.
    effective = (n / design_effect.clip(lower=1)).fillna(n_students).clip(lower=n_students)
    lower, upper = wilson(p, effective)
    return pd.DataFrame(
        {
            "n": n,
            "n_correct": n_correct,
            "n_students": n_students,
            "accuracy": p,
            "q025": lower,
            "q975": upper,
        }
    ).reset_index()
