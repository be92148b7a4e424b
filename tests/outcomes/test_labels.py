import pandas as pd
import pytest
from pydantic import ValidationError

from rt_platform.base.policy.outcomes import Outcomes
from rt_platform.outcomes.labels import pack_cuts, with_labels

NORMS = pd.DataFrame({"norm_mean": [100.0], "norm_sd": [10.0]}, index=["year1"])
CUTS = pack_cuts(NORMS, pd.Series(range(101)) / 10, Outcomes())
TYPICAL = {"eta_hat": 100.0, "eta_se": 4.0, "p_below_p25": 0.1, "pat_distance_days": None}


def labels(rules=None, **values):
    scores = pd.DataFrame([{"year_level": "year1", **TYPICAL, **values}])
    return with_labels(scores, CUTS, rules or Outcomes()).iloc[0]


def test_cuts_are_percentiles_of_a_normal_norm_and_of_the_packs_errors():
    cuts = CUTS.loc["year1", ["high_risk_cut", "moderate_risk_cut", "p25_cut", "se_cut"]]
    assert cuts.tolist() == pytest.approx([87.1845, 93.2551, 93.2551, 9.5], abs=1e-4)


@pytest.mark.parametrize(
    ("cut", "at", "above"),
    [("high_risk_cut", "High", "Moderate"), ("moderate_risk_cut", "Moderate", "Low")],
)
def test_a_band_includes_its_upper_cut(cut, at, above):
    assert [labels(eta_hat=CUTS[cut].item() + by).risk_band for by in (0, 1e-9)] == [at, above]


@pytest.mark.parametrize(
    ("risk", "decision"),
    [(0.499, "no_flag"), (0.5, "review"), (0.599, "review"), (0.6, "high_flag")],
)
def test_a_decision_starts_at_its_threshold(risk, decision):
    row = labels(p_below_p25=risk)
    assert (row.decision, row.follow_up) == (decision, False)


def test_a_child_exactly_at_both_limits_is_conclusive():
    row = labels(eta_se=9.5, pat_distance_days=150)
    assert not row.inconclusive
    assert pd.isna(row.inconclusive_reason)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"eta_se": 9.51}, "high_se"),
        ({"pat_distance_days": 151}, "distant_pat"),
        ({"eta_se": 9.51, "pat_distance_days": 151}, "high_se_and_distant_pat"),
    ],
)
def test_past_a_limit_a_child_is_inconclusive_and_followed_up_if_at_risk(values, reason):
    for risk, followed in ((0.49, False), (0.5, True), (0.99, True)):
        row = labels(Outcomes(se_rule_spares_flags=False), **values, p_below_p25=risk)
        assert (row.decision, row.inconclusive_reason) == ("inconclusive", reason)
        assert row.follow_up == followed


@pytest.mark.parametrize(
    ("risk", "days", "decision", "reason"),
    [
        (0.599, None, "inconclusive", "high_se"),
        (0.6, None, "high_flag", ""),
        (0.6, 151, "inconclusive", "distant_pat"),
    ],
)
def test_the_se_rule_takes_no_flag_away(risk, days, decision, reason):
    row = labels(eta_se=20, p_below_p25=risk, pat_distance_days=days).fillna("")
    assert (row.decision, row.inconclusive_reason) == (decision, reason)


@pytest.mark.parametrize(
    "values",
    [
        {"reference_date": "31-12"},
        {"reference_date": "02-29"},
        {"reference_date": "W48-1"},
        {"review_threshold": 0.7},
        {"high_risk_percentile": 30},
        {"reference_type": "PAT Math"},
        {"anchor_truth": {"trusted_frames": {"PAT Math": ["year1"]}}},
        {"pat_types": {"A": {"included": True}, "B": {"included": False, "aliases": ["a"]}}},
    ],
)
def test_an_impossible_policy_is_refused(values):
    with pytest.raises(ValidationError):
        Outcomes(**values)
