"""The accuracy tables as a page may show them."""

from typing import Any

import numpy as np
import pandas as pd

from rt_platform.analysis.screener.accuracy import AS_SENT, AT_RISK_ONCE
from rt_platform.analysis.screener.criteria import (
    ANCHOR_TRUTH,
    PACK_B,
    PACK_B_ADJUSTED,
    PAT_ADJUSTED,
    on_best_criterion,
)
from rt_platform.analysis.screener.cuts import A2, M0, RISK_MODEL
from rt_platform.reports import cells, marks, names, rounding
from rt_platform.reports.cells import TOO_FEW, Cell
from rt_platform.reports.section import Results

CRITERIA = {
    PAT_ADJUSTED: "PAT, adjusted",
    ANCHOR_TRUTH: "PAT, counted",
    PACK_B_ADJUSTED: "Pack B, adjusted",
    PACK_B: "Pack B as it stands",
}
ON_BEST = "On adjusted PAT, or on counted PAT where it cannot be adjusted."
SCORES = {M0: "Raw score (M0)", A2: "IRT score (A2)", RISK_MODEL: "Risk model"}
RATES = {
    "flag_rate": "Flagged",
    "sensitivity": "Found, of those behind",
    "specificity": "Unflagged, of the rest",
    "ppv": "Flags that were right",
}
SITTING = ["group", "term"]
# The children of whom each rate is a share.
BASES = {"base_rate": "n", "flag_rate": "n", "sensitivity": "n_low", "ppv": "n_flagged"}


def _is_counted(rows: Any, name: str) -> Any:
    return (rows.criterion == ANCHOR_TRUTH) | (name == "flag_rate")


def _base(rows: Any, name: str) -> Any:
    """The children behind a counted rate. In a small table, more margins would pin its cells."""
    base = rows.n - rows.n_low if name == "specificity" else getattr(rows, BASES[name])
    is_shown = rounding.can_compare(rows.n_low) | (name not in ("base_rate", "ppv"))
    return base * is_shown


def _modelled_from(rows: Any) -> Any:
    """The children behind a model's rates, which together would give away a small flag count."""
    return rows.n * rounding.is_enough(np.minimum(rows.n_flagged, rows.n - rows.n_flagged))


def drawn(rows: pd.DataFrame, name: str) -> dict[str, Any]:
    """The columns of marks for one rate."""
    value, ends = rows[name], (rows[f"{name}_lower"], rows[f"{name}_upper"])
    counted = marks.rated(value, _base(rows, name), *ends)
    modelled = marks.modelled(value, _modelled_from(rows), *ends)
    is_counted = _is_counted(rows, name).to_numpy(bool)
    return {column: np.where(is_counted, counted[column], modelled[column]) for column in modelled}


def of_the_year(results: Results, table: str) -> pd.DataFrame:
    """A named cohort would count some of the year's children twice."""
    rows = results[table]
    return rows[rows["cohort"] == results.inputs.partition.year]


def best(results: Results, table: str) -> pd.DataFrame:
    """A table's rows on each sitting's best criterion, with the name of that sitting."""
    rows = on_best_criterion(of_the_year(results, table), SITTING)
    return rows.assign(sitting=sittings(rows))


def sittings(rows: pd.DataFrame) -> list[str]:
    return [f"{row.group}, {names.term(row.term)}" for row in rows.itertuples()]


def places(rows: pd.DataFrame) -> str:
    """Within a sentence, as in "Year 1 (terms 1 and 3)"."""
    return cells.listed(
        f"{group} (term{'s' * (terms.nunique() > 1)} {cells.listed(terms.str[-1])})"
        for group, terms in rows.groupby("group")["term"]
    )


def issued(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of band_accuracy for the list that schools were sent."""
    was_released = (table["rule"] == AS_SENT).groupby([table[name] for name in SITTING])
    return table[table["rule"] == np.where(was_released.transform("any"), AS_SENT, AT_RISK_ONCE)]


def rate(row: Any, name: str) -> Cell:
    value, lower, upper = (getattr(row, name + suffix) for suffix in ("", "_lower", "_upper"))
    if _is_counted(row, name):
        return cells.rate(value, lower, upper, _base(row, name))
    return cells.modelled(value, lower, upper, _modelled_from(row))


def auc(row: Any) -> Cell:
    if TOO_FEW in (rate(row, "sensitivity"), rate(row, "specificity")):
        return TOO_FEW
    return cells.estimate(row.auc, row.auc_lower, row.auc_upper)


def span(rows: pd.DataFrame, name: str) -> str:
    """The least and greatest of a rate, for a sentence; empty if none can be shown."""
    return cells.rate_span(rate(row, name) for row in rows.dropna(subset=name).itertuples())
