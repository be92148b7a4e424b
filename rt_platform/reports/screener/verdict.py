"""Does the screener work, and what should the board do?"""

from collections.abc import Iterator

import pandas as pd

from rt_platform.analysis.evidence.verdict import MET, NO_EVIDENCE, NOT_MET
from rt_platform.analysis.screener.accuracy import AT_RISK_ONCE, targets
from rt_platform.analysis.screener.criteria import ANCHOR_TRUTH
from rt_platform.analysis.screener.cuts import M0, RISK_MODEL
from rt_platform.reports import cells, names
from rt_platform.reports.blocks import Answer, Blocks
from rt_platform.reports.screener import fairness, figures
from rt_platform.reports.screener.figures import SITTING, places, span
from rt_platform.reports.section import Results, Section
from rt_platform.reports.tables import BLOCKED

_SHORTFALLS = {
    "sensitivity": "find too few of those who fall behind",
    "specificity": "flag too many of the others",
    "auc": "rank children too loosely",
}


def judged_sittings(results: Results) -> pd.DataFrame:
    """The at-risk rule on the best criterion. Teachers' ratings alone cannot overrule PAT."""
    best = figures.best(results, "band_accuracy")
    best = best[best["rule"] == AT_RISK_ONCE].reset_index(drop=True)
    everything = figures.of_the_year(results, "band_accuracy")
    by_pat = everything.query(f"criterion == '{ANCHOR_TRUTH}' and rule == '{AT_RISK_ONCE}'")
    pat_says = best[SITTING].merge(by_pat, how="left")["standard"]
    disputed = (best["standard"] == MET) & (pat_says == NOT_MET)
    return best.assign(standard=best["standard"].mask(disputed, NO_EVIDENCE))


def answer(results: Results) -> Answer:
    judged = judged_sittings(results)
    lacks = results["band_accuracy.absent"]
    blocked = bool(
        results.blocked("live_bands", "band_accuracy") or (lacks["status"] == BLOCKED).any()
    )
    mend = "Have the blocked data mended. `rt-platform status` gives the cause."
    if judged.empty and blocked:
        why = "Some of the data that it needs were refused."
        return Answer("The screener cannot be judged.", why, [mend], NO_EVIDENCE)
    if judged.empty:
        return Answer(
            "The screener cannot be judged yet.",
            "That needs children who have both a band and an end-of-year outcome.",
            [
                "Treat a band as a prompt to look at a child, and not as a finding.",
                "Arrange end-of-year PAT in five schools or more, and teachers' ratings in all.",
            ],
            NO_EVIDENCE,
        )
    unjudged = _unjudged_levels(results, judged)
    status, headline = _headline(set(judged["standard"]), bool(unjudged) or blocked)
    gaps = [f"{unjudged} could not be judged."] if unjudged else []
    gaps += ["This leaves out the data that are blocked."] * blocked
    actions = [*[mend] * blocked, *_actions(results, judged)]
    return Answer(headline, " ".join([*gaps, *_grounds(results, judged)]), actions, status)


def _unjudged_levels(results: Results, judged: pd.DataFrame) -> str:
    levels = set(results["live_bands"]["year_level"]) - set(judged["year_level"])
    return cells.listed(map(names.level, sorted(levels)))


def _headline(standards: set[str], has_gaps: bool) -> tuple[str, str]:
    if NOT_MET in standards:
        meets = (
            "meets the standard only in part" if MET in standards else "does not meet the standard"
        )
        return NOT_MET, f"The screener {meets}."
    if standards == {MET} and not has_gaps:
        return MET, "The screener meets the standard."
    if MET in standards:
        return NO_EVIDENCE, "The screener meets the standard in part; the rest is not yet known."
    return NO_EVIDENCE, "There is too little evidence to say that the screener meets the standard."


def _grounds(results: Results, judged: pd.DataFrame) -> Iterator[str]:
    standard = results.policy.screening
    if found := span(judged, "sensitivity"):
        yield (
            f"The bands flagged {span(judged, 'flag_rate')} of children, and found {found} of "
            "those who ended the year in the lowest quarter of the PAT norm. The standard is "
            f"{cells.percent(standard.min_sensitivity)}."
        )
    if right := span(judged, "ppv"):
        yield f"Of the flags, {right} were right."
    failed = judged[judged["standard"] == NOT_MET]
    if len(failed):
        faults = cells.listed(
            _SHORTFALLS[name]
            for name, target in targets(standard).items()
            if (failed[f"{name}_upper"] < target).any()
        )
        yield f"The bands clearly fall short in {places(failed)}: they {faults}."
    if len(open_ := judged[judged["standard"] == NO_EVIDENCE]):
        yield f"In {places(open_)} the evidence does not settle it."


def _actions(results: Results, judged: pd.DataFrame) -> Iterator[str]:
    standard = results.policy.screening
    missing = judged[judged["sensitivity"] < standard.min_sensitivity]
    if len(missing):
        yield (
            "Tell schools that “low risk” is not an all-clear. Teachers should act on their own "
            "concerns, and on the second looks in their lists."
        )
        proposals = figures.best(results, "band_accuracy.proposals")
        wider = proposals[proposals["score"] == M0].merge(missing[SITTING])
        if workload := span(wider, "flag_rate"):
            yield (
                f"Decide whether schools can follow up {workload} of children. Raising the cut "
                f"that far would find about {cells.percent(standard.min_sensitivity)} of those "
                "who fall behind. Section 3 has the cuts."
            )
    scores = figures.best(results, "band_accuracy.scores")
    risk = scores[scores["score"] == RISK_MODEL]
    if (risk["gain_lower"] > 0).any() and (found := span(risk, "sensitivity")):
        yield (
            "Trial the risk model beside next year's bands. With no more flags it would have "
            f"found {found} of those who fall behind. Section 4 compares them."
        )
    if fairness.concerns(results):
        yield "Ask why the bands treat some groups differently. Section 5 names them."
    if (judged["standard"] == NO_EVIDENCE).any():
        yield "Have more schools sit the end-of-year PAT, so that the open cases can be settled."
    if (judged["standard"] == MET).all():
        yield "Keep the present cuts, and judge them again next year."


def _compose(results: Results) -> Blocks:
    standard = results.policy.screening
    yield (
        "A child is flagged when their band is high or moderate risk. A child falls behind when "
        "they end the year under the 25th percentile of the national norm for PAT, the "
        "Progressive Achievement Test. The screener works if those are mostly the same children."
    )
    yield (
        f"The standard asks it to find {cells.percent(standard.min_sensitivity)} of those who "
        f"fall behind (its sensitivity), to leave {cells.percent(standard.min_specificity)} of "
        f"the others unflagged (its specificity), and to have an AUC of {standard.min_auc:g}. The "
        "AUC is the chance that a child who falls behind scores under one who does not; 0.5 is a "
        "coin toss. The standard is met when all three intervals clear their targets, and not "
        "met when any lies wholly under its target. Otherwise it is undecided."
    )
    yield (
        "Only some children sit PAT. Pack B adds teachers' ratings, to give nearly every child a "
        "probability of falling behind. Those probabilities are cautious, which makes any "
        "screener look worse than it is, so the verdict uses them adjusted for that. Teachers "
        "may have seen the bands before they rated, which would flatter the screener. PAT is "
        "free of that, so the standard is never called met where PAT shows otherwise."
    )


SECTION = Section("The standard", _compose)
