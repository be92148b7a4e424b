"""Pack B against anchor truth, with each child's own PAT and without it."""

from collections.abc import Iterator

import pandas as pd

from rt_platform.base.policy.outcomes import Outcomes
from rt_platform.outcomes.rates import rate
from rt_platform.outcomes.tables.anchor import OWN_PAT_LEFT_OUT, WITH_OWN_PAT
from rt_platform.outcomes.tables.columns import HIGH_FLAG, NO_FLAG, REVIEW
from rt_platform.outcomes.tables.eligibility import HAS_BOTH
from rt_platform.reports import cells, crowds, marks, names
from rt_platform.reports.blocks import (
    Blocks,
    Entries,
    Figure,
    Finding,
    Notice,
    Subheading,
    Table,
    open_question,
)
from rt_platform.reports.cells import HIDDEN, Cell
from rt_platform.reports.charts import Chart
from rt_platform.reports.disclosure import Parts, merged, shown_cuts
from rt_platform.reports.outcome_packs import anchor, confusion, decisions, packs
from rt_platform.reports.section import Results, Section, in_order, tolerant

SCORINGS = {WITH_OWN_PAT: "Scored with their own PAT", OWN_PAT_LEFT_OUT: "Own PAT left out"}
RATES_KEY = (
    "Precision is the share of flagged children who are below P25, recall the share of children "
    "below P25 who are flagged, and specificity the share of the rest who are not."
)


def calibration_figure(calibration: pd.DataFrame) -> Figure:
    rows = calibration[calibration["pack"] == "B"]
    bins = rows.assign(panel=rows["scoring"].map(SCORINGS), series="")
    points = crowds.each(bins, ["panel", "series"], _joined_bins)
    return Figure(
        "Calibration of Pack B",
        "Dots on the dashed line are probabilities that come true as often as they should. Above "
        "it, the pack understates risk. Lines are 95% intervals, and thin bins are joined.",
        Chart(
            marks.POINTS,
            in_order(points, panel=SCORINGS.values()),
            "Predicted probability of being below P25",
            "Share truly below P25",
            x_limits=(-0.02, 1.02),
            y_limits=(-0.02, 1.02),
            diagonal=True,
        ),
    )


def _joined_bins(bins: pd.DataFrame) -> pd.DataFrame:
    sides = pd.DataFrame({"below": bins["n_below_p25"], "rest": bins["n"] - bins["n_below_p25"]})
    sums = sides.assign(x=bins["predicted"] * bins["n"]).groupby(merged(sides)).sum()
    n = sums["below"] + sums["rest"]
    observed = pd.DataFrame(rate("value", sums["below"], n)).set_axis(
        ["value", "lower", "upper"], axis="columns"
    )
    # Coarse, so that no count can be measured off the page and set against the tables.
    return (observed.assign(x=sums["x"] / n) * 50).round() / 50


def _compose(results: Results) -> Blocks:
    benchmark = results["anchor_benchmark"]
    if benchmark.empty:
        return
    yield (
        "Pack B's flags are compared with anchor truth, among conclusive children who have PAT. "
        "Scoring a child with the very PAT result that defines their truth flatters the pack. "
        "Leaving it out shows how the pack treats children who have only a rating."
    )
    for scoring, title in SCORINGS.items():
        own = benchmark[(benchmark["pack"] == "B") & (benchmark["scoring"] == scoring)]
        if own["n"].any():
            yield Subheading(title)
            yield from _scoring(results, scoring, own)
    yield Subheading("Calibration")
    yield calibration_figure(results["anchor_benchmark.calibration"])


