"""The accuracy tables as a page may show them. Every rate on the page comes through `rounded`."""

from typing import Any

import numpy as np
import pandas as pd

from rt_platform.analysis.screener.criteria import ADJUSTED, ANCHOR_TRUTH, PACK_B, on_best_criterion
from rt_platform.analysis.screener.cuts import A2, M0, RISK_MODEL
from rt_platform.reports import cells, names
from rt_platform.reports.cells import HIDDEN, Cell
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
BASES = {
    "base_rate": "n",
    "flag_rate": "n",
    "sensitivity": "n_low",
    "specificity": "n - n_low",
    "ppv": "n_flagged",
    "gain": "n_low",
}
LEAST_BASE, LEAST_MODELLED_BASE, CHILDREN_IN_A_STEP = 20, 10, 5
STEPS = np.array([0.01, 0.02, 0.05, 0.1, 0.2, 0.25])


def rounded(table: pd.DataFrame) -> pd.DataFrame:
    """Each rate to a step that is worth several children, and blank on a small base.

    On Pack B, all but the flag rate are sums of probabilities, from which no count follows.
    """
    on_pack_b = table.reindex(columns=["criterion"])["criterion"].isin([PACK_B, ADJUSTED])
    table = table.copy()
    for name in BASES.keys() & set(table):
        base = table.eval(BASES[name]).astype(float)
        coarse_enough = np.searchsorted(STEPS, CHILDREN_IN_A_STEP / base.clip(lower=LEAST_BASE))
        step = pd.Series(STEPS[coarse_enough], table.index).where(base >= LEAST_BASE)
        is_modelled = on_pack_b & (name != "flag_rate")
        step = step.mask(is_modelled & (base >= LEAST_MODELLED_BASE), STEPS[0])
        for suffix, way in {"": np.round, "_lower": np.floor, "_upper": np.ceil}.items():
            exact = table[name + suffix]
            table[name + suffix] = step * way(exact / step).mask(
                is_modelled, (exact / step).round()
            )
    return table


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
    """A cell from a rounded row."""
    value, lower, upper = (getattr(row, name + suffix) for suffix in ("", "_lower", "_upper"))
    return HIDDEN if pd.isna(value) else cells.rate(value, lower, upper)


def auc(row: Any) -> Cell:
    if pd.isna(row.sensitivity) or pd.isna(row.specificity):
        return HIDDEN
    return cells.estimate(row.auc, row.auc_lower, row.auc_upper)


def span(rows: pd.DataFrame, name: str) -> str:
    """The least and greatest of a rate, for a sentence; empty if none can be shown."""
    shown = rounded(rows)[name].dropna()
    return cells.span(shown, cells.percent) if len(shown) else ""
