"""Which of a child's probes count towards their band. This counts items, and reads no time."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from rt_platform.achievement.m0 import add_up
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import CHILD

VERSION = ["year_level", "version"]
SLOWEST = 0.1  # the quantile of items reached that stands for a slow child
SLOW_PACE = 0.5  # of the median's items


def mark_left_out(
    probes: pd.DataFrame,
    reference: pd.DataFrame,
    with_fixed_cuts: Collection[tuple[str, str]],
    policy: Policy,
) -> pd.DataFrame:
    """Add `left_out`, the reason why a child's probe does not count, judged against `reference`.

    Both are as score_m0.probes. A version with fixed cuts needs no other children to rank by.
    """
    reach = reference.groupby(VERSION)["n_attempted"]
    usual = {"n_sat": reach.size(), "median": reach.median(), "slow": reach.quantile(SLOWEST)}
    n_children = reference.groupby("year_level")["student_id"].nunique().rename("n_children")
    sat = probes.join(pd.DataFrame(usual), on=VERSION).join(n_children, on="year_level")
    # In a year level of 31, a probe that two children missed is still the usual one.
    is_common = (sat["n_sat"] >= policy.bands.min_students) | (sat["n_sat"] > sat["n_children"] / 2)
    is_rare = ~is_common & ~pd.MultiIndex.from_frame(sat[VERSION]).isin(list(with_fixed_cuts))
    is_cut_short = sat["n_attempted"] < policy.bands.cut_short_share * _expected_reach(
        sat.assign(median=sat["median"].mask(is_rare)), policy
    )
    reason = np.select([is_rare, is_cut_short], ["sat by too few", "cut short"], "")
    return probes.assign(left_out=pd.Series(reason, probes.index, str).replace("", np.nan))


def counted_scores(children: pd.DataFrame, probes: pd.DataFrame) -> pd.DataFrame:
    """Each child's form and sums over the probes that count, with a note of the others."""
    left = probes.dropna(subset="left_out")
    notes = left.assign(note=left["version"] + ": " + left["left_out"]).groupby(CHILD)["note"]
    scores = add_up(children, probes[probes["left_out"].isna()], "version")
    return scores.join(notes.agg("; ".join).rename("left_out"), on=CHILD)


def _expected_reach(sat: pd.DataFrame, policy: Policy) -> pd.Series:
    """The items that a child's other probes predict; blank with no other, or if slow throughout.

    Their pace is their reach relative to each probe's median. It is held to 1, so that clicking
    through one probe cannot make an honest one look short. Only timed probes show a pace well, so
    without two of them the yardstick is a slow child's reach, not the median. A child who is slow
    on every timed probe reaches so few items that one long pause would look like a crash.
    """
    is_timed = sat["probe"].isin([name for name, p in policy.probes.items() if p.timing == "timed"])
    child = sat.groupby(CHILD).ngroup()
    pace = sat["n_attempted"] / sat["median"]
    timed_pace = _mean_of_others(pace.where(is_timed), child)
    yardstick = sat["median"].where(is_timed & timed_pace.notna(), sat["slow"])
    expected = yardstick * timed_pace.fillna(_mean_of_others(pace, child)).clip(upper=1)
    timed = pace.where(is_timed).groupby(child)
    return expected.mask((timed.transform("count") > 1) & (timed.transform("max") < SLOW_PACE))


def _mean_of_others(values: pd.Series, child: pd.Series) -> pd.Series:
    own = values.groupby(child)
    n_others = own.transform("count") - values.notna()
    return (own.transform("sum") - values.fillna(0)) / n_others.where(n_others > 0)
