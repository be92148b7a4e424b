"""Anchor truth: who is below the 25th percentile by PAT, when percentiles are not all sound."""

import numpy as np
import pandas as pd

from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.outcomes import AnchorTruth
from rt_platform.outcomes.norms import norm_cut, stated_norms
from rt_platform.outcomes.percentile_curve import expected_percentile
from rt_platform.outcomes.rates import rate, tally
from rt_platform.outcomes.tables.anchor import (
    FROM_PERCENTILE,
    IMPOSSIBLE_PAIR,
    NO_PERCENTILE,
    OFF_DATE,
    TRUTH_SOURCES,
    UNTRUSTED_FRAME,
)
from rt_platform.outcomes.type_gate import frame_names, trusted_frames

FRAME = ["pat_type", "year_level"]


def judge_percentiles(records: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    """Add `trusted`, `expected_percentile` and `impossible` to each record."""
    norm_sd = stated_norms(policy)["norm_sd"]
    expected = pd.Series(np.nan, index=records.index)
    for (_, year_level), pairs in records.dropna(subset="percentile").groupby(FRAME):
        expected[pairs.index] = expected_percentile(
            pairs["scale_score"].to_numpy(float),
            pairs["percentile"].to_numpy(float),
            norm_sd[year_level],
        )
    residual = (records["percentile"] - expected).abs()
    return records.assign(
        trusted=frame_names(records).isin(trusted_frames(policy)),
        expected_percentile=expected,
        impossible=residual > policy.outcomes.anchor_truth.max_residual,
    )


def anchor_truth(judged: pd.DataFrame, norms: pd.DataFrame) -> pd.DataFrame:
    """Each student's truth, from their record nearest the reference date.

    Of two as near, the later counts; on one day, a trusted frame's, then the lower score.
    """
    nearest = judged.sort_values(
        ["distance_days", "tested_on", "trusted", "scale_score", "pat_type"],
        ascending=[True, False, False, True, True],
    ).drop_duplicates("student_id")
    cut = nearest["year_level"].map(norm_cut(norms, 25))
    fallbacks = {
        UNTRUSTED_FRAME: ~nearest["trusted"],
        NO_PERCENTILE: nearest["percentile"].isna(),
        IMPOSSIBLE_PAIR: nearest["impossible"],
        OFF_DATE: _turns_on_the_date(nearest, cut, norms),
    }
    source = np.select(list(fallbacks.values()), list(fallbacks), FROM_PERCENTILE)
    below = np.where(
        source == FROM_PERCENTILE, nearest["percentile"] <= 25, nearest["carried_score"] < cut
    )
    return nearest.assign(p25_cut=cut, below_p25=below, truth_source=source)


def _turns_on_the_date(records: pd.DataFrame, cut: pd.Series, norms: pd.DataFrame) -> pd.Series:
    """Whether growth to the reference date takes the score, or its percentile, across P25."""
    from scipy.special import ndtr, ndtri

    score, carried = records["scale_score"], records["carried_score"]
    percentile = records["percentile"].astype(float)
    probit = ndtri(percentile.clip(0.5, 99.5) / 100)
    growth = (carried - score) / records["year_level"].map(norms["norm_sd"]).astype(float)
    gain = (100 * (ndtr(probit + growth) - ndtr(probit))).round()  # percentiles are whole numbers
    return ((score < cut) != (carried < cut)) | ((percentile <= 25) != (percentile + gain <= 25))


def provenance(truth: pd.DataFrame) -> pd.DataFrame:
    counts = tally(truth["truth_source"], TRUTH_SOURCES)
    return counts.assign(**rate("share", counts["n"], len(truth)))


def frames(judged: pd.DataFrame) -> pd.DataFrame:
    counts = judged.groupby([*FRAME, "trusted"], as_index=False).agg(
        n_records=("impossible", "size"),
        n_pairs=("percentile", "count"),
        n_impossible=("impossible", "sum"),
    )
    return counts.assign(share_impossible=counts["n_impossible"] / counts["n_pairs"])


def reliability(counts: pd.DataFrame, policy: AnchorTruth) -> pd.DataFrame:
    """The trusted frames, and whether each has few enough impossible pairs to deserve it."""
    trusted = counts[counts["trusted"]]
    many = trusted["n_impossible"] >= policy.min_impossible_pairs
    return trusted.assign(
        reliable=~(many & (trusted["share_impossible"] > policy.max_impossible_share))
    )


def pairs(judged: pd.DataFrame) -> pd.DataFrame:
    """The points of the plot of percentile against score, with no student in them."""
    columns = [*FRAME, "scale_score", "percentile", "expected_percentile", "impossible", "trusted"]
    points = judged.dropna(subset="percentile").groupby(columns, dropna=False)
    return points.size().reset_index(name="n_records")
