"""The bands' accuracy, against scikit-learn, SciPy and a known truth."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from rt_platform.analysis.screener import accuracy, cuts, jackknife
from rt_platform.analysis.screener.issued import issued_bands
from rt_platform.base.policy.screening import Screening
from support.screener import true_sensitivity, year_level

STANDARD = Screening()
TERMS = ("2025-T1", "2025-T3")


@pytest.fixture(scope="module")
def children():
    return year_level(1, terms=TERMS)


@pytest.fixture(scope="module")
def judged(children):
    return accuracy.band_accuracy(children, STANDARD).set_index(["term", "criterion", "rule"])


def by_scikit_learn(low, flagged, score):
    """Each child enters twice, as low and as not, weighted by their probability."""
    low = np.asarray(low, float)
    truth, called = np.repeat([1, 0], len(low)), np.tile(np.asarray(flagged, int), 2)
    weights = {"sample_weight": np.r_[low, 1 - low]}
    return {
        "sensitivity": metrics.recall_score(truth, called, **weights),
        "specificity": metrics.recall_score(truth, called, pos_label=0, **weights),
        "ppv": metrics.precision_score(truth, called, **weights),
        "npv": metrics.precision_score(truth, called, pos_label=0, **weights),
        "auc": metrics.roc_auc_score(truth, -np.tile(score, 2), **weights),
        "base_rate": low.mean(),
        "flag_rate": np.mean(flagged),
        "n": len(low),
    }


def assert_agrees(row, expected):
    assert row[list(expected)].to_dict() == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("criterion", "column"), [("anchor_truth", "below_p25"), ("pack_b", "p_pack_b")]
)
def test_every_rule_agrees_with_scikit_learn(children, judged, criterion, column):
    first, now = (children[children["term"] == term].dropna(subset=column) for term in TERMS)
    better = np.maximum(first["percentile"].to_numpy(), now["percentile"].to_numpy())
    rules = {
        "at_risk": (now["percentile"] <= 25, now["percentile"]),
        "high_risk": (now["percentile"] <= 10, now["percentile"]),
        "at_risk_twice": (better <= 25, better),
    }
    for rule, (flagged, score) in rules.items():
        row = judged.loc[TERMS[1], criterion, rule]
        assert_agrees(row, by_scikit_learn(now[column], flagged, score))
    assert (TERMS[0], criterion, "at_risk_twice") not in judged.index


def test_a_cut_and_a_subgroup_agree_with_scikit_learn(children):
    term = children[children["term"] == TERMS[0]]
    known = term.dropna(subset="below_p25")
    curves, _ = cuts.cuts_and_proposals(term, STANDARD)
    row = curves.query("criterion == 'anchor_truth' and score == 'a2' and cut == 40").iloc[0]
    flagged = known["theta"] < term["theta"].quantile(0.4)
    assert_agrees(row, by_scikit_learn(known["below_p25"], flagged, known["theta"]))

    groups = pd.DataFrame({"pace": np.where(term["speed"] < 0, "slow", None)})
    (row,) = accuracy.by_group(term, groups, STANDARD).query("criterion == 'anchor_truth'").iloc
    slow = known[known["speed"] < 0]
    expected = by_scikit_learn(slow["below_p25"], slow["percentile"] <= 25, slow["percentile"])
    assert_agrees(row, expected)


def test_the_jackknife_of_a_mean_is_students_interval():
    values = np.random.default_rng(2).normal(size=12)
    samples = jackknife.samples_of(np.arange(12))
    interval = stats.ttest_1samp(values, 0).confidence_interval()
    margin = jackknife.margin(samples @ values / samples.sum(axis=1))
    assert margin == pytest.approx((interval.high - interval.low) / 2)


def test_schools_that_differ_widen_the_interval_and_a_perfect_record_keeps_it_open():
    children = year_level(3, schools=10, pat_schools=1).assign(below_p25=True)

    def interval(flagged):
        banded = children.assign(band=np.where(flagged, "high_risk", "low_risk"))
        row = accuracy.band_accuracy(banded, STANDARD).iloc[0]
        return row["sensitivity_lower"], row["sensitivity_upper"]

    def wilsons(found):
        return pytest.approx(tuple(stats.binomtest(found, 250).proportion_ci(method="wilson")))

    assert interval(children.index % 5 < 2) == wilsons(100)
    assert interval(children.index >= 0) == wilsons(250)
    assert np.diff(interval(children.index < 100)) > 0.5


def test_children_are_resampled_where_there_are_under_five_schools():
    judged = accuracy.band_accuracy(year_level(4, schools=8, pat_schools=0.5), STANDARD)
    units = judged.groupby("criterion")["resampled"].first()
    assert (units["anchor_truth"], units["pack_b"]) == ("children", "schools")


def test_plain_pack_b_understates_the_screener_and_the_adjusted_ones_do_not():
    children = year_level(5, schools=600)
    judged = accuracy.band_accuracy(children, STANDARD).query("rule == 'at_risk'")
    found = judged.set_index("criterion")
    truth = by_scikit_learn(
        children["truly_low"], children["percentile"] <= 25, children["percentile"]
    )
    for figure in ("sensitivity", "auc"):
        assert found.at["pack_b", figure] < truth[figure] - 0.06
        for criterion in ("pack_b_adjusted", "pat_adjusted"):
            assert found.at[criterion, figure] == pytest.approx(truth[figure], abs=0.02)


@pytest.mark.parametrize(
    ("noise", "schools", "expected"),
    [(0.2, 60, "met"), (1.5, 60, "not_met"), (0.62, 8, "no_evidence")],
)
def test_the_standard_has_three_states(noise, schools, expected):
    children = year_level(6, schools=schools, pat_schools=1).dropna(subset="below_p25")
    score = np.random.default_rng(6).normal(children["attainment"], noise)
    percentile = 100 * pd.Series(score, children.index).rank(pct=True)
    banded = children.assign(
        percentile=percentile, band=np.where(percentile <= 25, "moderate_risk", "low_risk")
    )
    judged = accuracy.band_accuracy(banded, STANDARD).query("rule == 'at_risk'")
    standard = judged.set_index("criterion")["standard"]
    assert standard["anchor_truth"] == expected
    assert standard[["pack_b", "pack_b_adjusted"]].isna().all()


def test_the_proposed_cut_is_the_lowest_that_reaches_the_standard(children):
    curves, proposals = cuts.cuts_and_proposals(children, STANDARD)
    key = ["term", "criterion", "score"]
    lowest = curves[curves["sensitivity"] >= 0.7].groupby(key)["cut"].min()
    assert len(proposals) == 8
    assert proposals["cut"].tolist() == lowest[proposals.set_index(key).index].tolist()


def test_a_school_is_judged_by_the_cut_that_the_others_chose():
    """In one school the low children score high, so no other school's cut can find them."""
    children = year_level(7, schools=5, class_size=100, pat_schools=1).assign(pat=np.nan)
    odd = children["school_id"] == "SCH0000"
    low = odd | (children.index % 10 == 0)
    children = children.assign(below_p25=low, percentile=np.select([odd, low], [80, 10], 90))
    _, proposals = cuts.cuts_and_proposals(children, STANDARD)
    proposed = proposals.set_index("score").loc["m0"]
    assert (proposed["cut"], proposed["sensitivity"]) == (80, pytest.approx(40 / 140))


