"""How far schools differ in the way that they rate."""

import pandas as pd

from rt_platform.reports import cells, marks, rounding
from rt_platform.reports.blocks import Blocks, Figure, Table, open_question
from rt_platform.reports.cells import Cell
from rt_platform.reports.charts import Chart
from rt_platform.reports.section import Results, Section, in_order, tolerant

MOST_SCHOOLS = 120
FEWEST_SCHOOLS = 3  # the mean of fewer would mark them out
GIVEN_PAT, GAP = "school_share_given_pat", "pat_backed_minus_other"
MEASURES = {
    "school_share": "Share of rating variance that lies between schools",
    GIVEN_PAT: "The same, among children with like PAT scores",
    GAP: "Mean rating in schools with PAT, less that in the others",
}


def _departures(schools: pd.DataFrame) -> Figure:
    rows = schools.sort_values("departure", kind="stable", ignore_index=True)
    stride = len(rows) // MOST_SCHOOLS + 1
    data = rows.assign(
        panel="",
        series=rows["pat_backed_school"].map({True: "School with PAT", False: "Other school"}),
        x=rows.index + 1,
        value=rows["departure"],
    )[::stride].sort_values("pat_backed_school", ascending=False, kind="stable")
    thinned = f" One school in {stride} is drawn." if stride > 1 else ""
    return Figure(
        "Each school's mean rating",
        "Lines are 95% intervals. A school may differ because its children do, or because its "
        f"teachers rate differently.{thinned}",
        Chart(
            marks.POINTS,
            data,
            "Schools, in order of mean rating",
            "Rating less the year level's mean",
            reference=0,
        ),
    )


def _value(measure: str, value: float, lower: float, upper: float) -> Cell:
    if measure == GAP:
        return cells.estimate(value, lower, upper)
    # A share of variance counts nobody.
    return Cell(cells.percent(value), cells.estimate(value, 100 * lower, 100 * upper, 0).aside)


def _compose(results: Results) -> Blocks:
    schools = results["pack_comparison.schools"]
    if schools.empty:
        yield "No school delivered ratings."
        return
    yield (
        "Pack B assumes that a rating means the same in every school. Only schools with PAT can "
        "test that, so their spread is the best guide to the error elsewhere."
    )
    if rounding.is_exact():  # the width of a school's line gives its size, and so its name
        yield _departures(schools)
    spread = results["pack_comparison.school_spread"].dropna(subset="estimate")
    spread = in_order(spread[rounding.is_enough(spread["n"])], measure=MEASURES)
    fewest = min(schools["pat_backed_school"].sum(), (~schools["pat_backed_school"]).sum())
    if fewest < FEWEST_SCHOOLS and not rounding.is_exact():
        spread = spread[spread["measure"] != GAP]
    values = {
        r.measure: _value(r.measure, r.estimate, r.lower, r.upper) for r in spread.itertuples()
    }
    yield Table(
        "Differences between schools in rating.",
        ["Measure"],
        ["Children", "Estimate"],
        [[MEASURES[r.measure], cells.count(r.n), values[r.measure]] for r in spread.itertuples()],
        export="pack_comparison.school_spread",
    )
    if not schools["pat_backed_school"].all():
        measured = (
            f"Where PAT can check, {values[GIVEN_PAT]} of the rating variance among like children "
            "lies between schools."
            if GIVEN_PAT in values
            else "Too few schools have PAT to measure how they differ."
        )
        yield open_question("That a rating means the same in every school.", measured)


SECTION = Section(
    "How schools rate",
    _compose,
    (
        tolerant(
            "pack_comparison.schools", "pat_backed_school", "n", "departure", "lower", "upper"
        ),
        tolerant("pack_comparison.school_spread"),
    ),
)
