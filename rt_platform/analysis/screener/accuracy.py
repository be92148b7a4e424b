"""How well the live bands pick out the children who end the year below P25.

Each function takes one year level's banded person-administrations, as `issued.py` lines them up.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from rt_platform.achievement.tables import AT_RISK, HIGH_RISK
from rt_platform.analysis.screener import teaching
from rt_platform.analysis.screener.criteria import (
    ON_PAT,
    PAT_ADJUSTED,
    SENT,
    Outcome,
    as_sent,
    outcomes,
)
from rt_platform.analysis.screener.rates import rates, sensitivities
from rt_platform.analysis.screener.standard import verdict
from rt_platform.base.intervals import wilson
from rt_platform.base.policy.screening import Screening

AT_RISK_ONCE, AS_SENT = LISTS = ("at_risk", "at_risk_as_sent")
HIGH_RISK_ONLY, AT_RISK_TWICE = STRICTER = ("high_risk", "at_risk_twice")
RULES = (*LISTS, *STRICTER)
PAT, RATING_ONLY, NO_OUTCOME = EVIDENCE = ("pat", "rating_only", "none")


def stacked(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([pd.DataFrame(), *frames], ignore_index=True)


def band_accuracy(children: pd.DataFrame, standard: Screening) -> pd.DataFrame:
    """A row for each term, rule and criterion."""
    untaught = teaching.untaught(children, teaching.jumps(children), in_doubt=True)
    return stacked(
        judged.assign(term=term, rule=rule)
        for term, rule, flagged in _under_each_rule(children.assign(untaught=untaught))
        for judged in _judge(flagged, standard, may_move=rule in LISTS)
    )


def by_group(children: pd.DataFrame, groups: pd.DataFrame, standard: Screening) -> pd.DataFrame:
    """The at-risk rule within each value of each column of `groups`."""
    return stacked(
        _rates(outcome).assign(term=term, grouping=grouping, group=group)
        for grouping, values in groups.items()
        for (term, group), members in _at_risk(children).groupby(["term", values])
        for outcome in outcomes(members, standard.min_students)
    )


def _at_risk(children: pd.DataFrame) -> pd.DataFrame:
    return children.assign(flagged=children["band"].isin(AT_RISK), score=children["percentile"])


def _under_each_rule(children: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    before = None
    for term, rows in children.groupby("term"):
        now = _at_risk(rows)
        yield term, AT_RISK_ONCE, now
        if SENT in rows and rows[SENT].notna().any():
            yield term, AS_SENT, now.assign(**_at_risk(as_sent(rows))[["flagged", "score"]])
        yield term, HIGH_RISK_ONLY, now.assign(flagged=rows["band"] == HIGH_RISK)
        if before is not None:
            both = now.merge(before, on="student_id", suffixes=("", "_before"))
            # A child is under a cut twice when their better result is under it.
            better = both[["percentile", "percentile_before"]].max(axis="columns")
            twice = both["flagged"] & both["flagged_before"]
            yield term, AT_RISK_TWICE, both.assign(flagged=twice, score=better)
        before = now[["student_id", "flagged", "percentile"]]


def _rates(outcome: Outcome) -> pd.DataFrame:
    return rates(outcome, outcome.children[["flagged"]], outcome.children["score"])


def _judge(
    children: pd.DataFrame, standard: Screening, *, may_move: bool
) -> Iterator[pd.DataFrame]:
    """A row for each criterion. Those on PAT alone have a verdict."""
    least, without_teaching = standard.min_students, children.assign(pat=children["untaught"])
    untaught = next(outcomes(without_teaching, least, [PAT_ADJUSTED]), None)
    for outcome in outcomes(children, least):
        row = _rates(outcome)
        if outcome.criterion in ON_PAT:
            row = row.assign(**verdict(row, outcome, untaught, standard, may_move=may_move))
        if untaught and outcome.criterion == PAT_ADJUSTED:
            flags = untaught.children[["flagged"]].to_numpy(float)
            row["sensitivity_untaught"] = sensitivities(untaught, flags)[0]
        yield row


def coverage(children: pd.DataFrame) -> pd.DataFrame:
    """Whether the children who have PAT resemble the rest, on the screener itself."""
    known = [children["below_p25"].notna(), children["p_pack_b"].notna()]
    table = (
        _at_risk(children)
        .assign(evidence=np.select(known, [PAT, RATING_ONLY], NO_OUTCOME))
        .groupby(["term", "evidence"], as_index=False)
        .agg(
            n=("flagged", "size"),
            n_schools=("school_id", "nunique"),
            n_flagged=("flagged", "sum"),
            flag_rate=("flagged", "mean"),
            mean_percentile=("percentile", "mean"),
        )
    )
    lower, upper = wilson(table["flag_rate"], table["n"])
    return table.assign(flag_rate_lower=lower, flag_rate_upper=upper)
