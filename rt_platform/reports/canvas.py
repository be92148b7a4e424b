"""Matplotlib's settings, and its output as inline SVG or as PNG. It is imported on first use."""

import io
import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Protocol

from markupsafe import Markup

if TYPE_CHECKING:
    from matplotlib.figure import Figure, FigureBase

# Okabe and Ito's palette, which colour-blind readers can tell apart; markers and dashes repeat it.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "osD^vPX"
DASHES = ("-", "--", ":", "-.")
INK, SOFT, FAINT = "#1f2933", "#56616d", "#e6eaee"
PNG_DPI = 80
PNG_TITLE_INCHES = 0.35


class Drawing(Protocol):
    """Panels of one size, in inches."""

    @property
    def panels(self) -> list[str]: ...

    @property
    def size(self) -> tuple[float, float]: ...

    def draw(self, sheets: "list[FigureBase]") -> None: ...


_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a probe may be named "$5 coins$"
    "svg.fonttype": "none",
    "svg.hashsalt": "rt-platform",
    "font.size": 9,
    "text.color": INK,
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.labelcolor": INK,
    "axes.edgecolor": SOFT,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "xtick.color": SOFT,
    "ytick.color": SOFT,
    "legend.frameon": False,
    "legend.borderaxespad": 0,
    "legend.borderpad": 0,
    "legend.columnspacing": 1,
    "legend.handletextpad": 0.4,
    "legend.labelspacing": 0.25,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
}


@contextmanager
def _styled() -> Iterator[None]:
    from matplotlib import rc_context, rcdefaults, rcParams

    with rc_context(), warnings.catch_warnings():
        rcdefaults()  # so that nobody's matplotlibrc changes a stored page
        rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts set the text
        yield


def _saved(figure: "Figure", **options: Any) -> bytes:
    with io.BytesIO() as out:
        figure.savefig(out, **options)
        return out.getvalue()


def svg(drawing: Drawing, name: str) -> Markup:
    """An element for each panel, so that a narrow screen stacks them and need not shrink them.

    `name` keeps their ids apart from those of the page's other figures.
    """
    from matplotlib.figure import Figure

    blank = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    with _styled():
        sheets = [Figure(drawing.size) for _ in drawing.panels]
        drawing.draw([*sheets])
        documents = [_saved(sheet, format="svg", metadata=blank).decode() for sheet in sheets]
    return Markup().join(_element(text, f"{name}-{n}") for n, text in enumerate(documents))


def _element(document: str, name: str) -> Markup:
    box, body = re.findall(r'<svg [^>]*viewBox="([^"]*)"[^>]*>(.*)', document, re.DOTALL)[0]
    body = re.sub(r"<[^>]*>", lambda tag: _slimmed(tag[0], name), body)
    return Markup('<svg viewBox="{}" aria-hidden="true">').format(box) + Markup(
        re.sub(r">\s+<", "><", body)
    )


def _slimmed(tag: str, name: str) -> str:
    tag = re.sub(r'^<g id="[^"]*"', "<g", tag)
    tag = re.sub(r'( id="|href="#|url\(#)', rf"\1{name}-", tag)
    tag = re.sub(r"font-family: [^;\"]*;? ?", "", tag)
    return re.sub(r"\s+", " ", re.sub(r"(\.\d\d)\d+", r"\1", tag))


def png(drawing: Drawing, title: str) -> bytes:
    from matplotlib.figure import Figure

    (width, height), count = drawing.size, len(drawing.panels)
    across = min(count, 2)
    heights = [PNG_TITLE_INCHES, *[height] * math.ceil(count / across)]
    with _styled():
        figure = Figure((width * across, sum(heights)))
        grid = figure.add_gridspec(len(heights), across, height_ratios=heights, hspace=0, wspace=0)
        drawing.draw([figure.add_subfigure(grid[across + place]) for place in range(count)])
        figure.text(0.01, 1 - 0.03 / sum(heights), title, va="top", wrap=True)
        return _saved(figure, format="png", dpi=PNG_DPI, metadata={"Software": None})