def _scoring(results: Results, scoring: str, benchmark: pd.DataFrame) -> Blocks:
    rules = results.policy.outcomes
    rows = confusion.matrices(benchmark, rules.operating_threshold, scoring == WITH_OWN_PAT)
    rated_hidden = packs.eligible(results[packs.ELIGIBILITY.table]).count(HAS_BOTH) is None
    rounded = anchor.is_anchored_hidden(results) if scoring == WITH_OWN_PAT else rated_hidden
    in_use = rows[rows["threshold"] == rules.operating_threshold].iloc[0]
    if not in_use["tp_shown"]:
        yield Notice(
            "Much of this is hidden.",
            "At the threshold in use, a cell holds too few children to publish. Those who may see "
            "children's records can export the whole table.",
        )
    yield Table(
        f"Flags against anchor truth: {names.inline(SCORINGS[scoring])}.",
        ["Year level", "Threshold"],
        [
            *("Rightly flagged", "Wrongly flagged", "Missed", "Rightly cleared"),
            *("Precision", "Recall", "Specificity"),
        ],
        list(confusion.table_rows(rows, rounded)),
        note=f"{RATES_KEY} A year level's row is left out if all its counts would be hidden.",
        export="anchor_benchmark",
    )
    whole = {row.threshold: row for row in rows[rows["year_level"] == confusion.ALL].itertuples()}
    rates = {
        cut: [confusion.rate_cell(row, name) for name in ("precision", "recall")]
        for cut, row in whole.items()
    }
    operating = results["anchor_benchmark.operating"]
    operating = operating[(operating["pack"] == "B") & (operating["scoring"] == scoring)]
    decided = decisions.by_pack(results)["B"] if scoring == WITH_OWN_PAT else None
    half_shown = [cut for cut, row in whole.items() if row.tp_shown != row.fp_shown]
    yield Table(
        "What each threshold would ask of schools.",
        ["Threshold"],
        ["Conclusive children", "Flagged", "For review", "Precision", "Recall"],
        [[*row, *rates[cut]] for cut, row in _workload(operating, decided, rules, half_shown)],
        note="The threshold in bold is the one in use.",
        export="anchor_benchmark.operating",
    )
    yield _finding(scoring, *rates[rules.operating_threshold])


def _workload(
    operating: pd.DataFrame, decided: Parts | None, rules: Outcomes, half_shown: list[float]
) -> Iterator[tuple[float, Entries]]:
    """`decided` is the table of decisions, if it counts the same flags: its hidden stay so.

    At a threshold in `half_shown`, the number of flags would complete a confusion matrix.
    """
    first = operating.iloc[0]
    flagged = operating.set_index("threshold")["n_high_flag"].to_dict()
    flagged[rules.review_threshold] = (operating["n_high_flag"] + operating["n_review"])[
        operating["selected"]
    ].item()
    wanted = list(dict.fromkeys([rules.operating_threshold, rules.review_threshold, *flagged]))
    total: int | None = first["n_operational"]
    if decided:
        total = decided.count(HIGH_FLAG, REVIEW, NO_FLAG)
        if decided.count(HIGH_FLAG) is None:
            wanted = []
        elif decided.count(REVIEW) is None:
            wanted = [cut for cut in wanted if cut >= rules.operating_threshold]
    above = pd.Series(flagged).to_frame("n").loc[[c for c in wanted if c not in half_shown]]
    shown = shown_cuts(above, pd.Series({"n": first["n_operational"]}))
    for row in operating.itertuples():
        known = row.threshold in shown
        no_band = row.threshold <= rules.review_threshold
        review = row.n_review if no_band or (known and rules.review_threshold in shown) else None
        counts = [row.n_high_flag if known else None, review]
        yield (
            row.threshold,
            [
                Cell(cells.percent(row.threshold), tone="strong" if row.selected else ""),
                cells.count(total) if decided else cells.about(total),
                *(cells.count(n, total if decided else None) for n in counts),
            ],
        )


def _finding(scoring: str, precision: Cell, recall: Cell) -> Finding:
    who = "With their own PAT" if scoring == WITH_OWN_PAT else "From a rating alone"
    known = [
        sentence.format(cell)
        for cell, sentence in (
            (recall, "the flags find {} of children below P25"),
            (precision, "the flag is right for {} of those flagged"),
        )
        if cell is not HIDDEN and cell.text != cells.BLANK
    ]
    if scoring == WITH_OWN_PAT:
        figures = f" {who}, {', and '.join(known)}." if known else ""
        return open_question(
            "That agreement with a child's own PAT validates the pack.",
            f"That PAT is both an input and the truth.{figures}",
        )
    if not known:
        return open_question(
            "How well a rating alone finds children at risk.",
            "The counts are too small to publish.",
        )
    return Finding(
        f"{who}, {known[0]}.",
        "".join(f"{names.words(text)}. " for text in known[1:])
        + "This is the fair test of Pack B.",
        leads=True,
    )


SECTION = Section(
    "The benchmark",
    _compose,
    (
        tolerant("anchor_benchmark"),
        tolerant("anchor_benchmark.operating"),
        tolerant("anchor_benchmark.calibration"),
        *decisions.READS,
    ),
)
