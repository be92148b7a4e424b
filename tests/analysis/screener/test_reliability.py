"""Reliability and consistency against parallel sittings of the same simulated children."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from rt_platform.analysis.screener.reliability import marginal_reliability
from rt_platform.engine.graph.recipe import Absence
from support.achievement import Bench, responses, simulate_a2

PROBES = ["AADD", "ASDD", "MQ1-10", "DMT10"]


def sit(ability, rng, items=10, absent=0.05, reached=True):
    """`ability` is child × probe."""
    right = rng.random((*ability.shape, items)) < expit(ability)[..., None]
    sat = np.broadcast_to(rng.random((*ability.shape, 1)) >= absent, right.shape) & reached
    child, probe, item = np.nonzero(sat)
    rows = {"student_id": child.astype(str), "probe": np.array(PROBES)[probe], "score": right[sat]}
    return responses(pd.DataFrame(rows).assign(item_id=item.astype(str)))


def built(rows, **given):
    bench = Bench({"responses": rows}, **given)
    return bench.tables, bench.build("score_m0", "live_bands", "band_reliability")


def test_where_every_item_is_reached_m0s_reliability_is_stratified_alpha():
    rng = np.random.default_rng(1)
    ability = rng.normal(size=(1000, 1)) + rng.normal(0, 0.7, (1000, len(PROBES)))
    rows = sit(ability, rng, absent=0)
    wide = rows.pivot(index="student_id", columns=["probe", "item_id"], values="score")
    # A probe's variance times (1 − alpha), with alpha by Cronbach's formula for 10 items.
    errors = [(10 * wide[p].var().sum() - wide[p].sum(axis=1).var()) / 9 for p in PROBES]
    expected = 1 - sum(errors) / wide.sum(axis=1).var()
    ours = built(rows)[0]["band_reliability"]["m0_reliability"].item()
    assert ours == pytest.approx(expected, abs=0.002)


def test_under_a_time_limit_m0s_reliability_is_the_correlation_with_a_resit():
    rng = np.random.default_rng(1)
    pace = rng.lognormal(0, 0.25, (1500, len(PROBES), 1))
    ability = np.repeat(rng.normal(2, 0.5, (1500, 1)), len(PROBES), axis=1)

    def timed():
        seconds = pace * rng.gamma(4, 5 / 4, (*ability.shape, 25))  # a cv of 0.5
        return built(sit(ability, rng, 25, 0, seconds.cumsum(axis=2) - seconds < 45))[0]

    first, second = timed(), timed()
    retest = first["score_m0"]["raw_score"].corr(second["score_m0"]["raw_score"])
    assert first["band_reliability"]["m0_reliability"].item() == pytest.approx(retest, abs=0.04)


def test_marginal_reliability_leaves_out_children_with_no_rows():
    a2 = pd.DataFrame({"mean": [-1, 0, 1, 0], "sd": [0.5, 0.5, 0.5, 9], "n_rows": [5, 5, 5, 0]})
    assert marginal_reliability(a2) == pytest.approx(0.8)


def test_predicted_consistency_is_that_of_a_resit_overall_and_child_by_child():
    rng = np.random.default_rng(2)
    ability = np.repeat(rng.normal(0.5, 0.8, (2500, 1)), len(PROBES), axis=1)
    (first, failed), (second, _) = built(sit(ability, rng)), built(sit(ability, rng))
    both = first["band_reliability.children"].merge(second["live_bands"], on="student_id")
    same, term = both["band_x"] == both["band_y"], first["band_reliability"].iloc[0]
    again = both.loc[both["band_x"] != "low_risk", "band_y"] != "low_risk"
    assert "raw_scores_are_more_signal_than_noise" not in failed
    assert term.consistency == pytest.approx(same.mean(), abs=0.03)
    assert term.at_risk_again == pytest.approx(again.mean(), abs=0.05)
    thirds = both.assign(same=same).groupby(pd.qcut(both["p_same_band"], 3))
    assert thirds["p_same_band"].mean().tolist() == pytest.approx(thirds["same"].mean(), abs=0.05)


def test_scores_that_are_mostly_noise_draw_a_warning():
    rng = np.random.default_rng(3)
    _, failed = built(sit(rng.normal(0, 0.1, (300, len(PROBES))), rng))
    assert not failed["raw_scores_are_more_signal_than_noise"].blocking


@pytest.mark.parametrize(
    ("size", "reason"), [(60, "two or more answers"), (5, "No child has a band")]
)
def test_a_figure_that_cannot_be_had_is_blank_with_its_reason(size, reason):
    absent = {"fit_a2.persons": [Absence("2025.foundation", "blocked", "R-hat 2")]}
    tables, _ = built(simulate_a2(size, {"AADD": 0})[0].query("position == 1"), absent=absent)
    (term,) = tables["band_reliability"].itertuples()
    assert pd.isna(term.consistency) and pd.isna(term.a2_reliability)
    assert reason in term.note and "fit_a2 is blocked" in term.note
