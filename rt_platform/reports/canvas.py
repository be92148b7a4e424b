"""Matplotlib's settings, and its output as inline SVG or as PNG. It is imported on first use."""

import io
import re
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Drawing = Callable[["Figure"], None]

# Okabe and Ito's palette, which colour-blind readers can tell apart; markers and dashes repeat it.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "osD^vPX"
DASHES = ("-", "--", ":", "-.")
INK, SOFT, FAINT = "#1f2933", "#56616d", "#e6eaee"
PNG_DPI = 80

_STYLE: dict[str, Any] = {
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
    "figure.labelsize": 9,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "xtick.color": SOFT,
    "ytick.color": SOFT,
    "xtick.labelsize": 8.5,
    "ytick.labelsize": 8.5,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
}


def _saved(drawing: Drawing, **options: Any) -> bytes:
    from matplotlib import rc_context, rcParamsDefault
    from matplotlib.figure import Figure

    # From the defaults, so that nobody's matplotlibrc changes a stored page.
    defaults: Any = {key: rcParamsDefault[key] for key in rcParamsDefault if key != "backend"}
    with rc_context(defaults | _STYLE), warnings.catch_warnings(), io.BytesIO() as out:
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts set the text
        figure = Figure(layout="constrained")
        drawing(figure)
        figure.savefig(out, **options)
        return out.getvalue()


def svg(drawing: Drawing, name: str, alternative: str) -> Markup:
    """An element for a page. `name` keeps its ids apart from those of the page's other figures."""
    blank = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    document = _saved(drawing, format="svg", metadata=blank).decode()
    box, body = re.findall(r'<svg [^>]*viewBox="([^"]*)"[^>]*>(.*)', document, re.DOTALL)[0]
    body = re.sub(r"<[^>]*>", lambda tag: _slimmed(tag[0], name), body)
    opening = Markup('<svg viewBox="{}" role="img" aria-label="{}">').format(box, alternative)
    return opening + Markup(re.sub(r">\s+<", "><", body))


def _slimmed(tag: str, name: str) -> str:
    tag = re.sub(r'^<g id="[^"]*"', "<g", tag)
    tag = re.sub(r'( id="|href="#|url\(#)', rf"\1{name}-", tag)
    tag = re.sub(r"font-family: [^;\"]*;? ?", "", tag)
    return re.sub(r"\s+", " ", re.sub(r"(\.\d\d)\d+", r"\1", tag))


def png(drawing: Drawing, title: str) -> bytes:
    def titled(figure: "Figure") -> None:
        drawing(figure)
        for legend in figure.legends:
            legend.set_loc("outside lower right")  # the title takes its place
        figure.suptitle(title, x=0.01, ha="left", fontsize=10)

    return _saved(titled, format="png", dpi=PNG_DPI, metadata={"Software": None})
