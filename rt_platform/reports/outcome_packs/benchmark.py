"""Each pack against anchor truth, with each child's own PAT and without it."""

from typing import Any

import pandas as pd

from rt_platform.outcomes.rates import rate
from rt_platform.outcomes.tables.anchor import OWN_PAT_LEFT_OUT, WITH_OWN_PAT
from rt_platform.reports import aggregates, cells, marks, names, rounding
from rt_platform.reports.blocks import Blocks, Figure, Finding, Subheading, Table, open_question
from rt_platform.reports.cells import Cell
from rt_platform.reports.charts import Chart
from rt_platform.reports.section import Results, Section, in_order, tolerant

SCORINGS = {WITH_OWN_PAT: "Scored with their own PAT", OWN_PAT_LEFT_OUT: "Own PAT left out"}
COUNTS = {"tp": "Rightly flagged", "fp": "Wrongly flagged", "fn": "Missed", "tn": "Rightly cleared"}
# Each rate's right answers, and its errors.
RATES = {"precision": ("tp", "fp"), "recall": ("tp", "fn"), "specificity": ("tn", "fp")}
RATES_KEY = (
    "Precision is the share of flagged children who are below P25, recall the share of children "
    "below P25 who are flagged, and specificity the share of the rest who are not."
)


def calibration_figure(calibration: pd.DataFrame) -> Figure:
    bins = calibration.assign(
        panel=calibration["scoring"].map(SCORINGS), series="Pack " + calibration["pack"]
    )
    points = aggregates.each(bins, ["panel", "series"], _points)
    return Figure(
        "Calibration of the packs",
        "Dots on the dashed line are probabilities that come true as often as they should. Above "
        "it, the pack understates risk. Each dot is a group of children with like probabilities, "
        "and its line is a 95% interval. Where the packs agree, one dot hides the other.",
        Chart(
            marks.POINTS,
            in_order(points, panel=SCORINGS.values()),
            "Predicted probability of being below P25 (%)",
            "Truly below P25 (%)",
            x_limits=(-3, 103),
            y_limits=(-3, 103),
            diagonal=True,
        ),
    )


def _points(bins: pd.DataFrame) -> pd.DataFrame:
    bins = bins[bins["n"] > 0].sort_values("bin_lower")
    groups = aggregates.in_groups(bins["n"], least=rounding.LEAST_COMPARED)
    sums = bins[["n", "n_below_p25"]].assign(x=bins["predicted"] * bins["n"]).groupby(groups).sum()
    n = sums["n"]
    observed, lower, upper = rate("observed", sums["n_below_p25"], n).values()
    x = (100 * sums["x"] / n).round()
    return pd.DataFrame({"x": x, **marks.rated(observed, n, lower, upper)})


def _matrices(benchmark: pd.DataFrame, *by: str) -> pd.DataFrame:
    rows = benchmark.groupby(["pack", *by], as_index=False)[["n", *COUNTS]].sum()
    for name, (right, wrong) in RATES.items():
        rows = rows.assign(**rate(name, rows[right], rows[right] + rows[wrong]))
    return rows


def _rate(row: Any, name: str) -> Cell:
    value, lower, upper = (getattr(row, name + end) for end in ("", "_lower", "_upper"))
    return cells.rate(value, lower, upper, sum(getattr(row, count) for count in RATES[name]))


def _figures(row: Any) -> list[Cell]:
    counts = [cells.count(getattr(row, count)) for count in COUNTS]
    return [*counts, *(_rate(row, name) for name in RATES)]


def _threshold(value: float, in_use: float) -> Cell:
    shown = cells.percent(value)
    return Cell(shown, "(in use)", "strong") if value == in_use else Cell(shown)


def _compose(results: Results) -> Blocks:
    benchmark, in_use = results["anchor_benchmark"], results.policy.outcomes.operating_threshold
    if benchmark.empty:
        return
    yield (
        "Each pack's flags are compared with anchor truth, among the conclusive children who have "
        "PAT. Scoring a child with the very PAT result that defines their truth flatters the pack. "
        "Leaving it out shows how the pack treats children who have only a rating."
    )
    yield _population(results["anchor_benchmark.population"])
    for scoring, title in SCORINGS.items():
        if (own := benchmark[benchmark["scoring"] == scoring])["n"].any():
            yield Subheading(title)
            yield from _scoring(scoring, own, in_use)
    yield Subheading("Workload")
    yield _workload(results["anchor_benchmark.operating"], in_use)
    yield Subheading("Calibration")
    yield calibration_figure(results["anchor_benchmark.calibration"])


