"""A chart: a frame of marks, laid out in panels with labelled axes and a legend."""

import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from rt_platform.reports.canvas import COLOURS, DASHES, MARKERS, SOFT
from rt_platform.reports.cells import listed, number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

WIDTH_INCHES = 8
LONGEST_LABEL = 64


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
    across: int = 2
    x_limits: tuple[float, float] | None = None
    y_limits: tuple[float, float] | None = None
    own_scales: bool = False
    reference: float | None = None  # a dashed line at this value
    diagonal: bool = False
    guides: Mapping[str, Sequence[float]] = field(default_factory=dict)  # dashed, at x, by panel

    def _distinct(self, column: str) -> list[str]:
        return list(self.data[column].unique())

    def describe(self) -> str:
        """Alternative text."""
        parts = [f"{self.marks.name}. Across: {self.x}. Up: {self.y}."]
        for column, title in (("panel", "Panels"), ("series", "Series")):
            if any(names := self._distinct(column)):
                parts.append(f"{title}: {listed(names)}.")
        low, high = self.data["value"].min(), self.data["value"].max()
        return " ".join([*parts, f"Values run from {number(low)} to {number(high)}."])

    def draw(self, figure: "Figure") -> None:
        panels = self._distinct("panel")
        across = min(self.across, len(panels))
        down = math.ceil(len(panels) / across)
        figure.set_size_inches(WIDTH_INCHES, 0.7 + down * self._panel_height(across))
        legend: dict[str, Any] = {}
        first = None
        for place, panel in enumerate(panels):
            shared = None if self.own_scales else first
            axes = figure.add_subplot(down, across, place + 1, sharex=shared, sharey=shared)
            first = first or axes
            legend |= self._draw_panel(axes, self.data[self.data["panel"] == panel])
            axes.set_title(textwrap.fill(_short(panel), 84 // across))
            self._draw_guides(axes, panel)
            if place % across == 0:
                axes.set_ylabel(textwrap.fill(self.y, 34))
            elif not self.own_scales:
                axes.tick_params(labelleft=False)
            if place + across >= len(panels):
                axes.set_xlabel(textwrap.fill(self.x, 110 // across))
        if any(legend):
            names = [name for name in self._distinct("series") if name in legend]
            handles, texts = [legend[name] for name in names], [_short(name) for name in names]
            figure.legend(handles, texts, loc="outside upper right", ncols=min(len(names), 4))

    def _panel_height(self, across: int) -> float:
        if self.marks.labels_on != "y":
            return 2.5 if across < 3 and self.data["panel"].nunique() < 3 else 1.9
        rows = self.data.groupby("panel")["label"].nunique().max()
        rows = rows if self.own_scales else self.data["label"].nunique()
        return 0.5 + rows * (0.1 + self.marks.thickness * self.data["series"].nunique())

    def _draw_panel(self, axes: "Axes", rows: pd.DataFrame) -> dict[str, Any]:
        from matplotlib.ticker import MaxNLocator

        if self.marks.labels_on:
            rows = self._set_out_labels(axes, rows)
        axes.grid(axis="x" if self.marks.labels_on == "y" else "y")
        for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
            if name != self.marks.labels_on:
                axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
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
        texts, ends = [_short(label) for label in labels], (-0.6, len(labels) - 0.4)
        if self.marks.labels_on == "y":
            axes.set_yticks(range(len(labels)), texts)
            axes.set_ylim(*reversed(ends))
            axes.tick_params(axis="y", length=0)
        else:
            axes.set_xticks(range(len(labels)), texts)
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


def _pen(index: int, of: int) -> Pen:
    colour, marker, dashes = (kinds[index % len(kinds)] for kinds in (COLOURS, MARKERS, DASHES))
    room = 0.72 / of
    return Pen(colour, marker, dashes, (index - (of - 1) / 2) * room, room)


def _short(label: str) -> str:
    return label if len(label) <= LONGEST_LABEL else f"{label[: LONGEST_LABEL - 1]}…"
