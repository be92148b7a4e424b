"""M0, the raw score behind the live bands."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from rt_platform.achievement.credit import assessed, credit, reached
from rt_platform.achievement.distinct import distinct_rows
from rt_platform.base.policy.model import Policy

CHILD = ["year_level", "student_id"]


def score_m0(responses: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    """One term's sum of credits for each child, with the form that it was earned on.

    A child who sat only practice items or anchors is listed, with nothing scorable.
    """
    delivered = responses.loc[responses["skipped_as"].isna()]
    counts = assessed(delivered, policy)
    rows = delivered[[*CHILD, "school_id", "probe"]].assign(
        credit=credit(delivered, policy).where(counts), reached=reached(delivered, policy) & counts
    )
    scores = rows.groupby(CHILD, observed=True).agg(
        raw_score=("credit", "sum"), n_attempted=("reached", "sum"), n_scorable=("credit", "count")
    )
    return scores.assign(
        reached_accuracy=scores["raw_score"] / scores["n_scorable"],
        school_id=_main_school(rows),
        form=_forms(rows.loc[rows["reached"], [*CHILD, "probe"]]),
    ).reset_index()


def form_name(probes: Iterable[str]) -> str:
    return " + ".join(sorted(set(probes)))


def _forms(reached_rows: pd.DataFrame) -> pd.Series:
    """The probes in which each child reached an item.

    A probe whose rows are all blank was not sat: exports pad the probes of an absent child, and
    ranking that child among those who sat them would turn absence into risk.
    """
    sat = reached_rows.groupby([*CHILD, "probe"], observed=True).size().unstack(fill_value=0) > 0
    if sat.empty:
        return pd.Series(index=sat.index, dtype=object)
    first, form_of_child = distinct_rows(sat.to_numpy())
    names = np.array([form_name(sat.columns[form]) for form in sat.to_numpy()[first]], dtype=object)
    return pd.Series(names[form_of_child], index=sat.index)


def _main_school(rows: pd.DataFrame) -> pd.Series:
    """The school with most of each child's rows; for a tie, the first by id."""
    sizes = rows.groupby([*CHILD, "school_id"], observed=True).size()
    ranked = sizes.sort_values(ascending=False, kind="stable").reset_index()
    return ranked.drop_duplicates(CHILD).set_index(CHILD)["school_id"]
