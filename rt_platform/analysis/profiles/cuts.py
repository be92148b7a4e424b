"""The speed and trailing cuts of each term and family, and its spread of true accuracy.

They are set within a term because children speed up over a year: pooled cuts would call the
first term slow.
"""

import pandas as pd

from rt_platform.analysis.profiles.accuracy import SHAPES, fit_shapes
from rt_platform.analysis.profiles.patterns import often_rapid
from rt_platform.base.policy.profiles import Profiles

GROUP = ["term", "family"]
CUT_COLUMNS = ["slow_max", "fast_min", "trailing_cut", *SHAPES]


def set_cuts(measures: pd.DataFrame, rules: Profiles) -> pd.DataFrame:
    """Type-7 quantiles among the children with a clean row; blank where they are too few."""
    speed, trailing = (measures.groupby(GROUP)[name] for name in ("speed", "trailing_rate"))
    enough = speed.count() >= rules.min_students
    cuts = pd.DataFrame(
        {
            "n_students": speed.count(),
            "slow_max": speed.quantile(rules.outer_speed_share).where(enough),
            "fast_min": speed.quantile(1 - rules.outer_speed_share).where(enough),
            "trailing_cut": trailing.quantile(rules.trailing_quantile).where(
                trailing.count() >= rules.min_students
            ),
        }
    ).reset_index()
    cuts = cuts.merge(_accuracy_shapes(measures, rules), on=GROUP, how="left")
    return cuts.assign(set_in=cuts["term"].where(cuts["slow_max"].notna()))


def _accuracy_shapes(measures: pd.DataFrame, rules: Profiles) -> pd.DataFrame:
    n_rows, accuracy = measures["n_rows"].to_numpy(), measures["reached_accuracy"].to_numpy()
    rapid = often_rapid(n_rows, measures["n_rapid"], rules)
    shapes = [
        (*group, *fit_shapes(n_rows[own], accuracy[own], rapid[own], rules.min_students))
        for group, own in measures.groupby(GROUP).indices.items()
        if len(own) >= rules.min_students
    ]
    return pd.DataFrame(shapes, columns=[*GROUP, *SHAPES]).astype(dict.fromkeys(SHAPES, float))


def carry_cuts(measures: pd.DataFrame, frozen: pd.DataFrame, rules: Profiles) -> pd.DataFrame:
    """Give each term the frozen cuts of its own term number, else of the latest one before it.

    No cut then depends on who has been delivered since. An earlier term's cuts call fewer
    children slow than the term's own would. A later term's would call too many, so a term that
    precedes all the frozen ones gets none. A calibration that holds no spread of accuracy leaves
    each term to fit its own.
    """
    needed = _in_term_order(measures[GROUP].drop_duplicates())
    usable = _in_term_order(frozen.dropna(subset="slow_max")).drop(columns="term")
    carried = pd.merge_asof(needed, usable, on="term_number", by="family")
    if frozen[SHAPES].isna().all(axis=None):
        own = _accuracy_shapes(measures, rules)
        carried = carried.drop(columns=SHAPES).merge(own, on=GROUP, how="left")
    return carried.drop(columns="term_number").fillna({"n_students": 0})


def _in_term_order(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.astype(dict.fromkeys(GROUP, str))
    return frame.assign(term_number=frame["term"].str[-1].astype(int)).sort_values("term_number")
