"""The stored correlations between models' estimates and other measures."""

from collections.abc import Iterable

import pandas as pd

from rt_platform.models import MODELS
from rt_platform.reports import cells, marks, names, rounding
from rt_platform.reports.blocks import Figure
from rt_platform.reports.cells import BLANK, TOO_FEW, Cell
from rt_platform.reports.charts import Chart
from rt_platform.reports.section import Results, in_order, tolerant

TABLES = ("speed_comparisons", "achievement_comparisons")
READS = tuple(tolerant(table) for table in TABLES)
MEASURES = {
    "m0": "Raw score (M0)",
    "a2": "Achievement (A2)",
    "median_rt": "Median time",
    "rapid_j2b_rate": "Rapid rate",
    "accuracy": "Accuracy",
    "valid_rate": "Valid rate",
    "trailing_rate": "Trailing rate",
}
SITTING = "A sitting is one child in one term."


def stored(results: Results) -> pd.DataFrame:
    both = pd.concat([results[table] for table in TABLES])
    return in_order(both, group=None, model=MODELS, trait=None)


def shown(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[(rounding.is_enough(rows["n"])) & rows["correlation"].notna()]


def against(rows: pd.DataFrame, measures: Iterable[str]) -> list[Cell]:
    """One trait's correlation with each measure."""
    found = {
        row.against: cells.estimate(
            row.correlation, row.lower, row.upper, 3 if row.correlation > 0.99 else 2
        )
        if rounding.is_enough(row.n)
        else TOO_FEW
        for row in rows.itertuples()
    }
    return [found.get(measure, Cell(BLANK)) for measure in measures]


def figure(correlations: pd.DataFrame, model: str) -> Figure | None:
    rows = correlations[(correlations["model"] == model) & correlations["against"].isin(MEASURES)]
    if rows.empty:
        return None
    rows = in_order(shown(rows), against=MEASURES, group=None, trait=None)
    data = rows.assign(
        panel=rows["group"],
        series=rows["trait"].map(names.trait).map(names.words),
        label=rows["against"].map(MEASURES),
        value=rows["correlation"],
    )
    return Figure(
        f"What {names.model(model)} speed goes with",
        "Higher speed means faster. Lines are 95% intervals.",
        Chart(marks.INTERVALS, data, "Correlation", "Measure", x_limits=(-1, 1), reference=0),
    )
