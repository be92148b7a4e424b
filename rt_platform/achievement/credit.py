"""Which responses count towards achievement, and for how much."""

import numpy as np
import pandas as pd

from rt_platform.base.policy.model import Policy

ASSESSED_POLICY = ("probes.*.timing",)
CONTINUOUS_POLICY = ("probes.*.family", "probes.*.scoring")
CREDIT_POLICY = (*ASSESSED_POLICY, *CONTINUOUS_POLICY, "bands.partial_credit")


def assessed(responses: pd.DataFrame, policy: Policy) -> pd.Series:
    """Rows that are not skipped, not practice, and not of a speed anchor."""
    anchors = [name for name, probe in policy.probes.items() if probe.timing == "anchor"]
    return (
        responses["skipped_as"].isna()
        & ~responses["is_practice"]
        & ~responses["probe"].isin(anchors)
    )


def scorable(rows: pd.DataFrame) -> pd.Series:
    return rows["is_attempted"] & rows["score"].notna()


def reached(rows: pd.DataFrame, policy: Policy) -> pd.Series:
    """Attempted rows, and blank ones where the policy says that a blank is a time-out."""
    if policy.responses.blank_rows == "timed_out":
        return rows["is_attempted"] | rows["score"].isna()
    return rows["is_attempted"]


def continuous_probes(policy: Policy) -> list[str]:
    return [name for name, probe in policy.probes.items() if probe.continuous]


def credit(rows: pd.DataFrame, policy: Policy) -> pd.Series:
    """Each row's points: a continuous score counts 0, 0.5 or 1; a row not scorable is blank."""
    cuts, score = policy.bands.partial_credit, rows["score"]
    is_continuous = rows["probe"].isin(continuous_probes(policy)).to_numpy()
    credits = score.to_numpy(float, copy=True)
    steps = np.digitize(credits[is_continuous], [cuts.half_from, cuts.full_from])
    credits[is_continuous] = steps / 2
    credits[~scorable(rows).to_numpy(bool)] = np.nan
    return pd.Series(credits, rows.index, name=score.name, copy=False)
