"""M0 beside A2 and the risk model, at the same workload."""

from typing import Any

import pandas as pd

from rt_platform.analysis.screener.cuts import A2, M0, RISK_MODEL
from rt_platform.reports import cells, names, rounding
from rt_platform.reports.blocks import Blocks, Finding, Table, open_question
from rt_platform.reports.cells import Cell
from rt_platform.reports.screener import figures
from rt_platform.reports.screener.figures import RATES, SCORES, places, rate, span
from rt_platform.reports.section import Results, Section, in_order, tolerant

_RIVALS = {RISK_MODEL: "the risk model", A2: "A2"}


def _gain(row: Any) -> Cell:
    if row.score == M0 or pd.isna(row.gain):
        return Cell(cells.BLANK)
    gain = rounding.rates(row.gain, row.n_low)
    lower, upper = rounding.intervals(row.gain_lower, row.gain_upper, row.n_low)
    return (
        cells.TOO_FEW if pd.isna(gain) else cells.estimate(100 * gain, 100 * lower, 100 * upper, 0)
    )


def _finding(name: str, own: pd.DataFrame, band: pd.DataFrame) -> Finding:
    better, worse = own[own["gain_lower"] > 0], own[own["gain_upper"] < 0]
    grounds = "Too few children fell behind to give the figures."
    if found := span(own, "sensitivity"):
        grounds = f"With as many flags it finds {found}, against {span(band, 'sensitivity')}."
    if len(worse):
        grounds += f" It is clearly worse in {places(worse)}."
    claim = f"{name} finds more of those who fall behind than the band does."
    if better.empty:
        return open_question(f"That {claim}", grounds)
    if len(better) < len(own):
        grounds += f" The gain is clear only in {places(better)}."
    return Finding(names.words(claim), grounds)


def _compose(results: Results) -> Blocks:
    yield (
        "The bands come from the raw score, M0, which counts an item that a child never reached "
        "as wrong. A2 does not. The risk model weighs the two, and each child's risk comes from a "
        "model that was fitted without them: on other schools, or in an earlier year. Neither A2 "
        "nor the risk model reads a response time, and neither changes a band."
    )
    scores = in_order(
        figures.best(results, "band_accuracy.scores"), group=None, term=None, score=SCORES
    )
    yield Table(
        "Each score, flagging as many children as the live band did.",
        ["Year level", "Term", "Score"],
        [RATES["sensitivity"], "Points more than the band", RATES["ppv"], "AUC"],
        [
            [
                *(row.group, names.term(row.term), SCORES[row.score]),
                *(rate(row, "sensitivity"), _gain(row), rate(row, "ppv"), figures.auc(row)),
            ]
            for row in scores.itertuples()
        ],
        note="On adjusted Pack B where there is one, and otherwise on PAT.",
        export="band_accuracy.scores",
    )
    for score, name in _RIVALS.items():
        if len(own := scores[scores["score"] == score]):
            yield _finding(name, own, scores[scores["score"] == M0])
    if scores.empty and len(results["screener_risk"]):
        yield (
            "A frozen risk model has scored this year's children. It can be judged once their "
            "outcomes arrive."
        )


SECTION = Section(
    "The raw score beside A2 and the risk model",
    _compose,
    (tolerant("band_accuracy.scores"), tolerant("screener_risk", "term")),
)
