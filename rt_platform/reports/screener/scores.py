"""M0 beside A2 and the risk model, at the same workload."""

from typing import Any

import numpy as np
import pandas as pd

from rt_platform.analysis.screener.criteria import ANCHOR_TRUTH
from rt_platform.analysis.screener.cuts import A2, M0, RISK_MODEL
from rt_platform.reports import cells, names, rounding
from rt_platform.reports.blocks import Blocks, Finding, Table, open_question
from rt_platform.reports.cells import Cell
from rt_platform.reports.screener import figures, teaching
from rt_platform.reports.screener.figures import RATES, SCORES, places, rate, span
from rt_platform.reports.section import Results, Section, in_order, tolerant

_RIVALS = {RISK_MODEL: "the risk model", A2: "A2"}


def _gain(row: Any) -> Cell:
    if row.score == M0 or pd.isna(row.gain):
        return Cell(cells.BLANK)
    gain = np.array([row.gain, row.gain_lower, row.gain_upper])
    is_counted = row.criterion == ANCHOR_TRUTH
    if rate(row, "sensitivity") == cells.TOO_FEW or (
        is_counted and not rounding.can_compare(row.n_low)
    ):
        return cells.TOO_FEW
    value, lower, upper = 100 * (rounding.gaps(gain, row.n_low) if is_counted else gain)
    return cells.estimate(value, lower, upper, 0)


def _finding(name: str, own: pd.DataFrame, band: pd.DataFrame) -> Finding:
    better, worse = own[own["gain_lower"] > 0], own[own["gain_upper"] < 0]
    grounds = "Too few children fell behind to give the figures."
    are_comparable = (own["criterion"] != ANCHOR_TRUTH) | rounding.can_compare(own["n_low"])
    if are_comparable.all() and (found := span(own, "sensitivity")):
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
        "nor the risk model reads a response time, and neither changes a live band."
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
        note=f"{figures.ON_BEST}{teaching.allowance(results)}",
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
