"""How well the live bands pick out the children who end the year below P25.

Each function takes one year level's banded person-administrations, as `issued.py` lines them up.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from rt_platform.achievement.tables import AT_RISK, HIGH_RISK
from rt_platform.analysis.evidence.verdict import MET, NO_EVIDENCE, NOT_MET
from rt_platform.analysis.screener.criteria import PACK_B, outcomes
from rt_platform.analysis.screener.rates import rates
from rt_platform.base.intervals import wilson
from rt_platform.base.policy.screening import Screening

AT_RISK_ONCE, HIGH_RISK_ONLY, AT_RISK_TWICE = RULES = ("at_risk", "high_risk", "at_risk_twice")
PAT, RATING_ONLY, NO_OUTCOME = EVIDENCE = ("pat", "rating_only", "none")


def stacked(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([pd.DataFrame(), *frames], ignore_index=True)


def band_accuracy(children: pd.DataFrame, standard: Screening) -> pd.DataFrame:
    """A row for each term, rule and criterion."""
    table = stacked(
        judged.assign(term=term, rule=rule)
        for term, rule, flagged in _under_each_rule(children)
        for judged in _judge(flagged, standard)
    )
    return table if table.empty else table.assign(standard=against_standard(table, standard))


def by_group(children: pd.DataFrame, groups: pd.DataFrame, standard: Screening) -> pd.DataFrame:
    """The at-risk rule within each value of each column of `groups`."""
    return stacked(
        judged.assign(term=term, grouping=grouping, group=group)
        for grouping, values in groups.items()
        for (term, group), members in _at_risk(children).groupby(["term", values])
        for judged in _judge(members, standard)
    )


def _at_risk(children: pd.DataFrame) -> pd.DataFrame:
    return children.assign(flagged=children["band"].isin(AT_RISK), score=children["percentile"])


def _under_each_rule(children: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    before = None
    for term, rows in children.groupby("term"):
        now = _at_risk(rows)
        yield term, AT_RISK_ONCE, now
        yield term, HIGH_RISK_ONLY, now.assign(flagged=rows["band"] == HIGH_RISK)
        if before is not None:
            both = now.merge(before, on="student_id", suffixes=("", "_before"))
            # A child is under a cut twice when their better result is under it.
            better = both[["percentile", "percentile_before"]].max(axis="columns")
            twice = both["flagged"] & both["flagged_before"]
            yield term, AT_RISK_TWICE, both.assign(flagged=twice, score=better)
        before = now[["student_id", "flagged", "percentile"]]


def _judge(children: pd.DataFrame, standard: Screening) -> Iterator[pd.DataFrame]:
    for outcome in outcomes(children, standard.min_students):
        yield rates(outcome, outcome.children[["flagged"]], outcome.children["score"])


def targets(standard: Screening) -> dict[str, float]:
    return {
        "sensitivity": standard.min_sensitivity,
        "specificity": standard.min_specificity,
        "auc": standard.min_auc,
    }


def against_standard(table: pd.DataFrame, standard: Screening) -> pd.Series:
    """Met if every interval clears its target, and not met if one lies wholly under it."""
    wanted = targets(standard).items()
    clears = np.all([table[f"{name}_lower"] >= target for name, target in wanted], axis=0)
    misses = np.any([table[f"{name}_upper"] < target for name, target in wanted], axis=0)
    too_few = table["n"] < standard.min_students
    status = np.select([too_few, misses, clears], [NO_EVIDENCE, NOT_MET, MET], NO_EVIDENCE)
    return pd.Series(status, table.index).mask(table["criterion"] == PACK_B)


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
