"""The jump at the cut, and what the verdict, the cuts and the risk model make of it."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import ndtri

from rt_platform.analysis.screener import accuracy, cuts, risk, teaching
from rt_platform.base.policy.screening import Screening
from support.screener import true_sensitivity, year_level

STANDARD = Screening()
T1, T3 = "2025-T1", "2025-T3"
LARGE = {"schools": 400, "pat_schools": 1}


def on_pat(children, rule="at_risk"):
    judged = accuracy.band_accuracy(children.assign(p_pack_b=np.nan), STANDARD)
    return judged.query(f"rule == '{rule}' and criterion == 'pat_adjusted'").iloc[-1]


@pytest.fixture(scope="module")
def taught():
    """A screener that finds about 77% of those who would fall behind, in two terms."""
    return year_level(1, **LARGE, noise=0.5, teaching=0.4, terms=(T1, T3))


def test_the_jump_is_that_of_a_weighted_regression_within_schools():
    children = year_level(2, teaching=0.3)
    rows = children.dropna(subset="pat").assign(flagged=lambda c: 1.0 * (c["percentile"] <= 25))
    score = ndtri(rows["percentile"].clip(0.1, 99.9) / 100)
    cut = (score[rows["flagged"] == 1].max() + score[rows["flagged"] == 0].min()) / 2
    rows["x"] = score - cut
    weight = 1 - rows["x"].abs() / (2.5 * (250 / len(rows)) ** (1 / 3))
    formula = "pat ~ flagged * x + theta + C(school_id)"
    expected = (
        smf.wls(formula, rows[weight > 0], weights=weight[weight > 0]).fit().params["flagged"]
    )
    found = teaching.in_pat_points(children).iloc[0]
    assert found["jump"] == pytest.approx(12 * expected)
    assert found["jump_lower"] < 12 * 0.3 < found["jump_upper"]


def test_the_jump_is_found_in_the_term_whose_flags_were_taught(taught):
    found = teaching.jumps(taught).set_index("term")
    assert 0 < found.at[T1, "jump_lower"] < 0.4 < found.at[T1, "jump_upper"]
    assert found.at[T3, "jump_lower"] < 0 < found.at[T3, "jump_upper"]


def test_bands_that_go_against_the_percentile_do_not_shrink_the_jump():
    children = year_level(3, **LARGE)
    flagged = (children["percentile"] <= 25) & (children.index % 4 > 0)
    children = children.assign(
        band=np.where(flagged, "moderate_risk", "low_risk"), pat=children["pat"] + flagged
    )
    assert teaching.jumps(children)["jump"].item() == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize(
    "odd", [{"band": "low_risk"}, {"band": "high_risk"}, {"school_id": lambda c: c["band"]}]
)
def test_there_is_no_jump_without_schoolmates_on_both_sides(odd):
    assert teaching.jumps(year_level(4).assign(**odd))["jump"].isna().all()


@pytest.mark.parametrize("term", [T1, T3])
def test_teaching_does_not_fail_a_good_screener_in_that_term_or_a_later_one(taught, term):
    row = on_pat(taught[taught["term"] <= term])
    assert row["standard"] != "not_met"
    own = taught[taught["term"] == term]
    truth = true_sensitivity(own, own["percentile"] <= 25)
    assert row["teaching_may_explain"] == (term == T1)
    assert abs(row["sensitivity"] - truth) > 0.03
    assert row["sensitivity_untaught"] == pytest.approx(truth, abs=0.025)


def test_teaching_does_not_excuse_a_poor_screener():
    assert on_pat(year_level(5, **LARGE, teaching=0.3))["standard"] == "not_met"


def test_the_proposed_cut_is_for_the_children_who_would_fall_behind_untaught(taught):
    first = taught[taught["term"] == T1].assign(p_pack_b=np.nan)
    proposed = cuts.cuts_and_proposals(first, STANDARD)[1].set_index(["score", "criterion"])["cut"]
    reached = true_sensitivity(first, first["percentile"] <= proposed["m0", "pat_adjusted"])
    assert reached == pytest.approx(0.7, abs=0.04)


def test_a_jump_that_is_not_clear_moves_no_cut_but_has_the_benefit_of_the_doubt():
    children = year_level(6)
    found = pd.DataFrame({"term": [T1], "jump": 0.3, "jump_lower": -0.1})
    assert teaching.untaught(children, found).equals(children["pat"])
    lift = (children["pat"] - teaching.untaught(children, found, in_doubt=True)).dropna()
    assert lift.to_numpy() == pytest.approx(0.3 * (children["percentile"] <= 25)[lift.index])


def test_the_risk_is_that_of_a_child_who_is_not_taught():
    children = year_level(7, schools=120, teaching=0.5, copying=0.5)
    flagged = risk.fit(children, 30)[0].query("percentile <= 25")
    assert flagged["p_below_p25"].mean() == pytest.approx(flagged["truly_low"].mean(), abs=0.07)
    assert flagged["below_p25"].mean() < flagged["truly_low"].mean() - 0.14


def test_under_a_release_the_list_that_was_sent_is_judged_and_has_the_jump():
    children = year_level(8, **LARGE).assign(p_risk=lambda c: -c["theta"])
    sent = children["theta"].rank(pct=True) <= 0.25
    children["sent_band"] = np.where(sent, "moderate_risk", "low_risk")
    truth = true_sensitivity(children, sent)
    assert on_pat(children, "at_risk_as_sent")["sensitivity"] == pytest.approx(truth, abs=0.03)
    jump = teaching.jumps(children.assign(pat=children["pat"] + 0.5 * sent))["jump"].item()
    assert jump == pytest.approx(0.5, abs=0.12)
