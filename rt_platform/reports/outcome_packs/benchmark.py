"""Each pack against anchor truth, with each child's own PAT and without it."""

from typing import Any

import pandas as pd

from rt_platform.outcomes.rates import rate
from rt_platform.outcomes.tables.anchor import OWN_PAT_LEFT_OUT, WITH_OWN_PAT
from rt_platform.reports import aggregates, cells, marks, names, rounding
from rt_platform.reports.blocks import Blocks, Figure, Subheading, Table, open_question
from rt_platform.reports.cells import Cell
from rt_platform.reports.charts import Chart
from rt_platform.reports.section import Results, Section, in_order, tolerant

SCORINGS = {WITH_OWN_PAT: "Scored with their own PAT", OWN_PAT_LEFT_OUT: "Own PAT left out"}
COUNTS = {"tp": "Rightly flagged", "fp": "Wrongly flagged", "fn": "Missed", "tn": "Rightly cleared"}
# Each rate's right answers, and its errors.
RATES = {"precision": ("tp", "fp"), "recall": ("tp", "fn"), "specificity": ("tn", "fp")}
HEADERS = [*COUNTS.values(), *map(str.capitalize, RATES)]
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
        "and its line is a 95% interval. Where the packs agree, one dot hides the other."
        + " A group with ten or fewer below P25 has only its line."
        * (not rounding.is_exact()),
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
    least = rounding.LEAST_BASE if rounding.is_exact() else rounding.LEAST_COMPARED
    groups = aggregates.in_groups(bins["n"], least=least)
    sums = bins[["n", "n_below_p25"]].assign(x=bins["predicted"] * bins["n"]).groupby(groups).sum()
    n = sums["n"]
    observed, lower, upper = rate("observed", sums["n_below_p25"], n).values()
    x = (100 * sums["x"] / n).round()
    return pd.DataFrame({"x": x, **marks.rated(observed, n, lower, upper)})


def _matrices(benchmark: pd.DataFrame, *by: str) -> pd.DataFrame:
    return benchmark.groupby(["pack", *by], as_index=False)[list(COUNTS)].sum()


def base_of(row: Any, name: str) -> Any:
    """The sum of two printed counts, so that a rate tells no more than they do."""
    return sum(rounding.parts(getattr(row, count)) for count in RATES[name])


def rate_cell(row: Any, name: str) -> Cell:
    return cells.rate_between(*(getattr(row, count) for count in RATES[name]))


def more_or_fewer(difference: int) -> str:
    """Decided on exact counts, yet too coarse to give one away."""
    if abs(difference) < rounding.COUNT_STEP:
        return "about as many"
    return "more" if difference > 0 else "fewer"


def _figures(row: Any) -> list[Cell]:
    counts = [cells.count(getattr(row, count)) for count in COUNTS]
    return [*counts, *(rate_cell(row, name) for name in RATES)]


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
            whole = _matrices(own, "threshold")
            if rounding.can_compare(base_of(whole, "recall")).all():
                yield from _side_by_side(scoring, own, in_use)
            else:
                yield from _in_words(scoring, whole, results["anchor_benchmark.paired"], in_use)
    yield open_question(
        "That agreement with a child's own PAT validates a pack.",
        "That PAT is both an input and the truth.",
    )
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


def _side_by_side(scoring: str, benchmark: pd.DataFrame, in_use: float) -> Blocks:
    yield Table(
        f"Children with PAT, at each threshold: {names.inline(SCORINGS[scoring])}.",
        ["Pack", "Threshold"],
        HEADERS,
        [
            [f"Pack {row.pack}", _threshold(row.threshold, in_use), *_figures(row)]
            for row in _matrices(benchmark, "threshold").itertuples()
        ],
        note=f"{RATES_KEY} Each pack is judged on its own conclusive children.",
        export="anchor_benchmark",
    )
    by_level = _matrices(benchmark[benchmark["threshold"] == in_use], "year_level")
    if (
        by_level["year_level"].nunique() > 1
        and rounding.can_compare(base_of(by_level, "recall")).all()
    ):
        yield Table(
            f"The same by year level, at the threshold in use: {names.inline(SCORINGS[scoring])}.",
            ["Pack", "Year level"],
            HEADERS,
            [
                [f"Pack {row.pack}", names.level(row.year_level), *_figures(row)]
                for row in by_level.itertuples()
            ],
            export="anchor_benchmark",
        )


def _in_words(scoring: str, whole: pd.DataFrame, paired: pd.DataFrame, in_use: float) -> Blocks:
    """Rounded counts this small would set like results apart, and make unlike ones look alike."""
    paired = paired[paired["scoring"] == scoring].sort_values("pack")
    if paired.empty:  # as in a year that was closed without this table
        yield "Too few children are below P25 for rounded rates. The exact page has them."
        return
    a, b = paired.itertuples()
    yield Table(
        f"Children whom both packs judge: {names.inline(SCORINGS[scoring])}.",
        ["Pack", "Threshold"],
        HEADERS,
        [["Pack B", _threshold(in_use, in_use), *_figures(b)]],
        note=RATES_KEY,
        export="anchor_benchmark.paired",
    )

    def against(row: Any, other: Any) -> str:
        found, wrong = more_or_fewer(row.tp - other.tp), more_or_fewer(row.fp - other.fp)
        return f"finds {found}, and flags {wrong} wrongly"

    pack_b = whole[whole["pack"] == "B"].set_index("threshold")
    alike: dict[str, list[str]] = {}
    for threshold, row in pack_b.drop(in_use).iterrows():
        alike.setdefault(against(row, pack_b.loc[in_use]), []).append(cells.percent(threshold))
    others = (f" At {cells.listed(cuts)}, Pack B {does}." for does, cuts in alike.items())
    yield (
        "Too few children are below P25 to set rounded rates side by side, so the exact counts "
        f"decide these comparisons with the table. Pack A {against(a, b)}.{''.join(others)} "
        f"“About as many” is a difference of under {rounding.COUNT_STEP} children."
    )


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


SECTION = Section(
    "The benchmark",
    _compose,
    tuple(
        tolerant(f"anchor_benchmark{part}")
        for part in ("", ".paired", ".operating", ".calibration", ".population")
    ),
)
