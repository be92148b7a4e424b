"""A4: how each child's sitting of each probe ended."""

import numpy as np
import pandas as pd

from rt_platform.achievement.credit import assessed, reached
from rt_platform.analysis.context.tables import STATE_REASONS, STATES, STOPPED_EARLY
from rt_platform.base.policy.model import Policy
from rt_platform.contract.bounds import OFFSETS

PROBE = ["year_level", "probe"]
SITTING = [*PROBE, "student_id"]
_AS_TEXT = dict.fromkeys(SITTING, str)


def response_states(
    responses: pd.DataFrame, students: pd.DataFrame, reach: pd.DataFrame, policy: Policy
) -> pd.DataFrame:
    """A row for each of a term's children, and each probe that anyone in their year level sat."""
    rows = responses[assessed(responses, policy)]
    rows = rows.assign(reached=reached(rows, policy))
    sat = reach.merge(_times(rows, policy), on=SITTING).merge(_form_ends(rows), on=SITTING)
    limits = {name: probe.time_limit_sec for name, probe in policy.probes.items()}
    sat["time_limit_sec"] = sat["probe"].map(limits).astype(float)
    # Items passed over, and those whose time was lost, are taken at the child's own pace. So is
    # the one on the screen at the end, which an export may leave out.
    untimed = (sat["n_reached"] + sat["n_omitted"].fillna(0) - sat["n_timed"]).clip(lower=0)
    sat["most_sec"] = sat["upper_sec"] * (1 + (untimed.astype(float) + 1) / sat["n_timed"])
    sat["reason"] = _reasons(sat, policy)

    offered = students[["year_level", "student_id"]].merge(
        reach[[*PROBE, "family"]].drop_duplicates()
    )
    states = offered.merge(sat.drop(columns="family"), on=SITTING, how="left")
    states = states.fillna({"reason": "nothing_reached", "n_reached": 0})
    return states.assign(state=states["reason"].map(STATE_REASONS))


def _times(rows: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    """Each sitting's summed time, as recorded and at its longest. A capped time has no bound."""
    caps = {name: probe.cap_sec or np.inf for name, probe in policy.probes.items()}
    recorded = rows["rt_sec"].where(rows["rt_sec"] > 0)
    timed = rows[SITTING].assign(
        recorded_sec=recorded,
        n_timed=recorded.notna(),
        n_capped=recorded >= rows["probe"].map(caps).astype(float),
    )
    sums = timed.groupby(SITTING, observed=True).sum().reset_index().astype(_AS_TEXT)
    upper = sums["recorded_sec"] + OFFSETS[policy.responses.rounding][1] * sums["n_timed"]
    return sums.assign(
        upper_sec=upper.where(sums["n_timed"] > 0).mask(sums["n_capped"] > 0, np.inf)
    )


def _form_ends(rows: pd.DataFrame) -> pd.DataFrame:
    """What the other children show of where each child's form ends.

    An older form may be shorter than the policy's `items`. Its last item is one that nobody who
    saw it went past.
    """
    seen = rows[rows["reached"]]
    last = seen.groupby(SITTING, observed=True)["position"].transform("max")
    went_on = seen["position"].astype(float) < last.astype(float)
    passed = went_on.groupby([seen[key] for key in (*PROBE, "item_id")], observed=True)
    ends = seen[SITTING].assign(
        may_be_the_end=~passed.transform("any") & seen["position"].notna(),
        n_items_seen=seen.groupby(PROBE, observed=True)["item_id"].transform("nunique"),
    )
    return ends.groupby(SITTING, observed=True).max().reset_index().astype(_AS_TEXT)


def _reasons(sat: pd.DataFrame, policy: Policy) -> pd.Series:
    """The first that applies."""
    rules, probe = policy.context, [sat[key] for key in PROBE]
    n_reached, limit = sat["n_reached"], sat["time_limit_sec"]
    # Without `items`, the length is plain where most children were shown every item.
    is_usual = n_reached.groupby(probe).transform("median") == sat["n_items_seen"]
    length = sat["items"].astype(float).fillna(sat["n_items_seen"].where(is_usual))
    unreached = sat["n_not_reached"].astype(float).fillna(length - n_reached)
    had_time = (unreached > 0) & (sat["most_sec"] <= rules.stopped_share * limit)
    applies = {
        "last_item_reached": unreached == 0,
        "time_used_up": (unreached > 0) & (sat["most_sec"] >= limit),
        "length_unknown": ~(unreached > 0),
        "no_time_limit": limit.isna(),
        "no_times": sat["most_sec"].isna(),
        "limit_not_borne_out": had_time.groupby(probe).transform("mean") > rules.max_stopped_share,
        "form_may_end_here": had_time & sat["may_be_the_end"],
        "time_left": had_time,
    }
    return pd.Series(np.select(list(applies.values()), list(applies), "near_the_limit"), sat.index)


def state_counts(states: pd.DataFrame) -> pd.DataFrame:
    """Every state has a row, even where nobody is in it."""
    counts = pd.crosstab([states[key] for key in PROBE], states["state"])
    counts = counts.reindex(columns=STATES, fill_value=0).stack().reset_index(name="n")
    return counts.assign(share=counts["n"] / counts.groupby(PROBE)["n"].transform("sum"))


def ending_by_family(states: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """Why items went unreached in a family. One stop is reason enough to review the sitting."""
    order = pd.CategoricalDtype([STOPPED_EARLY, "unknown", "timed_out"], ordered=True)
    unfinished = states[states["state"].isin(order.categories)].astype(dict.fromkeys(key, str))
    ending = unfinished["state"].astype(str).astype(order).groupby([unfinished[k] for k in key])
    return ending.min().astype(str).reset_index(name="response_state")
