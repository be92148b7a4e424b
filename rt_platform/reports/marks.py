"""The kinds of chart, each as the drawing of one series in one panel."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rt_platform.reports import cells, rounding
from rt_platform.reports.canvas import FAINT, INK
from rt_platform.reports.charts import Marks, Pen

if TYPE_CHECKING:
    from matplotlib.axes import Axes


CELL_CHARACTERS = 8
BIN_KEY = "A grey bin holds ten or fewer."


def binned(n: Any, width: Any = 1) -> dict[str, Any]:
    """The `value` and `ceiling` of a histogram's bins."""
    return {"value": rounding.counts(n) / width, "ceiling": rounding.MOST_WITHHELD / width}


def counted(n: pd.Series) -> dict[str, Any]:
    """The `value` and `text` of marks that stand for counts."""
    return {"value": rounding.counts(n), "text": [cells.count(one).text for one in n]}


def rated(
    rates: pd.Series, bases: pd.Series, lower: Any = None, upper: Any = None
) -> dict[str, Any]:
    """Marks for counted rates, in percent, perhaps with their lower and upper ends.

    A rate whose rounding could mislead the eye is not drawn.
    """
    drawn = np.where(rounding.can_compare(bases), 100, np.nan)
    texts = [cells.share(*pair).text for pair in zip(rates, bases, strict=True)]
    found = {"value": drawn * rounding.rates(rates, bases), "text": texts}
    if lower is not None:
        lower, upper = rounding.interval(rates, lower, upper, bases)
        found |= {"lower": drawn * lower, "upper": drawn * upper}
    return found


def modelled(rates: pd.Series, n: pd.Series, lower: pd.Series, upper: pd.Series) -> dict[str, Any]:
    """The same for a model's rates, each from `n` children in all."""
    drawn = np.where(pd.notna(rounding.bases(n)), 1, np.nan)
    columns = {"value": rates, "lower": lower, "upper": upper}
    return {name: drawn * (100 * rate.astype(float)).round() for name, rate in columns.items()}


def _intervals(axes: "Axes", rows: pd.DataFrame, pen: Pen) -> Any:
    """Columns: label, value, lower, upper."""
    place = rows["x"] + pen.offset
    axes.hlines(place, rows["lower"], rows["upper"], color=pen.colour)
    return axes.plot(rows["value"], place, pen.marker, color=pen.colour)[0]


def _bars(axes: "Axes", rows: pd.DataFrame, pen: Pen) -> Any:
    """Columns: label, value (blank where withheld), and the text that stands at the bar's end."""
    bars = axes.barh(rows["x"] + pen.offset, rows["value"].fillna(0), pen.room, color=pen.colour)
    axes.bar_label(bars, list(rows["text"]), padding=3)
    axes.margins(x=0.36)
    return bars


def _points(axes: "Axes", rows: pd.DataFrame, pen: Pen) -> Any:
    """Columns: x, value, lower, upper."""
    axes.vlines(rows["x"], rows["lower"], rows["upper"], color=pen.colour, alpha=0.45)
    return axes.plot(rows["x"], rows["value"], pen.marker, color=pen.colour)[0]


def _trend(axes: "Axes", rows: pd.DataFrame, pen: Pen) -> Any:
    """Columns: label, value (blank where withheld), and perhaps lower and upper."""
    place = rows["x"] + pen.offset / 4
    if "lower" in rows:
        axes.vlines(place, rows["lower"], rows["upper"], color=pen.colour, alpha=0.45)
    return axes.plot(place, rows["value"], color=pen.colour, marker=pen.marker, ls=pen.dashes)[0]


def _histogram(axes: "Axes", rows: pd.DataFrame, pen: Pen) -> Any:
    """Columns: start, end, value (blank where withheld), ceiling (a withheld bin's most)."""
    edges = np.unique(rows[["start", "end"]])
    bins = rows.set_index("start").reindex(edges[:-1])
    heights, withheld = bins["value"].fillna(0), bins["ceiling"].where(bins["value"].isna())
    axes.stairs(withheld.fillna(0), edges, fill=True, color=FAINT, zorder=0.9)
    axes.stairs(heights, edges, fill=True, color=pen.colour, alpha=0.15)
    return axes.stairs(heights, edges, color=pen.colour, linestyle=pen.dashes, linewidth=1.3)


def _boxes(axes: "Axes", rows: pd.DataFrame, pen: Pen) -> Any:
    """Columns: label, and the five of `aggregates.QUANTILES`."""
    place, width = rows["x"] + pen.offset, 0.8 * pen.room
    axes.use_sticky_edges = False
    axes.vlines(place, rows["lowest"], rows["highest"], color=pen.colour, linewidth=1)
    height = rows["upper"] - rows["lower"]
    axes.bar(place, height, width, rows["lower"], color=pen.colour, alpha=0.3, ec=pen.colour)
    axes.hlines(rows["value"], place - width / 2, place + width / 2, color=pen.colour)
    return axes.plot(place, rows["value"], pen.marker, color=pen.colour)[0]


def _curves(axes: "Axes", rows: pd.DataFrame, pen: Pen) -> Any:
    """Columns: curve, x, value."""
    lines = [
        axes.plot(curve["x"], curve["value"], color=pen.colour, ls=pen.dashes, lw=1.1)[0]
        for _, curve in rows.groupby("curve")
    ]
    return lines[0]


def _funnel(axes: "Axes", rows: pd.DataFrame, pen: Pen) -> Any:
    """Columns: x, value, and for the limits alone, curve."""
    if rows["curve"].notna().any():
        return _curves(axes, rows, pen._replace(colour=INK, dashes="-"))
    return axes.plot(rows["x"], rows["value"], pen.marker, color=pen.colour, alpha=0.6, mew=0)[0]


def _surface(axes: "Axes", rows: pd.DataFrame, pen: Pen) -> Any:
    """Columns: label, row, shade (from 0 to 1; blank where withheld), text."""
    names = list(rows["row"].unique())
    for cell in rows.itertuples():
        depth = 0.06 + (0 if pd.isna(cell.shade) else 0.5 * cell.shade)
        up = names.index(cell.row)
        axes.bar(cell.x, 0.94, 0.96, up - 0.47, color=pen.colour, alpha=depth)
        text = textwrap.fill(cell.text, CELL_CHARACTERS)
        axes.text(cell.x, up, text, ha="center", va="center", color=INK, linespacing=0.9)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(-0.5, len(names) - 0.5)
    axes.grid(visible=False)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


INTERVALS = Marks("Dots with intervals", _intervals, labels_on="y")
BARS = Marks("Bar chart", _bars, labels_on="y", thickness=0.17)
POINTS = Marks("Scatter plot", _points)
TREND = Marks("Line chart", _trend, labels_on="x")
HISTOGRAM = Marks("Histogram", _histogram)
BOXES = Marks("Box plot", _boxes, labels_on="x")
CURVES = Marks("Curves", _curves)
FUNNEL = Marks("Funnel plot", _funnel)
SURFACE = Marks("Shaded grid", _surface, labels_on="x")
