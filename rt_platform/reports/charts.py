"""A chart: a frame of marks, laid out in panels with labelled axes and a legend.

The margins follow from the lengths of the labels. Matplotlib's own layout would measure every
text twice, which takes longer than the drawing.
"""

import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from rt_platform.reports.canvas import COLOURS, DASHES, MARKERS, SOFT
from rt_platform.reports.cells import listed, number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

# On a phone 360 pixels wide, a panel of this width shows 9-point text at over 10 pixels.
PANEL_INCHES = 4
CHARACTER, LINE = 0.066, 0.16  # inches, at 9 points
PLOT_HEIGHT, RIGHT_MARGIN = 1.75, 0.15
LONGEST_LABEL, LABEL_LINE = 64, 22  # characters


class Pen(NamedTuple):
    """How one series is drawn."""

    colour: str
    marker: str
    dashes: str
    offset: float  # from its label's place, so that series stand side by side
    room: float  # the width that it has there


class Marks(NamedTuple):
    """A kind of chart. `draw` gives the artist that stands for the series in the legend."""

    name: str
    draw: Callable[["Axes", pd.DataFrame, Pen], Any]
    labels_on: str = ""  # the axis, x or y, on which the `label` column is set out
    thickness: float = 0.08  # inches that each series needs beside a label on y


