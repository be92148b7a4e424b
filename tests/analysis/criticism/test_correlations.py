import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rt_platform.analysis.criticism.correlations import correlation_table

X, NOISE = np.random.default_rng(0).normal(size=(2, 40))
WHO = pd.DataFrame({"student_id": [f"s{i}" for i in range(40)], "term": "2025-T3"})
ESTIMATES = WHO.assign(model="t1b", trait="pooled", mean=X, n_rows=5, fit_status="pass")
MEASURES = WHO.assign(against="accuracy", value=X + NOISE)


def test_the_correlation_and_its_interval_are_those_of_scipy():
    row = correlation_table(ESTIMATES, MEASURES.iloc[::-1]).iloc[0]
    expected = stats.pearsonr(X, X + NOISE)
    assert row[["correlation", "lower", "upper"]].tolist() == pytest.approx(
        [expected.statistic, *expected.confidence_interval()]
    )


def test_the_same_children_in_another_term_do_not_narrow_the_interval():
    twice = [pd.concat([frame, frame.assign(term="2025-T4")]) for frame in (ESTIMATES, MEASURES)]
    once, again = correlation_table(ESTIMATES, MEASURES), correlation_table(*twice)
    assert again["n"].item() == 80
    assert again["lower"].item() == pytest.approx(once["lower"].item())


def test_an_estimate_that_rests_on_no_row_is_left_out():
    estimates = ESTIMATES.assign(n_rows=[0] * 10 + [5] * 30)
    assert correlation_table(estimates, MEASURES)["n"].item() == 30


def test_a_constant_measure_has_a_blank_correlation():
    assert correlation_table(ESTIMATES, MEASURES.assign(value=0))["correlation"].isna().all()


def test_a_warning_on_either_fit_travels_with_the_correlation():
    assert correlation_table(ESTIMATES, MEASURES)["fit_status"].item() == "pass"
    for pair in [
        (ESTIMATES.assign(fit_status="warn"), MEASURES),
        (ESTIMATES, MEASURES.assign(fit_status="warn")),
    ]:
        assert correlation_table(*pair)["fit_status"].item() == "warn"
