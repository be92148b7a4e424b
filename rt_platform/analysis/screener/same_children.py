"""Which children to follow from one term to the next, and how they differ from all who sat."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from rt_platform.achievement.tables import AT_RISK

WHOLE_SCHOOL = 0.8  # a school with this share of its children back did not pick them
PICKED = 0.5  # those who are back were picked, if this much more of them had been at risk
LEAST_RELIABILITY = 0.1


@dataclass(frozen=True)
class Step:
    """A term, the one that it is compared with, and the children who are followed."""

    previous: str
    term: str
    children: pd.Series
    is_retest: bool


def steps(sittings: pd.DataFrame) -> Iterator[Step]:
    """`sittings` has each child's term, school and band. No term is compared with a retest.

    Children who were picked for their low scores would rise by chance alone. So schools that
    retested are left out, and a term that is mostly theirs has no children to follow.
    """
    (previous, before), *later = sittings.groupby(sittings["term"].astype(str))
    for term, now in later:
        back = before["student_id"].isin(now["student_id"])
        share = back.groupby(before["school_id"], dropna=False, observed=True).transform("mean")
        partly = (share > 0) & (share < WHOLE_SCHOOL)
        at_risk = before["band"].isin(AT_RISK).astype(float)
        picked = at_risk[partly & back].mean() - at_risk[partly & ~back].mean() > PICKED
        followed = back & ~(partly & picked)
        is_retest = 2 * followed.sum() < back.sum()
        children = before.loc[followed & (not is_retest), "student_id"]
        yield Step(str(previous), str(term), children, bool(is_retest))
        if not is_retest:
            previous, before = term, now


def departure(scores: pd.DataFrame, children: pd.Series) -> tuple[float, float]:
    """How far these children's mean θ lies from that of all in a term's A2 `scores`, with its
    variance. Each score is shrunk towards the term's mean, so the gap is divided by reliability.
    """
    own = scores[scores["student_id"].isin(children)]
    if len(own) in (0, len(scores)):
        return 0.0, 0.0
    variance = scores["mean"].var(ddof=0) + (scores["sd"] ** 2).mean()
    reliability = max(1 - (own["sd"] ** 2).mean() / variance, LEAST_RELIABILITY)
    gap = (own["mean"].mean() - scores["mean"].mean()) / reliability
    return gap, variance / reliability * (1 / len(own) - 1 / len(scores))
