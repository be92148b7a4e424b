"""Plain figures of one column of a table of children, by year level."""

from collections.abc import Sequence

import pandas as pd

from rt_platform.reports import aggregates, marks, names
from rt_platform.reports.blocks import Figure
from rt_platform.reports.charts import Chart


def _in_panels(children: pd.DataFrame) -> pd.DataFrame:
    levels = {level: names.level(level) for level in children["year_level"].unique()}
    return children.assign(panel=children["year_level"].map(levels), series="")


def spread(column: str, name: str, children: pd.DataFrame) -> Figure:
    bins = aggregates.histograms(_in_panels(children), column)
    return Figure(name, "", Chart(marks.HISTOGRAM, bins, name, "Children (grey: 10 or fewer)"))


def by_level(column: str, name: str, children: pd.DataFrame, order: Sequence[str] = ()) -> Figure:
    def bars(rows: pd.DataFrame) -> pd.DataFrame:
        counts = rows[column].value_counts(dropna=False).sort_index()
        counts = counts.reindex(dict.fromkeys([*order, *counts.index]), fill_value=0)
        labels = ["None" if pd.isna(value) else names.words(value) for value in counts.index]
        return pd.DataFrame({"label": labels, **marks.counted(counts)})

    data = aggregates.each(_in_panels(children), ["panel", "series"], bars)
    return Figure(name, "", Chart(marks.BARS, data, "Children", name))
