"""From a posterior to a risk band and a decision. These are policy, not model output."""

import numpy as np
import pandas as pd

from rt_platform.base.policy.outcomes import Outcomes
from rt_platform.outcomes.norms import norm_cut
from rt_platform.outcomes.tables.columns import (
    HIGH,
    HIGH_FLAG,
    INCONCLUSIVE,
    LOW,
    MODERATE,
    NO_FLAG,
    REVIEW,
)
from rt_platform.outcomes.tables.packs import DISTANT_PAT, HIGH_SE, HIGH_SE_AND_DISTANT_PAT

LABEL_POLICY = (
    "outcomes.high_risk_percentile",
    "outcomes.moderate_risk_percentile",
    "outcomes.inconclusive_se_percentile",
    "outcomes.inconclusive_days",
    "outcomes.se_rule_spares_flags",
    "outcomes.operating_threshold",
    "outcomes.review_threshold",
)


def pack_cuts(norms: pd.DataFrame, eta_se: pd.Series, policy: Outcomes) -> pd.DataFrame:
    """By year level, the cuts behind each label. `eta_se` has a value for each student."""
    return norms[["norm_mean", "norm_sd"]].assign(
        high_risk_cut=norm_cut(norms, policy.high_risk_percentile),
        moderate_risk_cut=norm_cut(norms, policy.moderate_risk_percentile),
        p25_cut=norm_cut(norms, 25),
        se_cut=np.percentile(eta_se, policy.inconclusive_se_percentile),
    )


def with_labels(scores: pd.DataFrame, cuts: pd.DataFrame, policy: Outcomes) -> pd.DataFrame:
    cut = scores[["year_level"]].join(cuts, on="year_level")
    risk, eta_hat = scores["p_below_p25"], scores["eta_hat"]
    high_se = scores["eta_se"] > cut["se_cut"]
    if policy.se_rule_spares_flags:
        # The lowest rating has a wide posterior, all the same well below P25.
        high_se &= risk < policy.operating_threshold
    distant = scores["pat_distance_days"].astype(float) > policy.inconclusive_days
    inconclusive = high_se | distant
    reason = np.select(
        [high_se & distant, high_se], [HIGH_SE_AND_DISTANT_PAT, HIGH_SE], DISTANT_PAT
    )
    return scores.assign(
        risk_band=np.select(
            [eta_hat <= cut["high_risk_cut"], eta_hat <= cut["moderate_risk_cut"]],
            [HIGH, MODERATE],
            LOW,
        ),
        inconclusive=inconclusive,
        inconclusive_reason=pd.Series(reason, index=scores.index).where(inconclusive),
        decision=np.select(
            [inconclusive, risk >= policy.operating_threshold, risk >= policy.review_threshold],
            [INCONCLUSIVE, HIGH_FLAG, REVIEW],
            NO_FLAG,
        ),
        follow_up=inconclusive & (risk >= policy.review_threshold),
    )
