"""How far the live bands follow speed, though they read no time."""

import pandas as pd

from rt_platform.achievement.tables import AT_RISK
from rt_platform.outcomes.rates import rate
from rt_platform.reports import cells, marks
from rt_platform.reports.blocks import Blocks, Figure, Finding, Table
from rt_platform.reports.cells import Cell
from rt_platform.reports.charts import Chart
from rt_platform.reports.names import FIFTHS
from rt_platform.reports.section import Results, Section, in_order, tolerant

SCORES = {"m0": "Live bands (M0)", "a2": "Bands from A2"}


def at_risk(bands: pd.DataFrame) -> pd.DataFrame:
    """A row for each group, score and speed fifth."""
    rows = bands[bands["band"].isin(AT_RISK)].groupby(["group", "score", "speed_quintile"])
    found = rows.agg(n=("n", "sum"), accurate=("n_accurate", "sum"), total=("n_total", "max"))
    found = in_order(found.reset_index(), group=None, score=SCORES, speed_quintile=None)
    return found.assign(share=found["n"] / found["total"])


def figure(bands: pd.DataFrame) -> Figure:
    risk = at_risk(bands)
    data = risk.assign(
        panel=risk["group"],
        series=risk["score"].map(SCORES),
        label=risk["speed_quintile"].map(FIFTHS),
        **marks.rated(risk["share"], risk["total"]),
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
    slowest = risk[risk["speed_quintile"] == 1]
    m0, a2 = (slowest[slowest["score"] == score].set_index("group") for score in SCORES)
    m0, a2 = m0.align(a2, join="inner", axis="index")
    live, ignoring = (cells.share_span(rows["share"], rows["total"]) for rows in (m0, a2))
    if not (live and ignoring):
        return None
    harder = m0["share"] > rate("share", a2["n"], a2["total"])["share_upper"]
    where = "" if harder.all() else f" in {cells.listed(harder.index[harder])}"
    return Finding(
        f"The live bands are harder on slow children{where}."
        if harder.any()
        else "That the live bands are harder on slow children.",
        f"Of the slowest fifth, {live} are banded at risk. "
        f"With a score that ignores unreached items (A2), it would be {ignoring}.",
        established=bool(harder.any()),
        leads=bool(harder.any()),
    )


def _cells(scores: pd.DataFrame) -> list[Cell]:
    counts = {row.Index: cells.count(row.n, row.total) for row in scores.itertuples()}
    shown = [counts.get(score, Cell(cells.BLANK)) for score in SCORES]
    return [*shown, cells.count(scores.loc["m0", "accurate"], scores.loc["m0", "n"])]


SECTION = Section("Live bands and speed", _compose, (tolerant("bands_by_speed"),))
