"""Does the screener work, and what should the board do?"""

import math
from collections.abc import Iterator

import pandas as pd

from rt_platform.analysis.evidence.verdict import MET, NO_EVIDENCE, NOT_MET
from rt_platform.analysis.screener.accuracy import AS_SENT
from rt_platform.analysis.screener.cuts import M0, RISK_MODEL
from rt_platform.analysis.screener.standard import targets
from rt_platform.reports import cells, names
from rt_platform.reports.blocks import Answer, Blocks
from rt_platform.reports.screener import fairness, figures, teaching
from rt_platform.reports.screener.figures import SITTING, places, span
from rt_platform.reports.section import Results, Section
from rt_platform.reports.tables import BLOCKED

_SHORTFALLS = {
    "sensitivity": "find too few of those who fall behind",
    "specificity": "flag too many of the others",
    "auc": "rank children too loosely",
}


def judged_sittings(results: Results) -> pd.DataFrame:
    """The list that schools were sent, on PAT alone."""
    return figures.issued(figures.best(results, "band_accuracy")).reset_index(drop=True)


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
            "That needs children who have both a band and an end-of-year PAT result. Teachers see "
            "the bands, so their ratings cannot judge them.",
            [
                "Treat a band as a prompt to look at a child, and not as a finding.",
                "Arrange end-of-year PAT in five schools or more, and teachers' ratings in all.",
            ],
            NO_EVIDENCE,
        )
    unjudged = _unjudged_levels(results, judged)
    status, headline = _headline(judged, bool(unjudged) or blocked)
    gaps = [f"{unjudged} could not be judged."] if unjudged else []
    gaps += ["This leaves out the data that are blocked."] * blocked
    actions = [*[mend] * blocked, *_actions(results, judged)]
    return Answer(headline, " ".join([*gaps, *_grounds(results, judged)]), actions, status)


def _unjudged_levels(results: Results, judged: pd.DataFrame) -> str:
    levels = set(results["live_bands"]["year_level"]) - set(judged["year_level"])
    return cells.listed(map(names.level, sorted(levels)))


def _headline(judged: pd.DataFrame, has_gaps: bool) -> tuple[str, str]:
    standards = set(judged["standard"])
    if NOT_MET in standards:
        meets = (
            "meets the standard only in part" if MET in standards else "does not meet the standard"
        )
        return NOT_MET, f"The screener {meets}."
    if standards == {MET} and not has_gaps:
        if judged["best_cut"].notna().any():
            return MET, "The screener can meet the standard, but not at its present cut."
        return MET, "The screener meets the standard."
    if MET in standards:
        return NO_EVIDENCE, "The screener meets the standard in part; the rest is not yet known."
    return NO_EVIDENCE, "There is too little evidence to say that the screener meets the standard."


def _grounds(results: Results, judged: pd.DataFrame) -> Iterator[str]:
    standard = results.policy.screening
    if found := span(judged, "sensitivity"):
        flagged = span(judged, "flag_rate")
        yield (
            f"Among children with PAT, the bands {flagged and f'flagged {flagged}, and '}found "
            f"{found} of those who ended the year in the lowest quarter of the norm. The standard "
            f"is {cells.percent(standard.min_sensitivity)}."
        )
    if right := span(judged, "ppv"):
        yield f"Of the flags, {right} were right."
    helped = judged.merge(teaching.helped(results)[SITTING]).dropna(subset="sensitivity_untaught")
    if len(helped):
        yield (
            f"Being flagged helped in {places(helped)}. Of those who would have fallen behind "
            f"without that help, the bands found about "
            f"{cells.span(helped['sensitivity_untaught'], cells.percent)} there."
        )
    moved = judged["best_cut"].notna()
    too_few = judged["flag_rate"] < judged["base_rate"]
    for rows, many in ((judged[moved & too_few], "few"), (judged[moved & ~too_few], "many")):
        if len(rows):
            yield (
                f"In {places(rows)} the cut does not suit: it flags too {many} children for even "
                "a perfect screener to meet the standard. The verdict there is at the best cut."
            )
    failed = judged["standard"] == NOT_MET
    if len(short := judged[failed & ~moved]):
        faults = cells.listed(
            _SHORTFALLS[name]
            for name, target in targets(standard).items()
            if (short[f"{name}_upper"] < target).any()
        )
        yield f"The bands clearly fall short in {places(short)}: they {faults}."
    if (failed & moved).any():
        yield f"In {places(judged[failed & moved])} it clearly falls short at every cut."
    taught = judged["teaching_may_explain"].eq(True).fillna(False)
    if taught.any():
        yield (
            f"In {places(judged[taught])} the bands fall short as they stand, but extra teaching "
            "of flagged children cannot be ruled out as the cause (section 6)."
        )
    if len(open_ := judged[(judged["standard"] == NO_EVIDENCE) & ~taught]):
        yield f"In {places(open_)} the evidence does not settle it."


