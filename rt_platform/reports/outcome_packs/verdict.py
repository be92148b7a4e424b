"""Does the choice of pack matter? Judged on the same children, from their ratings alone."""

from typing import Any

from rt_platform.analysis.evidence.verdict import MET, NO_EVIDENCE, NOT_MET
from rt_platform.outcomes.tables.anchor import OWN_PAT_LEFT_OUT
from rt_platform.reports import cells, rounding
from rt_platform.reports.blocks import Answer
from rt_platform.reports.outcome_packs.benchmark import base_of, more_or_fewer, rate_cell
from rt_platform.reports.section import Results

SIGNIFICANCE = 0.05
MOST_DIFFERING = 0.05  # of the children, for the packs to agree
_MORE_PAT = "Have more schools sit the end-of-year PAT, and their teachers rate the same children."
_NO_ALL_CLEAR = "Take no all-clear from a rating alone, which misses most children below P25."
_USE_B = "Use Pack B, which covers more children."


def answer(results: Results) -> Answer:
    paired = results["anchor_benchmark.paired"]
    paired = paired[paired["scoring"] == OWN_PAT_LEFT_OUT].sort_values("pack")
    if results.blocked("anchor_benchmark"):
        why = "Some of the data or fits that it needs were refused."
        mend = "Have what is blocked mended. `rt-platform status` gives the cause."
        return Answer("The packs cannot be compared.", why, [mend], NO_EVIDENCE)
    if paired.empty and len(results["anchor_benchmark"]):
        why = "The year was closed without a comparison on the same children."
        return Answer("The packs were not compared.", why, [], NO_EVIDENCE)
    if paired.empty or not rounding.counts(paired["n"].iloc[0]) >= rounding.LEAST_BASE:
        why = "That needs more children who have both PAT and a teacher's rating."
        return Answer("The packs cannot be compared yet.", why, [_MORE_PAT], NO_EVIDENCE)
    a, b = paired.itertuples()
    status, headline, action = _judged(a, b)
    # No count of those who differ: with the side of the limit that it is on, it could be fixed.
    grounds = (
        f"Both packs judge {cells.count(b.n)} children with PAT from a rating alone, and flag "
        f"differently for {'at most' if _are_alike(a, b) else 'over'} "
        f"{cells.percent(MOST_DIFFERING)} of them. {_found(a, b)}"
    )
    is_thin = bool(base_of(b, "recall") < rounding.LEAST_COMPARED)
    misses_most = bool(rounding.parts(b.fn) > rounding.parts(b.tp))
    actions = [action, *[_NO_ALL_CLEAR] * misses_most, *[_MORE_PAT] * is_thin]
    return Answer(headline, grounds, actions, status)


def _are_alike(a: Any, b: Any) -> bool:
    return bool(a.n_right_alone + b.n_right_alone <= MOST_DIFFERING * b.n)


def _judged(a: Any, b: Any) -> tuple[str, str, str]:
    """McNemar's exact test, on the children whom just one pack gets right."""
    from scipy.special import bdtr

    differing = a.n_right_alone + b.n_right_alone
    if 2 * bdtr(min(a.n_right_alone, b.n_right_alone), differing, 0.5) >= SIGNIFICANCE:
        if _are_alike(a, b):
            return MET, "The packs agree on the same children.", _USE_B
        return NO_EVIDENCE, "Neither pack is clearly better on the same children.", _USE_B
    if b.n_right_alone > a.n_right_alone:
        return MET, "Pack B is right more often on the same children.", _USE_B
    ask = "Ask how the schools without PAT rate their children, before relying on Pack B there."
    return NOT_MET, "Pack A is right more often on the same children.", ask


def _found(a: Any, b: Any) -> str:
    if (recall := rate_cell(b, "recall")) == cells.TOO_FEW or recall.text == cells.BLANK:
        return "Too few of them are below P25 to say how many the packs find."
    if rounding.can_compare([base_of(a, "recall"), base_of(b, "recall")]).all():
        return f"Of those below P25, Pack B finds {recall} and Pack A {rate_cell(a, 'recall')}."
    return f"Of those below P25, Pack B finds {recall}. Pack A finds {more_or_fewer(a.tp - b.tp)}."
