"""The risk model."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special

from rt_platform.analysis.screener import risk
from support.screener import year_level


@pytest.fixture(scope="module")
def children():
    return year_level(1)


@pytest.fixture(scope="module")
def fitted(children):
    return risk.fit(children, 30)


def test_the_regression_on_a_probability_agrees_with_scipy():
    rng = np.random.default_rng(1)
    design = np.column_stack([np.ones(300), rng.normal(size=(300, 2))])
    probability = special.expit(rng.normal(design @ [-1, -0.5, -1]))
    root = optimize.root(lambda b: design.T @ (probability - special.expit(design @ b)), [0, 0, 0])
    assert risk.logistic(design, probability) == pytest.approx(root.x, abs=1e-4)


def test_a_schools_own_outcomes_do_not_touch_its_predictions(children, fitted):
    own = children["school_id"] == "SCH0003"
    changed = children.copy()
    changed.loc[own, ["attainment", "attainment_sd", "p_pack_b"]] = -2, 0.4, 0.99
    moved = (risk.fit(changed, 30)[0]["p_below_p25"] - fitted[0]["p_below_p25"]).abs()
    assert moved[own].max() < 1e-5 < moved[~own].median()
    assert set(fitted[0]["fitted_on"]) == {"other_schools"}


def test_one_school_is_predicted_from_its_other_children_and_too_few_not_at_all():
    school = year_level(2, schools=1, class_size=120)
    scored, _ = risk.fit(school, 30)
    assert (len(scored), set(scored["fitted_on"])) == (120, {"other_children"})
    assert risk.fit(school[:29], 30)[0].empty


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


def test_freezing_moves_no_prediction_of_its_own_year(children, fitted):
    scored, models = fitted
    again = risk.score_frozen(children, models, scored)
    pd.testing.assert_series_equal(again["p_below_p25"], scored["p_below_p25"])
