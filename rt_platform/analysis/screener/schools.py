"""Each school's counts, and whether they differ from the other schools' by more than chance."""

from typing import Any

import numpy as np
import pandas as pd

from rt_platform.achievement.tables import AT_RISK
from rt_platform.analysis.screener.list_tables import BANDED, HELD, SIT_AGAIN
from rt_platform.analysis.screener.school_tables import SCHOOL_SUMMARY

COUNTS = [column.name for column in SCHOOL_SUMMARY.columns if column.kind == "integer"]
COMPLETE_SHARE = 0.8  # of a year level's children, with a band
FEWEST_IN_A_GROUP = 5  # so many who must sit again, or are held, are no stray absence
COMPARED_SHARE = 0.5  # a school that screened no more than this may have picked whom to test
TAIL = 0.001  # on each side: a funnel plot's usual 99.8% limits


def school_summary(listed: pd.DataFrame) -> pd.DataFrame:
    """From one term's school lists. A child with no school is left out."""
    banded, at_risk = listed["status"] == BANDED, listed["band"].isin(AT_RISK)
    before = listed["band_before"].isin(AT_RISK)
    counted = {
        "enrolled": 1,
        "screened": banded,
        "sit_again": listed["status"] == SIT_AGAIN,
        "held": listed["status"] == HELD,
        "provisional": banded & listed["provisional"].fillna(False),
        "at_risk": at_risk,
        "at_risk_before": banded & before,
        "still_at_risk": at_risk & before,
        "newly_at_risk": at_risk & listed["band_before"].notna() & ~before,
    }
    levels = listed.assign(**counted).groupby(["school_id", "year_level"], observed=True)
    return levels[COUNTS].sum().assign(region=levels["region"].first()).reset_index()


def is_incomplete(summary: pd.DataFrame) -> pd.Series:
    """For each school's year level."""
    waiting = summary["sit_again"] + summary["held"] >= FEWEST_IN_A_GROUP
    return waiting | (summary["screened"] < COMPLETE_SHARE * summary["enrolled"])


def limits(n: Any, marked: int, total: int) -> tuple[np.ndarray, np.ndarray]:
    """Of `n` children drawn from a `total` with so many `marked`, the counts that chance passes
    with a probability of at most TAIL. They run between whole numbers, to give a smooth line.
    """
    from scipy.stats import hypergeom

    sizes, place = np.unique(np.asarray(n, int), return_inverse=True)
    drawn = hypergeom(total, marked, sizes)

    def quantile(share: float) -> np.ndarray:
        count = drawn.ppf(share)
        return count - (drawn.cdf(count) - share) / drawn.pmf(count)

    return quantile(TAIL)[place], quantile(1 - TAIL)[place] + 1


def compared(summary: pd.DataFrame) -> pd.DataFrame:
    """A row for each school that screened most of a year level, with the counts of such levels.

    `need` and `change` are 1 above the limits of chance, −1 below them, and otherwise 0.
    """
    rows = summary[summary["screened"] > COMPARED_SHARE * summary["enrolled"]]
    levels = rows.groupby("year_level", observed=True)[["at_risk", "screened"]].transform("sum")
    rows = rows.assign(expected=rows["screened"] * levels["at_risk"] / levels["screened"])
    schools = rows.groupby("school_id", observed=True)[[*COUNTS, "expected"]].sum().astype(float)
    n, at_risk = schools["screened"], schools["at_risk"]
    # With fixed cuts the year levels' shares differ, and a school's mix of them is no finding.
    allowance = (n * at_risk.sum() / max(n.sum(), 1) - schools["expected"]).round()
    adjusted = (at_risk + allowance).clip(0, n)
    lower, upper = limits(n, int(at_risk.sum()), int(n.sum()))
    newly, left = schools["newly_at_risk"], schools["at_risk_before"] - schools["still_at_risk"]
    moved = limits(newly + left, int(newly.sum()), int(newly.sum() + left.sum()))
    return schools.assign(
        adjusted=adjusted,
        least=(np.ceil(lower) - allowance).clip(0, n),
        most=(np.floor(upper) - allowance).clip(0, n),
        need=_side(adjusted, lower, upper),
        change=_side(newly, *moved),
    )


def _side(count: pd.Series, lower: np.ndarray, upper: np.ndarray) -> pd.Series:
    return (count > upper).astype(int) - (count < lower).astype(int)