def test_scores_are_compared_at_exactly_the_bands_workload_even_with_ties(children):
    term = children[children["term"] == TERMS[0]].assign(
        below_p25=lambda rows: rows["truly_low"], theta=lambda rows: rows["theta"].round()
    )
    compared = cuts.at_equal_workload(term, term["term"], STANDARD)
    band, a2 = compared[compared["criterion"] == "anchor_truth"].iloc
    assert a2["n_flagged"] == pytest.approx(band["n_flagged"])
    assert band["sensitivity"] == pytest.approx(true_sensitivity(term, term["percentile"] <= 25))
    assert a2["gain"] == pytest.approx(a2["sensitivity"] - band["sensitivity"])


def test_bands_stored_without_a_percentile_are_ranked_within_form_with_the_late_children():
    live = pd.DataFrame(
        {
            "student_id": list("abcd"),
            "term": "2025-T1",
            "form": ["x", "x", "y", None],
            "raw_score": [1, 5, 9, 0],
            "percentile": np.nan,
            "band": ["high_risk", "low_risk", "low_risk", None],
        }
    )
    late = live[:1].assign(student_id="e", form="y", raw_score=3)
    bands = issued_bands(live, late).set_index("student_id")
    assert bands["percentile"].to_dict() == {"a": 25, "b": 75, "c": 75, "e": 25}
