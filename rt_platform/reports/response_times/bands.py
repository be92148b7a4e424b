"""How far the live bands follow speed, though they read no time."""

import pandas as pd

from rt_platform.achievement.tables import AT_RISK
from rt_platform.outcomes.rates import rate
from rt_platform.reports import cells, marks
from rt_platform.reports.blocks import Blocks, Figure, Finding, Table
from rt_platform.reports.cells import HIDDEN, Cell
from rt_platform.reports.charts import Chart
from rt_platform.reports.disclosure import hidden_rates, is_safe_rate
from rt_platform.reports.names import FIFTHS
from rt_platform.reports.section import Results, Section, in_order, tolerant

SCORES = {"m0": "Live bands (M0)", "a2": "Bands from A2"}


def at_risk(bands: pd.DataFrame) -> pd.DataFrame:
    """A row for each group, score and speed fifth; `share` is blank where it must be hidden."""
    rows = bands[bands["band"].isin(AT_RISK)].groupby(["group", "score", "speed_quintile"])
    found = rows.agg(n=("n", "sum"), accurate=("n_accurate", "sum"), total=("n_total", "max"))
    found = in_order(found.reset_index(), group=None, score=SCORES, speed_quintile=None)
    hidden = pd.Series(False, found.index)
    for _, own in found.groupby(["group", "score"]):
        hidden[own.index] = hidden_rates(own["n"], own["total"])
    return found.assign(share=(found["n"] / found["total"]).mask(hidden), hidden=hidden)


def figure(bands: pd.DataFrame) -> Figure:
    risk = at_risk(bands)
    data = risk.assign(
        panel=risk["group"],
        series=risk["score"].map(SCORES),
        label=risk["speed_quintile"].map(FIFTHS),
        value=100 * risk["share"],
        text=risk["share"].map(cells.percent).mask(risk["hidden"], HIDDEN.text),
    )
    return Figure(
        "Children banded at risk, by speed",
        "Bars of one length down the panel would mean that the band has nothing to do with speed.",
        Chart(marks.BARS, data, "At high or moderate risk (%)", "Speed fifth"),
    )


def _compose(results: Results) -> Blocks:
    yield (
        "Live bands come from the raw score, M0, and read no time. Yet under a time limit a "
        "slower child may reach fewer items, and score less. A2 treats unreached items as "
        "missing. Here A2 fills bands of the same sizes, so any difference lies in who is in them."
    )
    bands = results["bands_by_speed"]
    if bands.empty:
        return
    risk = at_risk(bands)
    yield figure(bands)
    yield Table(
        "Sittings banded at high or moderate risk, by fifth of T1b speed within the term.",
        ["Year level", "Speed fifth"],
        [*SCORES.values(), "Accurate, of those at risk in M0"],
        [
            [group, FIFTHS[fifth], *_cells(rows.set_index("score"))]
            for (group, fifth), rows in risk.groupby(["group", "speed_quintile"])
        ],
        note="An accurate child who is at risk carries the caution “accurate but few reached”.",
        export="bands_by_speed",
    )
    yield finding(risk)


def finding(risk: pd.DataFrame) -> Finding | None:
    """The bands are called harder only where M0's share lies above the interval of A2's."""
    slowest = risk[(risk["speed_quintile"] == 1) & ~risk["hidden"]]
    m0, a2 = (slowest[slowest["score"] == score].set_index("group") for score in SCORES)
    m0, a2 = m0.align(a2, join="inner", axis="index")
    if m0.empty:
        return None
    harder = m0["share"] > rate("share", a2["n"], a2["total"])["share_upper"]
    where = "" if harder.all() else f" in {cells.listed(harder.index[harder])}"
    return Finding(
        f"The live bands are harder on slow children{where}."
        if harder.any()
        else "That the live bands are harder on slow children.",
        f"Of the slowest fifth, {cells.span(m0['share'], cells.percent)} are banded at risk. "
        "With a score that ignores unreached items (A2), it would be "
        f"{cells.span(a2['share'], cells.percent)}.",
        established=bool(harder.any()),
        leads=bool(harder.any()),
    )


def _cells(scores: pd.DataFrame) -> list[Cell]:
    counts = {
        row.Index: HIDDEN if row.hidden else cells.count(row.n, row.total)
        for row in scores.itertuples()
    }
    shown = [counts.get(score, Cell(cells.BLANK)) for score in SCORES]
    live = scores.loc["m0"]
    if not live["n"] and not live["hidden"]:
        return [*shown, Cell(cells.BLANK)]
    is_safe = not live["hidden"] and is_safe_rate(live["accurate"], live["n"])
    return [*shown, Cell(cells.percent(live["accurate"] / live["n"])) if is_safe else HIDDEN]


SECTION = Section("Live bands and speed", _compose, (tolerant("bands_by_speed"),))
