"""The bands' accuracy by term, and whether the children with PAT stand for the rest."""

from dataclasses import replace
from typing import Any

import pandas as pd

from rt_platform.analysis.evidence.verdict import MET, NO_EVIDENCE, NOT_MET
from rt_platform.analysis.screener import accuracy
from rt_platform.analysis.screener.criteria import on_best_criterion
from rt_platform.reports import cells, marks, names, rounding
from rt_platform.reports.blocks import Blocks, Figure, Finding, Table, open_question
from rt_platform.reports.cells import Cell
from rt_platform.reports.charts import Chart
from rt_platform.reports.screener import figures
from rt_platform.reports.screener.figures import CRITERIA, RATES, SITTING, rate, span
from rt_platform.reports.section import Results, Section, in_order, tolerant

STANDARDS = {
    MET: Cell("Met", tone="good"),
    NOT_MET: Cell("Not met", tone="bad"),
    NO_EVIDENCE: Cell("Undecided", tone="muted"),
}
RULES = {
    accuracy.AT_RISK_ONCE: "The raw score's band",
    accuracy.HIGH_RISK_ONLY: "High risk only",
    accuracy.AT_RISK_TWICE: "At risk twice running",
}
EVIDENCE = {accuracy.PAT: "PAT", accuracy.RATING_ONLY: "A rating only", accuracy.NO_OUTCOME: "None"}


def _at_risk(table: pd.DataFrame) -> pd.DataFrame:
    return in_order(figures.issued(table), group=None, term=None, criterion=CRITERIA)


def _standard(row: Any, judged: pd.Index) -> Cell:
    shown = STANDARDS.get(row.standard) if row.Index in judged else None
    if shown and pd.notna(row.best_cut):
        return replace(shown, text=f"{shown.text} at the best cut")
    return shown or Cell(cells.BLANK)


def figure(table: pd.DataFrame, target: float | None = None) -> Figure:
    rows = _at_risk(on_best_criterion(table, SITTING))
    data = rows.assign(
        panel=rows["group"],
        series=rows["criterion"].map(CRITERIA),
        label=rows["term"].map(names.term),
        **figures.drawn(rows, "sensitivity"),
    ).dropna(subset="value")
    return Figure(
        "Children who fell behind, and whom the bands found",
        "Each line is a 95% interval, on PAT."
        + (" The dashed line is the standard." if target else ""),
        Chart(
            marks.INTERVALS,
            data,
            "Found, of those behind (%)",
            "Term",
            x_limits=(0, 100),
            reference=target and 100 * target,
        ),
    )


def _compose(results: Results) -> Blocks:
    table = figures.of_the_year(results, "band_accuracy")
    if table.empty:
        yield open_question(
            "Whether the bands find the right children.", "No accuracy could be computed."
        )
        return
    yield figure(table, results.policy.screening.min_sensitivity)
    if len(released := table[table["rule"] == accuracy.AS_SENT]):
        yield (
            f"In {figures.places(released)}, schools were sent the released risk model's bands, "
            "and those are judged here. The raw score's are among the other rules below."
        )
    rows = _at_risk(table)
    judged = on_best_criterion(rows, SITTING).index
    yield Table(
        "The bands against each criterion. A child is flagged at high or moderate risk.",
        ["Year level", "Term", "Criterion"],
        ["Children", "Behind", *RATES.values(), "AUC"],
        [
            [
                *(row.group, names.term(row.term), CRITERIA[row.criterion], cells.count(row.n)),
                *(rate(row, name) for name in ("base_rate", *RATES)),
                figures.auc(row),
                _standard(row, judged),
            ]
            for row in rows.itertuples()
        ],
        remarks=["Standard"],
        note=(
            "Intervals allow for the likeness of schoolmates where there are five schools or more. "
            "Counted PAT understates the screener a little, as one test is itself noisy, so the "
            "verdict is on adjusted PAT where there is one. Pack B rests on teachers' ratings, "
            "and gets no verdict. The standard is judged on the exact intervals."
        ),
        export="band_accuracy",
    )
    yield from _other_rules(figures.best(results, "band_accuracy"))
    yield from _coverage(figures.of_the_year(results, "band_accuracy.coverage"))


def _other_rules(best: pd.DataFrame) -> Blocks:
    rows = in_order(best.drop(figures.issued(best).index), group=None, term=None, rule=RULES)
    yield Table(
        "Other rules for who is flagged.",
        ["Year level", "Term", "Rule"],
        list(RATES.values()),
        [
            [row.group, names.term(row.term), RULES[row.rule], *(rate(row, n) for n in RATES)]
            for row in rows.itertuples()
        ],
        note=figures.ON_BEST,
        export="band_accuracy",
    )
    twice = rows[rows["rule"] == accuracy.AT_RISK_TWICE]
    if (right := span(twice, "ppv")) and (found := span(twice, "sensitivity")):
        yield Finding(
            f"Of children at risk twice running, {right} fell behind.",
            f"Waiting for a second flag would find {found} of those who fall behind.",
        )


def _coverage(coverage: pd.DataFrame) -> Blocks:
    rows = in_order(coverage, group=None, term=None, evidence=EVIDENCE)
    if rows["evidence"].nunique() < 2:
        return
    yield Table(
        "Do the children with PAT resemble the rest? Their screener results, by the outcome known.",
        ["Year level", "Term", "Outcome"],
        ["Children", "Flagged", "Mean percentile"],
        [
            [
                *(row.group, names.term(row.term), EVIDENCE[row.evidence], cells.count(row.n)),
                cells.rate(row.flag_rate, row.flag_rate_lower, row.flag_rate_upper, row.n),
                cells.number(row.mean_percentile, 0),
            ]
            for row in rows[rounding.is_enough(rows["n"])].itertuples()
        ],
        note="Children who resemble their year level have a mean percentile near 50. "
        + cells.unlisted("group"),
        export="band_accuracy.coverage",
    )
    pat, rest = (rows[rows["evidence"] == e] for e in (accuracy.PAT, accuracy.RATING_ONLY))
    both = pat.merge(rest, on=SITTING, suffixes=("", "_rest"))
    unlike = both.query(
        "flag_rate_lower > flag_rate_upper_rest or flag_rate_upper < flag_rate_lower_rest"
    )
    if len(unlike):
        yield open_question(
            "That the figures on PAT hold for all children.",
            f"In {figures.places(unlike)}, children with PAT were flagged at a different rate.",
        )


SECTION = Section(
    "Accuracy by term",
    _compose,
    (
        tolerant("live_bands", "year_level"),
        *(tolerant(f"band_accuracy{part}") for part in ("", ".coverage", ".absent")),
        # Read only so that the page says why a criterion is absent.
        tolerant("anchor_truth.provenance", "truth_source"),
        tolerant("outcome_pack_b.decisions", "decision"),
    ),
)
