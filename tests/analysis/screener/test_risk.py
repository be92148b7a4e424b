"""The risk model."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special
from sklearn.metrics import roc_auc_score

from rt_platform.analysis.screener import risk
from support.screener import year_level

T1, T3, T4, P = "2025-T1", "2025-T3", "2025-T4", "p_below_p25"


@pytest.fixture(scope="module")
def children():
    return year_level(1)


@pytest.fixture(scope="module")
def fitted(children):
    return risk.fit(children, 30)


@pytest.fixture(scope="module")
def year():
    return year_level(1, terms=(T1, T3, T4))


@pytest.fixture(scope="module")
def fitted_year(year):
    return risk.fit(year, 30)


def test_the_regression_on_a_probability_agrees_with_scipy():
    rng = np.random.default_rng(1)
    design = np.column_stack([np.ones(300), rng.normal(size=(300, 2))])
    probability = special.expit(rng.normal(design @ [-1, -0.5, -1]))
    root = optimize.root(lambda b: design.T @ (probability - special.expit(design @ b)), [0, 0, 0])
    assert risk.logistic(design, probability) == pytest.approx(root.x, abs=1e-4)


def test_a_schools_own_outcomes_do_not_touch_its_predictions(year, fitted_year):
    own = year["school_id"] == "SCH0003"
    changed = year.copy()
    changed.loc[own, ["attainment", "attainment_sd", "p_pack_b"]] = -2, 0.4, 0.99
    changed.loc[own, "pat"] -= 2
    moved = (risk.fit(changed, 30)[0]["p_below_p25"] - fitted_year[0]["p_below_p25"]).abs()
    assert moved[own].max() < 1e-5 < moved[~own].median()
    assert set(fitted_year[0]["fitted_on"]) == {"other_schools"}


def test_one_school_is_predicted_from_its_other_children_and_too_few_not_at_all():
    school = year_level(2, schools=1, class_size=120)
    scored, _ = risk.fit(school, 30)
    assert (len(scored), set(scored["fitted_on"])) == (120, {"other_children"})
    assert risk.fit(school[:29], 30)[0].empty


def test_ratings_that_hide_how_schools_differ_do_not_set_the_level():
    children = year_level(4, schools=200, pat_lead=0.6, terms=(T1, T3))
    others = risk.fit(children, 30)[0].query("~has_pat")
    truly_low = others["truly_low"].mean()
    assert others["p_pack_b"].mean() < truly_low - 0.1
    assert others.groupby("term")[P].mean().tolist() == pytest.approx([truly_low] * 2, abs=0.05)


def test_a_frozen_model_scores_the_same_term_of_another_year(fitted):
    scored, models = fitted
    later = year_level(3, terms=("2026-T1", "2026-T3"))[
        ["student_id", "term", "percentile", "theta"]
    ]
    predicted = risk.score_frozen(later, models, scored)
    intercept, m0, a2 = models.loc[0, risk.COEFFICIENTS]
    first = later[later["term"] == "2026-T1"]
    normal_score = special.ndtri(first["percentile"].clip(0.1, 99.9) / 100)
    expected = special.expit(intercept + m0 * normal_score + a2 * first["theta"])
    assert predicted["p_below_p25"].to_numpy() == pytest.approx(expected, abs=1e-6)
    assert set(predicted["fitted_on"]) == {"frozen"}


def test_earlier_terms_help_and_later_ones_are_never_read(year, fitted_year):
    scored = fitted_year[0]
    alone = pd.concat(risk.fit(term, 30)[0] for _, term in year.groupby("term"))
    by_term = [
        each.groupby("term").apply(lambda rows: roc_auc_score(rows["truly_low"], rows[P]))
        for each in (scored, alone)
    ]
    gain = by_term[0] - by_term[1]
    assert gain[T1] == 0 and gain[[T3, T4]].min() > 0.02
    before = risk.fit(year[year["term"] != T4], 30)[0]
    assert before[P].equals(scored.loc[scored["term"] != T4, P])


def test_a_child_who_joins_late_is_predicted_from_the_terms_that_they_sat(year, fitted_year):
    scored, models = fitted_year
    joiner = year[(year["student_id"] == "KID000000") & (year["term"] != T1)]
    predicted = risk.score_frozen(joiner.assign(student_id="NEW"), models, scored)
    assert predicted["n_earlier_terms"].tolist() == [0, 1]
    alone = risk.score_frozen(joiner[:1].assign(student_id="NEW"), models[1:2], scored)
    assert predicted[P][0] == alone[P].item()
    assert predicted["earlier_log_odds"][1] == pytest.approx(special.logit(alone[P][0]), abs=1e-3)


def test_freezing_moves_no_prediction_of_its_own_year(year, fitted_year):
    scored, models = fitted_year
    pd.testing.assert_series_equal(risk.score_frozen(year, models, scored)[P], scored[P])


@pytest.mark.parametrize("change", ["corrected", "removed"])
def test_a_change_moves_that_childs_later_predictions_and_no_others(year, fitted_year, change):
    scored, models = fitted_year
    that = (year["student_id"] == "KID000000") & (year["term"] == T3)
    changed = year[~that] if change == "removed" else year.assign(theta=year["theta"] + that)
    moved = risk.score_frozen(changed, models, scored).query("fitted_on == 'frozen'")
    assert set(moved["student_id"]) == {"KID000000"}
    assert moved["term"].tolist() == ([T4] if change == "removed" else [T3, T4])