def _actions(results: Results, judged: pd.DataFrame) -> Iterator[str]:
    standard = results.policy.screening
    missing = judged[judged["sensitivity"] < standard.min_sensitivity]
    if len(missing):
        yield (
            "Tell schools that “low risk” is not an all-clear. Teachers should act on their own "
            "concerns, and on the second looks in their lists."
        )
    mendable = judged["best_cut"].notna() & (judged["standard"] == MET)
    if len(moved := judged[mendable]):
        found, unflagged = (
            cells.span(moved[f"best_{name}"], cells.percent)
            for name in ("sensitivity", "specificity")
        )
        yield (
            f"Move the cut in {places(moved)} to percentile {cells.span(moved['best_cut'], str)}. "
            f"That would find about {found} of those who fall behind, and leave about "
            f"{unflagged} of the others unflagged."
        )
    yield from _raising_the_cut(results, missing[~mendable[missing.index]])
    scores = figures.best(results, "band_accuracy.scores")
    risk = scores[scores["score"] == RISK_MODEL].merge(
        judged.loc[judged["rule"] != AS_SENT, SITTING]
    )
    if (risk["gain_lower"] > 0).any() and (found := span(risk, "sensitivity")):
        yield (
            "Trial the risk model beside next year's bands. With no more flags it would have "
            f"found {found} of those who fall behind. Section 4 compares them."
        )
    if fairness.concerns(results):
        yield "Ask why the bands treat some groups differently. Section 5 names them."
    yield from _more_pat(results, judged[judged["standard"] == NO_EVIDENCE])
    if (judged["standard"] == MET).all() and not mendable.any():
        yield "Keep the present cuts, and judge them again next year."


def _raising_the_cut(results: Results, missing: pd.DataFrame) -> Iterator[str]:
    standard = results.policy.screening
    now = missing.assign(score=(missing["rule"] == AS_SENT).map({True: RISK_MODEL, False: M0}))
    wider = figures.best(results, "band_accuracy.proposals").merge(
        now[[*SITTING, "score", "flag_rate"]], on=[*SITTING, "score"], suffixes=("", "_now")
    )
    wider = wider[wider["flag_rate"] > wider["flag_rate_now"]]
    workload, kept = span(wider, "flag_rate"), span(wider, "specificity")
    if workload and kept:
        today = span(missing.merge(wider[SITTING]), "specificity")
        yield (
            f"Decide whether schools can follow up {workload} of children. Raising the cut that "
            f"far would find about {cells.percent(standard.min_sensitivity)} of those who fall "
            f"behind. It would leave {kept} of the others unflagged"
            f"{today and f', against {today} now'}; the standard asks for "
            f"{cells.percent(standard.min_specificity)}. Section 3 has the cuts."
        )


def _more_pat(results: Results, open_: pd.DataFrame) -> Iterator[str]:
    """How many more would settle each year level's open terms, if it has that many."""
    banded = figures.of_the_year(results, "band_accuracy.coverage").groupby(SITTING)["n"].sum()
    open_ = open_.join(banded.rename("banded"), on=SITTING)
    in_reach = (open_["more_pat_needed"] <= open_["banded"] - open_["n"]).fillna(False)
    if in_reach.any():
        yield (
            "Have more children sit the end-of-year PAT, in more schools. If the figures hold, "
            f"settling the verdict takes {_needs(open_[in_reach])}."
        )
    if len(beyond := open_[~in_reach]):
        needs = _needs(beyond.dropna(subset="more_pat_needed"))
        yield f"Judge {places(beyond)} again next year." + (
            needs
            and f" If the figures hold, settling the verdict takes {needs}: more than are left to "
            "sit PAT."
        )


def _needs(open_: pd.DataFrame) -> str:
    def rounded_up(n: int) -> str:
        step = 10 ** max(len(str(int(n))) - 2, 1)
        return f"{math.ceil(n / step) * step:,}"

    return cells.listed(
        f"about {cells.span(rows['more_pat_needed'], rounded_up)} more children in {places(rows)}"
        for _, rows in open_.groupby("group")
    )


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
        "Teachers see the bands, so their ratings cannot judge them. The verdict, the proposed "
        "cuts and every gain rest on PAT alone, adjusted for the noise of one test. Flagged "
        "children may have had extra teaching, so the standard is not met only if it is also "
        "missed with the effect of that taken out. Where so many or so few children fell behind "
        "that no screener could meet the standard at the present cut, the best cut is judged."
    )


SECTION = Section("The standard", _compose)
