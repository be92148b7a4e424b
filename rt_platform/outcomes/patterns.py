"""Children with identical evidence, collapsed so that they are fitted and scored once."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rt_platform.outcomes.tables.columns import BOTH, PAT_ONLY, RATING_ONLY

RECORD = ["pat_type", "carried_score", "se", "distance_days"]
# The order in which the Stan program takes its patterns.
RUNS = {PAT_ONLY: 0, BOTH: 1, RATING_ONLY: 2}


@dataclass(frozen=True)
class Patterns:
    """Numbered by content alone, so neither ids nor the order of rows can change a fit."""

    of_student: np.ndarray
    table: pd.DataFrame  # row p is pattern p: year_level, source, rating, children
    records: pd.DataFrame  # pattern and RECORD, in order of pattern


def collapse(students: pd.DataFrame, pat: pd.DataFrame) -> Patterns:
    """The distinct evidence among `students`; records of anyone else are ignored."""
    pat = pat[pat["student_id"].isin(students["student_id"])]
    pat = pat.assign(kind=pat.groupby(RECORD).ngroup()).sort_values("kind")
    histories = pat.groupby("student_id")["kind"].agg(tuple)
    history = pd.Series(pd.factorize(histories, sort=True)[0], index=histories.index)
    keys = pd.DataFrame(
        {
            "run": students["source"].map(RUNS),
            "year_level": students["year_level"],
            "rating": students["rating"],
            "history": students["student_id"].map(history),
        }
    )
    pattern = keys.groupby(list(keys), dropna=False).ngroup().to_numpy()
    _, first, children = np.unique(pattern, return_index=True, return_counts=True)
    examples = students.iloc[first].reset_index(drop=True).assign(children=children)
    records = examples[["student_id"]].reset_index(names="pattern").merge(pat, on="student_id")
    return Patterns(
        of_student=pattern,
        table=examples[["year_level", "source", "rating", "children"]],
        records=records.sort_values(["pattern", "kind"], ignore_index=True)[["pattern", *RECORD]],
    )
