"""What the intervals and the risk model promise, over many simulated pilots. -s prints figures."""

import numpy as np
import pandas as pd
import pytest

from rt_platform.analysis.screener import accuracy, cuts, risk
from rt_platform.base.policy.screening import Screening
from support.screener import true_sensitivity, year_level

pytestmark = pytest.mark.long
STANDARD = Screening()


@pytest.fixture(scope="module")
def population():
    return year_level(0, schools=6000, pat_schools=1)


def covers(rows, truth):
    return (rows["sensitivity_lower"] <= truth) & (truth <= rows["sensitivity_upper"])


@pytest.mark.parametrize("size", [{}, {"schools": 12}, {"schools": 1, "class_size": 150}], ids=str)
def test_intervals_cover_the_true_sensitivity(population, size):
    truth = true_sensitivity(population, population["percentile"] <= 25)
    years = pd.concat(
        accuracy.band_accuracy(year_level(seed, **size), STANDARD) for seed in range(1, 301)
    ).query("rule == 'at_risk'")
    found = years.assign(covered=covers(years, truth)).groupby("criterion")
    found = found[["sensitivity", "covered"]].mean()
    print(f"\ntrue sensitivity {truth:.3f}\n{found.round(3)}")
    assert found.loc[["anchor_truth", "pack_b_adjusted"], "covered"].between(0.9, 0.98).all()


def test_a_proposed_cut_keeps_its_promise_in_other_years(population):
    years = pd.concat(
        cuts.cuts_and_proposals(year_level(seed), STANDARD)[1] for seed in range(1, 151)
    ).query("score == 'm0' and criterion == 'pack_b_adjusted'")
    reached = np.array(
        [true_sensitivity(population, population["percentile"] <= cut) for cut in years["cut"]]
    )
    kept = covers(years, reached).mean()
    print(
        f"\npromised {years['sensitivity'].mean():.3f}, reached {reached.mean():.3f}, {kept=:.3f}"
    )
    assert kept >= 0.9


def calibration_error(scored):
    """The mean gap between predicted and true shares, over fifths of the prediction."""
    fifths = scored.groupby(pd.qcut(scored["p_below_p25"], 5), observed=True)
    return (fifths["p_below_p25"].mean() - fifths["truly_low"].mean()).abs().mean()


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
