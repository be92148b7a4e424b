"""The accuracy tables as a page may show them."""

from typing import Any

import pandas as pd

from rt_platform.analysis.screener.criteria import ADJUSTED, ANCHOR_TRUTH, PACK_B, on_best_criterion
from rt_platform.analysis.screener.cuts import A2, M0, RISK_MODEL
from rt_platform.reports import cells, marks, names
from rt_platform.reports.cells import TOO_FEW, Cell
from rt_platform.reports.section import Results

CRITERIA = {ADJUSTED: "Pack B, adjusted", ANCHOR_TRUTH: "PAT", PACK_B: "Pack B as it stands"}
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


def _base(rows: Any, name: str) -> Any:
    return rows.n - rows.n_low if name == "specificity" else getattr(rows, BASES[name])


def drawn(rows: pd.DataFrame, name: str) -> dict[str, Any]:
    """The columns of marks for one rate."""
    base = _base(rows, name)
    ends = marks.bounded(rows[f"{name}_lower"], rows[f"{name}_upper"], base)
    return marks.rated(rows[name], base) | ends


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


def rate(row: Any, name: str) -> Cell:
    value, lower, upper = (getattr(row, name + suffix) for suffix in ("", "_lower", "_upper"))
    return cells.rate(value, lower, upper, _base(row, name))


def auc(row: Any) -> Cell:
    if TOO_FEW in (rate(row, "sensitivity"), rate(row, "specificity")):
        return TOO_FEW
    return cells.estimate(row.auc, row.auc_lower, row.auc_upper)


def span(rows: pd.DataFrame, name: str) -> str:
    """The least and greatest of a rate, for a sentence; empty if none can be shown."""
    return cells.share_span(rows[name], _base(rows, name))
