"""Correlations of person estimates with other measures of the same person-administrations."""

import numpy as np
import pandas as pd

from rt_platform.analysis.criticism.tables import CORRELATION_COLUMNS
from rt_platform.base.intervals import FISHER_MIN_PAIRS, fisher
from rt_platform.base.schema.columns import PERSON


def correlation_table(estimates: pd.DataFrame, measures: pd.DataFrame) -> pd.DataFrame:
    """Correlate each model's traits with each measure, among those with rows in the trait.

    `estimates` has student_id, term, model, trait, mean, n_rows and fit_status. `measures` has
    student_id, term, against and value. If it has a trait too, each trait meets only its own
    values; if it has a fit_status, a `warn` on either side marks the correlation.
    """
    measured = measures.dropna(subset="value").rename(columns={"fit_status": "other_status"})
    rows = []
    for (model, trait), own in estimates[estimates["n_rows"] > 0].groupby(["model", "trait"]):
        relevant = measured[measured["trait"] == trait] if "trait" in measured else measured
        for against, values in relevant.groupby("against"):
            pairs = own[[*PERSON, "mean", "fit_status"]].merge(values, on=PERSON)
            warned = pairs.filter(["fit_status", "other_status"]).eq("warn").any(axis=None)
            summary = (len(pairs), *_pearson(pairs), "warn" if warned else "pass")
            rows.append((model, trait, against, *summary))
    return pd.DataFrame(rows, columns=[column.name for column in CORRELATION_COLUMNS])


def _pearson(pairs: pd.DataFrame) -> tuple[float, float, float]:
    """The correlation and Fisher's 95% interval; blank for a constant or under four students."""
    # A student's terms are not independent, so the interval counts each student once.
    students = pairs["student_id"].nunique()
    if students < FISHER_MIN_PAIRS or pairs["mean"].nunique() == 1 or pairs["value"].nunique() == 1:
        return np.nan, np.nan, np.nan
    r = pairs["mean"].corr(pairs["value"].astype(float))
    return r, *fisher(r, students)
