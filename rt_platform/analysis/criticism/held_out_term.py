"""A term scored from a calibration of the other terms, against the fit that included it."""

import pandas as pd

from rt_platform.analysis.profiles.labelling import label
from rt_platform.analysis.profiles.tables import KEY
from rt_platform.base.policy.profiles import Profiles
from rt_platform.base.schema.columns import PERSON


def common_origin(
    scored: pd.DataFrame, full: pd.DataFrame, rows: pd.DataFrame, term: str
) -> pd.DataFrame:
    """`term`'s speeds, moved so that the terms that share its items have the full fit's mean."""
    sat = rows[["term", "family", "probe", "item_id"]].drop_duplicates().astype(str)
    sharing = sat[sat["term"] != term].merge(sat[sat["term"] == term].drop(columns="term"))
    links = sharing[["term", "family"]].drop_duplicates().rename(columns={"family": "trait"})
    both = scored.merge(full, on=[*PERSON, "trait"], suffixes=("", "_full"))
    others = both[both["n_rows"] > 0].merge(links)
    offset = (others["mean_full"] - others["mean"]).groupby(others["trait"].astype(str)).mean()
    own = scored[(scored["term"] == term) & (scored["n_rows"] > 0)]
    return own.assign(mean=own["mean"] + own["trait"].astype(str).map(offset))


def agreement(
    held_out: tuple[pd.DataFrame, pd.DataFrame],
    full: tuple[pd.DataFrame, pd.DataFrame],
    reach: pd.DataFrame,
    rules: Profiles,
) -> pd.DataFrame:
    """By family. Each pair is the term's rows with their rapid flags, and T1c's persons."""
    now, before = (label(*pair, reach, rules).set_index(list(KEY)) for pair in (held_out, full))
    scored = now["speed"].notna()
    speeds = pd.DataFrame({"now": now["speed"], "before": before["speed"]})[scored]
    shift = speeds["now"] - speeds["before"]
    flags, full_flags = (
        rows.set_index(rows["family"].astype(str))["rapid_j2b"] for rows, _ in (held_out, full)
    )
    correlations = {f: own["now"].corr(own["before"]) for f, own in speeds.groupby("family")}
    columns = {
        "n": scored.groupby("family").size(),
        "n_scored": scored.groupby("family").sum(),
        "correlation": pd.Series(correlations, dtype=float).clip(-1, 1),
        "mean_shift": shift.groupby("family").mean(),
        "mean_abs_shift": shift.abs().groupby("family").mean(),
        "flag_rate": flags.groupby("family").mean(),
        "flag_rate_full": full_flags.groupby("family").mean(),
        "flag_changed": (flags != full_flags).groupby("family").mean(),
        "profile_changed": (now["profile"] != before["profile"])[scored].groupby("family").mean(),
    }
    return pd.DataFrame(columns).reset_index(names="family")
