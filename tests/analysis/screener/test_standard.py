"""The verdict rests on PAT alone, and judges the screener apart from its cut."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri
from sklearn.metrics import roc_auc_score

from rt_platform.analysis.screener import accuracy, cuts, risk
from rt_platform.analysis.screener.issued import with_pat
from rt_platform.base.policy.screening import Screening
from support.screener import P25, true_sensitivity, year_level

STANDARD = Screening()


def verdicts(children):
    judged = accuracy.band_accuracy(children, STANDARD)
    return judged.query("rule == 'at_risk'").set_index("criterion")


def test_pat_alone_is_the_precision_weighted_mean_of_a_childs_records():
    children = pd.DataFrame({"student_id": ["a", "b", "c"], "year_level": "year1"})
    records = pd.DataFrame(
        [("a", "Maths", 100, 4, 0), ("a", "Early", 115, 4, 100), ("b", "Maths", 88, 4, 0)],
        columns=["student_id", "pat_type", "carried_score", "se", "distance_days"],
    )
    fit = pd.DataFrame(
        {"parameter": ["sigma_pat", "sigma_time", "delta[Early]"], "mean": [3, 5, 3]}
    )
    norms = pd.DataFrame({"year_level": ["year1"], "norm_mean": 100, "norm_sd": 10})
    found = with_pat(children, records, fit, norms)
    # Child a has 100 with a variance of 25, and 112 with one of 50.
    assert found["pat"].tolist() == pytest.approx([0.4, -1.2, np.nan], nan_ok=True)
    assert found["pat_se"][:2].tolist() == pytest.approx([(50 / 3) ** 0.5 / 10, 0.5])
    assert with_pat(children, records, fit[:0], norms[:0])["pat"].isna().all()


def test_ratings_that_copy_the_bands_flatter_pack_b_and_move_nothing_on_pat():
    honest, copied = (year_level(1, schools=100, copying=share) for share in (0, 0.5))
    truth = true_sensitivity(honest, honest["percentile"] <= 25)
    assert verdicts(copied).at["pack_b_adjusted", "sensitivity_lower"] > truth + 0.05
    pd.testing.assert_series_equal(*(verdicts(c).loc["pat_adjusted"] for c in (honest, copied)))
    pd.testing.assert_frame_equal(
        *(cuts.cuts_and_proposals(c, STANDARD)[1] for c in (honest, copied))
    )
    gains = cuts.at_equal_workload(copied, copied["term"], STANDARD).dropna(subset="gain")
    assert set(gains["criterion"]) == {"anchor_truth", "pat_adjusted"}


@pytest.mark.parametrize("base_rate", [0.04, 0.41])
@pytest.mark.parametrize(("noise", "expected"), [(0.01, "met"), (2, "not_met")])
def test_where_no_screener_could_pass_at_the_cut_the_best_cut_is_judged(base_rate, noise, expected):
    children = year_level(2, schools=120, pat_schools=1, mean=P25 - ndtri(base_rate), noise=noise)
    row = verdicts(children).loc["pat_adjusted"]
    assert row["sensitivity"] < 0.7 or row["specificity"] < 0.8
    assert (row["cut_suits"], row["standard"]) == (False, expected)
    if expected == "met":
        flagged = children["percentile"] <= row["best_cut"]
        assert true_sensitivity(children, flagged) > 0.7
        assert flagged[~children["truly_low"]].mean() < 0.2


def test_a_cut_that_suits_is_judged_where_it_stands():
    row = verdicts(year_level(3, schools=100)).loc["pat_adjusted"]
    assert (row["cut_suits"], row["standard"]) == (True, "not_met")
    assert "best_cut" not in row


def test_as_many_more_children_as_an_open_verdict_asks_for_settle_it():
    children = year_level(4, schools=12, pat_schools=1, noise=0.45).dropna(subset="pat")
    row = verdicts(children).loc["pat_adjusted"]
    assert row["standard"] == "no_evidence"

    def with_copies(share):
        times = round(share * (1 + row["more_pat_needed"] / row["n"]))
        ids = ["student_id", "school_id"]
        copies = [children.assign(**children[ids] + f"-{n}") for n in range(max(times, 1))]
        return verdicts(pd.concat(copies, ignore_index=True)).at["pat_adjusted", "standard"]

    assert (with_copies(0.2), with_copies(1)) == ("no_evidence", "met")


def test_no_slope_or_weight_says_that_a_higher_score_is_worse():
    """Given A2, the children with the higher M0 do worse here."""
    children = year_level(5, terms=("2025-T1", "2025-T3"), speed_effect=-0.5)
    _, models = risk.fit(children, 30)
    assert models["m0_slope"].between(-0.05, 0).all() and (models["a2_slope"] < 0).all()
    assert (models[["own_weight", "earlier_weight"]].dropna() >= 0).all(axis=None)
    free = risk.logistic(risk._design(children), children["truly_low"].to_numpy(float))
    assert free[1] > 0.2


def test_the_paired_gain_in_auc_is_the_gap_between_the_true_aucs():
    children = year_level(6, schools=200, terms=("2025-T1", "2025-T3"))
    children = children.assign(p_risk=-children["theta"])
    tested = children.dropna(subset="pat")
    m0, a2 = (roc_auc_score(tested["truly_low"], -tested[s]) for s in ("percentile", "theta"))
    found = cuts.auc_gain(children, 30)
    assert 0 < found["gain_lower"] < a2 - m0 < found["gain_upper"]
    assert cuts.auc_gain(children[:29], 30) == {}
