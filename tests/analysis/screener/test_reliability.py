"""Reliability and consistency against parallel sittings of the same simulated children."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from rt_platform.analysis.screener.reliability import form_reliabilities, marginal_reliability
from rt_platform.engine.graph.recipe import Absence
from support.achievement import Bench, responses, simulate_a2

PROBES = ["AADD", "ASDD", "MQ1-10", "DMT10"]


def sit(ability, rng, items=10):
    """`ability` is child × probe. One sitting in twenty is missed."""
    right = rng.random((*ability.shape, items)) < expit(ability)[..., None]
    sat = np.broadcast_to(rng.random((*ability.shape, 1)) > 0.05, right.shape)
    child, probe, item = np.nonzero(sat)
    rows = {"student_id": child.astype(str), "probe": np.array(PROBES)[probe], "score": right[sat]}
    return responses(pd.DataFrame(rows).assign(item_id=item.astype(str)))


def built(rows, **given):
    bench = Bench({"responses": rows}, **given)
    return bench.tables, bench.build("score_m0", "live_bands", "band_reliability")


def test_omega_is_the_share_of_a_forms_variance_that_the_common_factor_gives():
    rng = np.random.default_rng(1)
    loadings, noise = np.array([3, 2, 1]), np.array([2, 2, 1.5])
    scores = rng.normal(size=(20_000, 1)) * loadings + rng.normal(size=(20_000, 3)) * noise
    scores[:5000, 0] = np.nan
    omega = form_reliabilities(pd.DataFrame(scores))
    assert [omega[0], omega[5000]] == pytest.approx([9 / 15.25, 36 / 46.25], abs=0.015)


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


def test_probes_that_do_not_agree_draw_a_warning():
    rng = np.random.default_rng(3)
    _, failed = built(sit(rng.normal(size=(300, len(PROBES))), rng))
    assert not failed["raw_scores_are_more_signal_than_noise"].blocking


@pytest.mark.parametrize(
    ("size", "reason"), [(60, "two or more probes"), (5, "No child has a band")]
)
def test_a_figure_that_cannot_be_had_is_blank_with_its_reason(size, reason):
    absent = {"fit_a2.persons": [Absence("2025.foundation", "blocked", "R-hat 2")]}
    tables, _ = built(simulate_a2(size, {"AADD": 0})[0], absent=absent)
    (term,) = tables["band_reliability"].itertuples()
    assert pd.isna(term.consistency) and pd.isna(term.a2_reliability)
    assert reason in term.note and "fit_a2 is blocked" in term.note