@dataclass(frozen=True)
class Chart:
    """`data` has `panel`, `series`, `value` and what its marks need, in reading order."""

    marks: Marks
    data: pd.DataFrame
    x: str
    y: str
    x_limits: tuple[float, float] | None = None
    y_limits: tuple[float, float] | None = None
    own_scales: bool = False
    reference: float | None = None  # a dashed line at this value
    diagonal: bool = False
    guides: Mapping[str, Sequence[float]] = field(default_factory=dict)  # dashed, at x, by panel
    width: float = PANEL_INCHES  # wider only in the Dagster UI

    def _distinct(self, column: str) -> list[str]:
        values = self.data[column]
        is_ordered = isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered
        return list((values.sort_values() if is_ordered else values).unique())

    def describe(self) -> str:
        """Alternative text."""
        parts = [f"{self.marks.name}. Across: {self.x}. Up: {self.y}."]
        for column, title in (("panel", "Panels"), ("series", "Series")):
            if any(names := self._distinct(column)):
                parts.append(f"{title}: {listed(names)}.")
        values = self.data["value"].dropna()
        low, high = (number(end, 2 * (values % 1).any()) for end in (values.min(), values.max()))
        return " ".join([*parts, f"The values drawn run from {low} to {high}."])

    @cached_property
    def panels(self) -> list[str]:
        return self._distinct("panel")

    def _wrapped(self, text: str, inches: float) -> str:
        return textwrap.fill(text, int(inches / CHARACTER))

    def _title(self, panel: str) -> str:
        return self._wrapped(_short(panel), 0.85 * self.width)

    @cached_property
    def _legend_columns(self) -> int:
        longest = max(len(_key(name)) for name in self._distinct("series"))
        return max(1, int(self.width / (0.5 + CHARACTER * longest)))

    @cached_property
    def _margins(self) -> tuple[float, float, float]:
        """Left, bottom and top, in inches."""
        ticks = self.data["label"] if self.marks.labels_on == "y" else ["−0.00"]
        ticks = self.data.get("row", ticks)
        lines = [line for tick in set(ticks) for line in _tick(tick).split("\n")]
        left = 0.16 + CHARACTER * max(map(len, lines)) + LINE * _lines(self._y_label)
        bottom = 0.3 + LINE * _lines(self._wrapped(self.x, 0.9 * self.width))
        if self.marks.labels_on == "x":
            bottom += LINE * (max(map(_lines, self._x_ticks(self._distinct("label")))) - 1)
        series = [name for name in self._distinct("series") if name]
        heads = max(_lines(self._title(panel)) for panel in self.panels)
        return left, bottom, 0.14 + LINE * (heads + math.ceil(len(series) / self._legend_columns))

    def _x_ticks(self, labels: list[str]) -> list[str]:
        room = max(1, int((self.width - 0.8) / len(labels) / CHARACTER))
        return [textwrap.fill(_short(label), room, break_long_words=False) for label in labels]

    @cached_property
    def _plot_height(self) -> float:
        if "row" in self.data:
            return max(1.3, 0.34 * self.data["row"].nunique())
        if self.marks.labels_on != "y":
            return PLOT_HEIGHT
        rows = self.data.groupby("panel")["label"].nunique().max()
        rows = rows if self.own_scales else self.data["label"].nunique()
        text = LINE * max(_lines(_tick(label)) for label in self._distinct("label"))
        marks = 0.06 + self.marks.thickness * self.data["series"].nunique()
        return max(0.9, rows * max(text + 0.03, marks))

    @property
    def _y_label(self) -> str:
        return self._wrapped(self.y, self._plot_height + 0.3)

    @property
    def size(self) -> tuple[float, float]:
        _, bottom, top = self._margins
        return self.width, bottom + self._plot_height + top

    def draw(self, sheets: "list[FigureBase]") -> None:
        (width, height), (left, bottom, _) = self.size, self._margins
        plot = (width - left - RIGHT_MARGIN) / width, self._plot_height / height
        drawn = []
        for sheet, panel in zip(sheets, self.panels, strict=True):
            axes = sheet.add_axes((left / width, bottom / height, *plot))
            artists = self._draw_panel(axes, self.data[self.data["panel"] == panel])
            self._draw_guides(axes, panel)
            self._draw_words(sheet, panel, artists)
            drawn.append(axes)
        if not self.own_scales:
            _share_scales(drawn)

    def _draw_words(self, sheet: "FigureBase", panel: str, artists: dict[str, Any]) -> None:
        (width, height), (left, bottom, _) = self.size, self._margins
        title, x_label = self._title(panel), self._wrapped(self.x, 0.9 * width)
        sheet.text(0.01, 1 - 0.03 / height, title, va="top", weight="bold")
        half = CHARACTER * max(map(len, x_label.split("\n"))) / 2
        centre = min((left + width - RIGHT_MARGIN) / 2, width - half - 0.03)
        sheet.text(centre / width, 0.04 / height, x_label, ha="center", va="bottom")
        middle = (bottom + self._plot_height / 2) / height
        sheet.text(0.01, middle, self._y_label, rotation=90, va="center", ma="center")
        if names := [name for name in self._distinct("series") if name and name in artists]:
            sheet.legend(
                [artists[name] for name in names],
                [_key(name) for name in names],
                loc="upper left",
                bbox_to_anchor=(0.01, 1 - (0.05 + LINE * _lines(title)) / height),
                ncols=self._legend_columns,
            )

    def _draw_panel(self, axes: "Axes", rows: pd.DataFrame) -> dict[str, Any]:
        from matplotlib.ticker import MaxNLocator

        if self.marks.labels_on:
            rows = self._set_out_labels(axes, rows)
        axes.grid(axis="x" if self.marks.labels_on == "y" else "y")
        for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
            if name != self.marks.labels_on:
                axis.set_major_locator(
                    MaxNLocator(4 if self.marks.labels_on == "y" else 6, steps=[1, 2, 5, 10])
                )
        series = self._distinct("series")
        artists = {
            name: self.marks.draw(axes, own, _pen(series.index(name), len(series)))
            for name, own in rows.groupby("series", sort=False)
        }
        limits = {"xlim": self.x_limits, "ylim": self.y_limits}
        axes.set(**{name: ends for name, ends in limits.items() if ends})
        return artists

    def _set_out_labels(self, axes: "Axes", rows: pd.DataFrame) -> pd.DataFrame:
        labels = list((rows if self.own_scales else self.data)["label"].unique())
        ends = (-0.6, len(labels) - 0.4)
        if self.marks.labels_on == "y":
            axes.set_yticks(range(len(labels)), [_tick(label) for label in labels])
            axes.set_ylim(*reversed(ends))
            axes.tick_params(axis="y", length=0)
        else:
            axes.set_xticks(range(len(labels)), self._x_ticks(labels))
            axes.set_xlim(*ends)
        return rows.assign(x=rows["label"].map(labels.index))

    def _draw_guides(self, axes: "Axes", panel: str) -> None:
        dashed: dict[str, Any] = {"color": SOFT, "linewidth": 0.8, "linestyle": "--", "zorder": 1.5}
        if self.reference is not None:
            line = axes.axvline if self.marks.labels_on == "y" else axes.axhline
            line(self.reference, **dashed)
        if self.diagonal:
            axes.axline((self.data["x"].mean(),) * 2, slope=1, **dashed)
        for x in self.guides.get(panel, ()):
            axes.axvline(x, **dashed)


def _share_scales(panels: "list[Axes]") -> None:
    for name in ("xlim", "ylim"):
        ends = [getattr(axes, f"get_{name}")() for axes in panels]
        widest = min(map(min, ends)), max(map(max, ends))
        for axes in panels:
            axes.set(**{name: widest if ends[0][0] < ends[0][1] else widest[::-1]})


def _pen(index: int, of: int) -> Pen:
    colour, marker, dashes = (kinds[index % len(kinds)] for kinds in (COLOURS, MARKERS, DASHES))
    room = 0.72 / of
    return Pen(colour, marker, dashes, (index - (of - 1) / 2) * room, room)


def _short(label: str, longest: int = LONGEST_LABEL) -> str:
    return label if len(label) <= longest else f"{label[: longest - 1]}…"


def _key(series: str) -> str:
    return _short(series, 2 * LABEL_LINE)


def _tick(label: str) -> str:
    return textwrap.fill(_short(label), LABEL_LINE)


def _lines(text: str) -> int:
    return len(text.splitlines())
