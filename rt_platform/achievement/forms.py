"""Which of a child's probes count towards their band. This counts items, and reads no time."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from rt_platform.achievement.distinct import numbered
from rt_platform.achievement.m0 import add_up
from rt_platform.base.inputs.coded import first_that_applies
from rt_platform.base.policy.achievement import is_cut_short
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import CHILD
from rt_platform.base.schema.frames import decoded

VERSION = ["year_level", "version"]
SLOWEST = 0.1  # the quantile of items reached that stands for a slow child
SLOW_PACE = 0.5  # of the median's items
STOPPED, RARE, CUT_SHORT = "stopped for the whole group", "sat by too few", "cut short"


def mark_left_out(
    probes: pd.DataFrame,
    reference: pd.DataFrame,
    with_fixed_cuts: Collection[tuple[str, str]],
    policy: Policy,
) -> pd.DataFrame:
    """Add `left_out`, the reason why a child's probe does not count, judged against `reference`.

    Both are as score_m0.probes. A version with fixed cuts needs no other children to rank by.
    `usual_n_scorable`, the probe's median, is added where enough children give one.
    """
    bands = policy.bands
    least_reach = {
        version: _least_reach(own, bands.stopped_share)
        for version, own in reference.groupby(VERSION)
    }

    def stopped(each: pd.DataFrame) -> pd.Series:
        versions, version = numbered(each, VERSION)
        least = [least_reach.get(key, np.nan) for key in versions.itertuples(index=False)]
        return each["group_reach"] < np.array(least)[version]

    had_stopped = stopped(reference)
    is_stopped = had_stopped if probes is reference else stopped(probes)
    sound = reference[~had_stopped].groupby(VERSION)
    usual = {
        "n_sat": reference.groupby(VERSION).size(),
        "median": sound["n_attempted"].median(),
        "slow": sound["n_attempted"].quantile(SLOWEST),
        "usual_n_scorable": sound["n_scorable"].median()[
            sound.size() >= bands.min_students_with_earlier
        ],
    }
    n_probes = reference.groupby(CHILD).size().groupby("year_level")
    level = pd.DataFrame({"n_children": n_probes.size(), "n_probes": n_probes.median()})
    sat = probes.join(pd.DataFrame(usual), on=VERSION).join(level, on="year_level")
    # In a year level of 31, a probe that two children missed is still the usual one.
    is_common = (sat["n_sat"] >= bands.min_students) | (sat["n_sat"] > sat["n_children"] / 2)
    is_rare = ~is_common & ~pd.MultiIndex.from_frame(sat[VERSION]).isin(list(with_fixed_cuts))
    expected = _expected_reach(sat.assign(median=sat["median"].mask(is_rare | is_stopped)), policy)
    least = bands.cut_short_share * expected
    is_short = is_cut_short(sat["n_attempted"], least, sat["n_scorable"], sat["raw_score"])
    reasons = {STOPPED: is_stopped, RARE: is_rare, CUT_SHORT: is_short}
    marked = probes.assign(left_out=first_that_applies(reasons, probes.index))
    return decoded(marked).assign(usual_n_scorable=sat["usual_n_scorable"])


def counted_scores(children: pd.DataFrame, probes: pd.DataFrame) -> pd.DataFrame:
    """Each child's form and sums over the probes that count, with a note of the others.

    `was_interrupted` says whether any of those was stopped or cut short.
    """
    left, counted = probes.dropna(subset="left_out"), probes[probes["left_out"].isna()]
    left = left.assign(
        left_out=left["version"] + ": " + left["left_out"] + "; ",
        was_interrupted=left["left_out"] != RARE,
    )
    notes = left.groupby(CHILD).agg({"left_out": "sum", "was_interrupted": "any"})
    notes["left_out"] = notes["left_out"].astype("str").str.removesuffix("; ")
    usual = counted.groupby(CHILD)["usual_n_scorable"].sum(skipna=False)
    return add_up(children, counted, "version").join(notes, on=CHILD).join(usual, on=CHILD)


def _least_reach(sat: pd.DataFrame, stopped_share: float) -> float:
    """The items that a group's furthest child must reach on a probe, or the group has stopped.

    Stopped groups may be half of an early delivery, so the median is of the groups that got
    further, while those are a third of the children.
    """
    reach, n = sat["group_reach"].fillna(np.inf).to_numpy(), sat["n_scorable"].to_numpy()
    for furthest in np.unique(reach)[::-1]:
        others = n[reach > furthest]
        if 3 * len(others) >= len(n) and furthest < stopped_share * np.median(others):
            return stopped_share * float(np.median(others))
    return stopped_share * float(np.median(n))


def _expected_reach(sat: pd.DataFrame, policy: Policy) -> pd.Series:
    """The items that a child's other probes predict; blank if they are slow throughout.

    Their pace is their reach relative to each probe's median. It is held to 1, so that clicking
    through one probe cannot make an honest one look short. Only timed probes show a pace well, so
    without two of them the yardstick is a slow child's reach, not the median. A child who is slow
    on every timed probe reaches so few items that one long pause would look like a crash. A child
    who began just one of the usual probes is held to a slow child's reach.
    """
    is_timed = sat["probe"].isin([name for name, p in policy.probes.items() if p.timing == "timed"])
    child = sat.groupby(CHILD).ngroup()
    pace = sat["n_attempted"] / sat["median"]
    timed_pace = _mean_of_others(pace.where(is_timed), child)
    yardstick = sat["median"].where(is_timed & timed_pace.notna(), sat["slow"])
    own_pace = timed_pace.fillna(_mean_of_others(pace, child)).clip(upper=1)
    expected = yardstick * own_pace.mask(own_pace.isna() & (sat["n_probes"] > 1), 1)
    timed = pace.where(is_timed).groupby(child)
    return expected.mask((timed.transform("count") > 1) & (timed.transform("max") < SLOW_PACE))


def _mean_of_others(values: pd.Series, child: pd.Series) -> pd.Series:
    own = values.groupby(child)
    n_others = own.transform("count") - values.notna()
    return (own.transform("sum") - values.fillna(0)) / n_others.where(n_others > 0)
