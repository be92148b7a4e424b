"""What the intervals and the risk model promise, over many simulated pilots. -s prints figures."""

import pandas as pd
import pytest

from rt_platform.analysis.screener import accuracy, risk
from rt_platform.base.policy.screening import Screening
from support.screener import calibration_error, true_sensitivity, year_level

pytestmark = pytest.mark.long
STANDARD = Screening()
# Its intervals speak only of children like its own, so every year draws from the same school.
ONE_SCHOOL = {"schools": 1, "class_size": 150, "school_sd": 0}


@pytest.fixture(scope="module")
def population():
    return year_level(0, schools=6000, pat_schools=1)


def covers(rows, truth):
    return (rows["sensitivity_lower"] <= truth) & (truth <= rows["sensitivity_upper"])


def in_population(population, children, percentile, truth="truly_low"):
    """The sensitivity, among all such children, of the raw score at which a year was cut."""
    cut = children.loc[children["percentile"] <= percentile, "raw_score"].max()
    return true_sensitivity(population, population["raw_score"] <= cut, truth)


@pytest.mark.parametrize("size", [{}, {"schools": 12}, ONE_SCHOOL], ids=str)
def test_intervals_cover_the_true_sensitivity(population, size):
    if size == ONE_SCHOOL:
        population = year_level(0, **ONE_SCHOOL | {"class_size": 100_000})
    years = pd.concat(
        accuracy.band_accuracy(children, STANDARD).assign(
            truth=in_population(population, children, 25),
            by_pat=in_population(population, children, 25, "below_p25"),
        )
        for children in (year_level(seed, **size) for seed in range(1, 201))
    ).query("rule == 'at_risk'")
    years = years.assign(
        covers_truth=covers(years, years["truth"]), covers_by_pat=covers(years, years["by_pat"])
    )
    shown = ["sensitivity", "truth", "covers_truth", "by_pat", "covers_by_pat"]
    found = years.groupby("criterion")[shown].mean()
    print(f"\n{found.round(3)}")
    assert 0.9 <= found.at["pack_b_adjusted", "covers_truth"] <= 0.98
    assert 0.9 <= found.at["pat_adjusted", "covers_truth"] <= 0.98
    assert 0.9 <= found.at["anchor_truth", "covers_by_pat"] <= 0.98


def test_the_risk_model_finds_more_and_is_calibrated_where_it_was_not_fitted(population):
    new_year = population[:40_000].assign(term="2026-T1")
    years = []
    for seed in range(1, 41):
        scored, models = risk.fit(year_level(seed), 30)
        banded = scored["percentile"] <= 25
        flagged = scored["p_below_p25"].rank(ascending=False, method="first") <= banded.sum()
        years.append(
            {
                "gain": true_sensitivity(scored, flagged) - true_sensitivity(scored, banded),
                "new_schools": calibration_error(scored),
                "new_year": calibration_error(risk.score_frozen(new_year, models, scored)),
            }
        )
    found = pd.DataFrame(years)
    print(f"\n{found.describe().round(3)}")
    assert found["gain"].mean() >= 0.08
    assert found[["new_schools", "new_year"]].mean().max() <= 0.03