def _population(population: pd.DataFrame) -> Table:
    columns = {
        "n_anchored": "With PAT",
        "n_unscored": "No rating to score from",
        "n_inconclusive": "Inconclusive",
        "n_inconclusive_below_p25": "Of those, below P25",
        "n": "Judged",
    }
    sums = population.groupby(["scoring", "pack"], as_index=False)[list(columns)].sum()
    return Table(
        "Who is judged.",
        ["Scoring", "Pack"],
        list(columns.values()),
        [
            [SCORINGS[row["scoring"]], f"Pack {row['pack']}", *map(cells.count, row[list(columns)])]
            for _, row in in_order(sums, scoring=SCORINGS, pack=None).iterrows()
        ],
        note="An inconclusive child is in none of the rates below, even if they are below P25.",
        export="anchor_benchmark.population",
    )


def _scoring(scoring: str, benchmark: pd.DataFrame, in_use: float) -> Blocks:
    whole = _matrices(benchmark, "threshold")
    headers = [*COUNTS.values(), *map(str.capitalize, RATES)]
    yield Table(
        f"Children with PAT, at each threshold: {names.inline(SCORINGS[scoring])}.",
        ["Pack", "Threshold"],
        headers,
        [
            [f"Pack {row.pack}", _threshold(row.threshold, in_use), *_figures(row)]
            for row in whole.itertuples()
        ],
        note=RATES_KEY,
        export="anchor_benchmark",
    )
    if benchmark["year_level"].nunique() > 1:
        by_level = _matrices(benchmark[benchmark["threshold"] == in_use], "year_level")
        yield Table(
            f"The same by year level, at the threshold in use: {names.inline(SCORINGS[scoring])}.",
            ["Pack", "Year level"],
            headers,
            [
                [f"Pack {row.pack}", names.level(row.year_level), *_figures(row)]
                for row in by_level.itertuples()
            ],
            export="anchor_benchmark",
        )
    yield from _findings(scoring, whole[whole["threshold"] == in_use])


def _workload(operating: pd.DataFrame, in_use: float) -> Table:
    issued = operating[operating["scoring"] == WITH_OWN_PAT].sort_values(["pack", "threshold"])
    return Table(
        "What each threshold would ask of schools, for all of a pack's conclusive children.",
        ["Pack", "Threshold"],
        ["Conclusive children", "Flagged", "For review"],
        [
            [
                *(f"Pack {row.pack}", _threshold(row.threshold, in_use)),
                cells.count(row.n_operational),
                *(cells.count(n, row.n_operational) for n in (row.n_high_flag, row.n_review)),
            ]
            for row in issued.itertuples()
        ],
        note="These include children without PAT, whose flags cannot be checked. For them, the "
        "rates with own PAT left out are the better guide.",
        export="anchor_benchmark.operating",
    )


def _findings(scoring: str, in_use: pd.DataFrame) -> Blocks:
    if scoring == WITH_OWN_PAT:
        yield open_question(
            "That agreement with a child's own PAT validates a pack.",
            "That PAT is both an input and the truth.",
        )
        return
    for row in in_use.itertuples():
        recall, precision = _rate(row, "recall"), _rate(row, "precision")
        judged = f"This was measured on {cells.count(row.n)} children, whose PAT was left out."
        if not recall.aside:
            claim = f"How well Pack {row.pack} finds children at risk from a rating alone."
            yield open_question(claim, f"Too few are below P25. {judged}")
            continue
        right = f"Of its flags, {precision} are right. " if precision.aside else ""
        yield Finding(
            f"From a rating alone, Pack {row.pack} finds {recall} of children below P25.",
            right + judged,
            leads=True,
        )


SECTION = Section(
    "The benchmark",
    _compose,
    tuple(
        tolerant(f"anchor_benchmark{part}")
        for part in ("", ".operating", ".calibration", ".population")
    ),
)
