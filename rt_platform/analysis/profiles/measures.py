"""What is known of one person-administration in one family: accuracy, speed and completion."""

import pandas as pd

from rt_platform.analysis.profiles.patterns import rapid_pattern
from rt_platform.analysis.profiles.tables import KEY, PATTERNS
from rt_platform.base.policy.profiles import Profiles


def measure(
    rows: pd.DataFrame, speeds: pd.DataFrame, reach: pd.DataFrame, rules: Profiles
) -> pd.DataFrame:
    """A row for each person-administration and family that has a clean row.

    `rows` are the rapid flags, with a pattern made for each flag that they have. `speeds` are
    a fit's persons. `reach` is `item_reach`, and may be empty.
    """
    speed = speeds.rename(columns={"trait": "family", "mean": "speed"})[[*KEY, "speed"]]
    return (
        _accuracy_and_patterns(rows, rules)
        .merge(_as_text(speed), on=list(KEY), how="left", validate="one_to_one")
        .merge(_completion(rows, reach), on=list(KEY), how="left")
    )


def _accuracy_and_patterns(rows: pd.DataFrame, rules: Profiles) -> pd.DataFrame:
    groups = rows.groupby(list(KEY), observed=True)
    child = groups.ngroup().to_numpy()
    measures = groups["score"].agg(n_rows="size", reached_accuracy="mean").reset_index()
    for flag in rows.columns.intersection(list(PATTERNS)):
        n_rapid = rows[flag].groupby(child).sum()
        n_correct = (rows["score"] * rows[flag]).groupby(child).sum()
        measures[PATTERNS[flag]] = rapid_pattern(measures["n_rows"], n_rapid, n_correct, rules)
        if flag == "rapid_j2b":
            measures = measures.assign(n_rapid=n_rapid, n_rapid_correct=n_correct)
    return _as_text(measures)


def _completion(rows: pd.DataFrame, reach: pd.DataFrame) -> pd.DataFrame:
    """Rates over the probes that gave the child a clean row, which leaves out a legacy form."""
    if reach.empty:
        return _as_text(rows[list(KEY)].head(0)).assign(trailing_rate=0.0, valid_rate=0.0)
    sitting = [*KEY, "probe"]
    counted = _as_text(rows[sitting].drop_duplicates()).merge(_as_text(reach), on=sitting)
    return pd.DataFrame(
        {
            "trailing_rate": _share_of_items(counted, "n_not_reached"),
            # A child may have more rows than the policy's `items`.
            "valid_rate": _share_of_items(counted, "n_scorable").clip(upper=1),
        }
    ).reset_index()


def _share_of_items(counted: pd.DataFrame, column: str) -> pd.Series:
    known = counted.dropna(subset=[column, "items"])
    totals = known.groupby(list(KEY))[[column, "items"]].sum().astype(float)
    return totals[column] / totals["items"]


def _as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Keys as plain text, since each input has categories of its own."""
    return frame.astype(dict.fromkeys(frame.columns.intersection([*KEY, "probe"]), str))
