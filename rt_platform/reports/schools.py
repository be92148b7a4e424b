"""The director's page for one term. It names schools, so it is made only under restricted/.

Schools stand in the order of their names, and none is given a rank or a share to be ranked by.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rt_platform.analysis.evidence.verdict import MET, NO_EVIDENCE
from rt_platform.analysis.screener import schools
from rt_platform.reports import cells, marks, names, page
from rt_platform.reports.blocks import Answer, Blocks, Figure, Notice, Subheading, Table
from rt_platform.reports.cells import BLANK, Cell, count
from rt_platform.reports.charts import Chart
from rt_platform.reports.rendering import render
from rt_platform.reports.tables import Heading

VERSION = 1  # raise it when the same table would give another page
PURPOSE = "Who has yet to screen, where the most children need help, and what has changed."
NO_REGION = "No region"
PLACE = ["Region", "School"]
NEEDS = {0: "Within chance", 1: "More than chance", -1: "Fewer than chance"}
CHANGES = {1: "More now at risk", -1: "Fewer now at risk"}


def schools_page(summary: pd.DataFrame, term: str, *, simulated: bool) -> str:
    levels = _by_name(summary.assign(region=summary["region"].astype("str").fillna(NO_REGION)))
    levels["incomplete"] = schools.is_incomplete(levels)
    whole = levels.groupby("school_id", sort=False, observed=True).agg(
        {"region": "first", "incomplete": "any"} | dict.fromkeys(schools.COUNTS, "sum")
    )
    compared = schools.compared(levels)
    compared = whole[["region"]].join(compared, how="inner")
    sections = {
        "By region": _regions(whole, term),
        "Yet to screen, or to sit again": _incomplete(levels[levels["incomplete"]]),
        "Where the most children need help": _need(compared, len(whole)),
        "What has changed": _change(compared),
        "Every school": _every_school(whole, compared),
    }
    return render(
        "page.html",
        heading=Heading(f"Schools, {names.term(term)}", PURPOSE),
        year=term[:4],
        simulated=simulated,
        causes=[],
        sections=page.of_blocks(sections),
        answer=_answer(whole, compared),
        conclusions={},
    )


def _by_name(levels: pd.DataFrame) -> pd.DataFrame:
    """School 2 comes before School 10."""

    def padded(name: str) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())

    by = ["region", "school_id", "year_level"]
    return levels.sort_values(by, key=lambda column: column.astype("str").map(padded))


def _schools(n: int, one: str = "", many: str = "") -> str:
    """With a verb, as in "2 schools have"."""
    return f"{n:,} schools {many}".strip() if n > 1 else f"{n or 'No'} school {one}".strip()


def _answer(whole: pd.DataFrame, compared: pd.DataFrame) -> Answer:
    sums, incomplete = whole[schools.COUNTS].sum(), whole["incomplete"].sum()
    grounds = (
        f"Of {sums['enrolled']:,} children, {sums['screened']:,} have a band and "
        f"{sums['at_risk']:,} are at risk."
    )
    if len(compared) > 1:
        more = _schools((compared["need"] == 1).sum(), "has", "have")
        grounds += f" {more} more at risk than chance would give."
    if sums["at_risk_before"]:
        grounds += (
            f" Of {sums['at_risk_before']:,} who were at risk at their last sitting, "
            f"{sums['still_at_risk']:,} still are."
        )
    if sums["provisional"]:
        grounds += f" The bands of {sums['provisional']:,} are provisional, and may yet move."
    if not incomplete:
        return Answer("Every school has screened most of its children.", grounds, [], MET)
    headline = f"{incomplete:,} of {_schools(len(whole))} {'are' if incomplete > 1 else 'is'}"
    return Answer(f"{headline} incomplete.", grounds, [], NO_EVIDENCE)


def _regions(whole: pd.DataFrame, term: str) -> Blocks:
    regions = whole.assign(n=1).groupby("region", sort=False).sum()
    totals = regions.sum().to_frame("All").T
    shown = pd.concat([regions, totals]) if len(regions) > 1 else totals
    yield Table(
        "Schools and children by region.",
        ["Region"],
        ["Schools", "Incomplete", "Enrolled", "Screened", "At risk", "At risk before", "Still"],
        [
            [
                *(row.Index, count(row.n), count(row.incomplete), count(row.enrolled)),
                *(count(row.screened, row.enrolled), count(row.at_risk, row.screened)),
                *(count(row.at_risk_before), count(row.still_at_risk, row.at_risk_before)),
            ]
            for row in shown.itertuples()
        ],
        note="At risk is high or moderate risk. “Before” is each screened child's last sitting, in "
        "any school or year. A small region's shares move by chance. With no roster, only "
        "children in the exports are known to be enrolled.",
        commands=[f"rt-platform export school_summary --partition {term}"],
    )


def _table(
    caption: str, rows: Sequence[Sequence[Any]], values: Sequence[str], **more: Any
) -> Table:
    """Each row opens with its region and school. A column of no regions is left out."""
    first = int(all(row[0] == NO_REGION for row in rows))
    labels = [*PLACE[first:], *more.pop("labels", ())]
    return Table(caption, labels, values, [row[first:] for row in rows], **more)


def _incomplete(levels: pd.DataFrame) -> Blocks:
    yield (
        f"A school is incomplete while under {cells.percent(schools.COMPLETE_SHARE)} of a year "
        f"level have a band, or {schools.FEWEST_IN_A_GROUP} or more of it must sit again or are "
        "held. Each school's workbook says which children." + " None is incomplete." * levels.empty
    )
    yield _table(
        "Year levels that are incomplete.",
        [
            [
                *(row.region, row.school_id, names.level(row.year_level)),
                *map(count, (row.enrolled, row.screened, row.sit_again, row.held)),
                count(row.enrolled - row.screened - row.sit_again - row.held),
            ]
            for row in levels.itertuples()
        ],
        ["Enrolled", "Screened", "To sit again", "Held", "Not assessed"],
        labels=["Year level"],
        note="Held results are in a file that is blocked or set aside. They need no new sitting.",
    )


def _funnel(compared: pd.DataFrame) -> Figure:
    n, marked, total = compared["screened"], compared["at_risk"].sum(), compared["screened"].sum()
    dots = pd.DataFrame(
        {"series": compared["need"].map(NEEDS), "x": n, "value": 100 * compared["adjusted"] / n}
    )
    sizes = np.unique(np.geomspace(1, min(1.1 * n.max(), total), 120).round())
    lines = (
        pd.DataFrame({"curve": side, "x": sizes, "value": 100 * (limit / sizes).clip(0, 1)})
        for side, limit in enumerate(schools.limits(sizes, int(marked), int(total)))
    )
    kinds = pd.CategoricalDtype([*NEEDS.values(), "Limits"], ordered=True)
    data = pd.concat([dots, pd.concat(lines).assign(series="Limits")], ignore_index=True)
    return Figure(
        "Each school's share at risk, against its size",
        "The dashed line is the share in all these schools. Were schools alike, 998 in 1,000 would "
        "lie between the limits, which widen as a school gets smaller. Shares allow for a "
        "school's mix of year levels.",
        Chart(
            marks.FUNNEL,
            data.assign(panel="").astype({"series": kinds}),
            "Children screened",
            "At risk (%)",
            y_limits=(-3, 103),
            reference=100 * marked / total,
        ),
    )


def _by_chance(row: Any) -> Cell:
    return Cell(BLANK if pd.isna(row.least) else f"{row.least:z,.0f} to {row.most:z,.0f}")


def _need(compared: pd.DataFrame, n_schools: int) -> Blocks:
    if len(compared) < 2:
        yield "A comparison needs two schools that have screened most of a year level."
        return
    yield Notice(
        "This shows need, and not the quality of teaching.",
        "Children arrive at schools with very different starts. Differences within the limits of "
        "chance should be given no meaning, so schools are not ranked.",
    )
    yield _funnel(compared)
    if left_out := n_schools - len(compared):
        yield f"The figure leaves out {_schools(left_out)} where half or more have no band."
    above = compared[compared["need"] == 1]
    if above.empty:
        yield "No school has more children at risk than chance would give."
    yield _table(
        "Schools with more children at risk than chance would give.",
        [
            [row.region, row.Index, count(row.screened), count(row.at_risk), _by_chance(row)]
            for row in above.itertuples()
        ],
        ["Screened", "At risk", "Chance would give"],
    )


def _change(compared: pd.DataFrame) -> Blocks:
    if not compared[["at_risk_before", "newly_at_risk"]].to_numpy().any():
        yield "This needs children who had a band in an earlier term."
        return
    if len(compared) < 2:
        yield "There is no other school to compare its children's moves with."
        return
    changed = compared[compared["change"] != 0]
    yield (
        "Each child is compared with their own last sitting. Many cross the line by chance alone, "
        f"in both directions. {_schools(len(changed), 'differs', 'differ')} from the others, "
        "by more than chance, in the balance of those moves."
    )
    yield _table(
        "Schools whose children's bands have clearly moved.",
        [
            [
                *(row.region, row.Index, count(row.newly_at_risk)),
                *(count(row.at_risk_before - row.still_at_risk), CHANGES[row.change]),
            ]
            for row in changed.itertuples()
        ],
        ["Newly at risk", "No longer at risk"],
        remarks=["Against other schools"],
    )


def _every_school(whole: pd.DataFrame, compared: pd.DataFrame) -> Blocks:
    # Limits are given only where they are of all the school's screened children.
    in_full = compared["screened"] == whole["screened"].reindex(compared.index)
    rows = whole.join(compared.loc[in_full & (len(compared) > 1), ["least", "most"]])
    for region, own in rows.groupby("region", sort=False):
        is_named = rows["region"].nunique() > 1
        yield Subheading(str(region)) if is_named else None
        yield Table(
            f"Schools in order of name{f': {region}' * is_named}.",
            ["School"],
            [
                *("Enrolled", "Screened", "To sit again", "At risk", "Chance would give"),
                *("At risk before", "Still", "Newly"),
            ],
            [
                [
                    *(row.Index, *map(count, (row.enrolled, row.screened, row.sit_again))),
                    *(count(row.at_risk), _by_chance(row)),
                    *map(count, (row.at_risk_before, row.still_at_risk, row.newly_at_risk)),
                ]
                for row in own.itertuples()
            ],
        )
