import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import brier_score_loss, cohen_kappa_score, roc_auc_score

from rt_platform.analysis.evidence.fairness import adverse_ratios
from rt_platform.analysis.evidence.stability import label_verdict, profile_stability
from rt_platform.analysis.evidence.validity import external_validity, gains
from rt_platform.analysis.evidence.verdict import GateVerdict
from rt_platform.base.policy.profiles import Evidence


@pytest.fixture
def predictions():
    rng = np.random.default_rng(1)
    chance = rng.random(400)
    noisy = np.clip(chance + rng.normal(0, 0.3, 400), 0, 1).round(1)
    return (rng.random(400) < chance).astype(float), noisy, chance, np.arange(400) // 10


def test_brier_score_and_auc_equal_scikit_learns_even_with_ties(predictions):
    at_risk, baseline, candidate, _ = predictions
    found = gains(*predictions, 0.95)
    assert found["brier"] == pytest.approx(brier_score_loss(at_risk, candidate))
    assert found["auc_baseline"] == pytest.approx(roc_auc_score(at_risk, baseline))


def test_a_probability_counts_as_both_outcomes_with_weights(predictions):
    _, baseline, risk, schools = predictions
    found = gains(risk, risk, baseline, schools, 0.95)
    both = {"sample_weight": np.r_[risk, 1 - risk]}
    outcomes, twice = np.repeat([1, 0], 400), np.tile(baseline, 2)
    assert found["brier"] == pytest.approx(brier_score_loss(outcomes, twice, **both))
    assert found["auc"] == pytest.approx(roc_auc_score(outcomes, twice, **both))


def test_the_brier_interval_is_a_t_interval_over_equal_schools(predictions):
    at_risk, baseline, candidate, _ = predictions
    by_school = ((at_risk - baseline) ** 2 - (at_risk - candidate) ** 2).reshape(40, 10).mean(1)
    found = gains(*predictions, 0.95)
    expected = stats.ttest_1samp(by_school, 0).confidence_interval()
    assert (found["brier_gain_lower"], found["brier_gain_upper"]) == pytest.approx(expected)


def test_the_auc_interval_agrees_with_a_jackknife_over_schools(predictions):
    at_risk, baseline, candidate, schools = predictions
    left_out = [
        roc_auc_score(at_risk[kept], candidate[kept]) - roc_auc_score(at_risk[kept], baseline[kept])
        for kept in (schools != school for school in range(40))
    ]
    found = gains(*predictions, 0.95)
    margin = stats.t.ppf(0.975, 39) * np.sqrt(39) * np.std(left_out)
    assert found["auc_gain_upper"] - found["auc_gain"] == pytest.approx(margin, rel=0.03)


def test_a_predictor_that_only_names_the_school_gains_nothing():
    rng = np.random.default_rng(1)
    school = np.arange(500) // 50
    people = pd.MultiIndex.from_product([range(500), ["2025-T3"]], names=["student_id", "term"])
    cases = pd.DataFrame(rng.standard_normal((500, 2)), people, ["m0", "a2"]).assign(
        school_id=school, risk=np.where(school % 2, 0.9, 0.1), conclusive=True
    )
    names = pd.get_dummies(cases["school_id"], dtype=float)
    found = external_validity(cases, {"names": names}, Evidence()).query("model == 'names'")
    assert found["brier_gain"].tolist() == pytest.approx([0, 0], abs=0.01)


def labelled_children(*cells):
    """Each cell is a group, a stratum, a number of children, and how many have adverse labels."""
    rows = [(group, stratum, n < bad) for group, stratum, size, bad in cells for n in range(size)]
    return pd.DataFrame(rows, columns=["group", "stratum", "adverse"]).reset_index(
        names="student_id"
    )


def test_a_gap_that_achievement_explains_is_no_excess():
    children = labelled_children(
        ("a", 1, 90, 36), ("b", 1, 10, 4), ("a", 5, 20, 1), ("b", 5, 80, 4)
    )
    assert adverse_ratios(children, 0.95)["ratio"].tolist() == pytest.approx([1, 1])


@pytest.mark.parametrize(("own", "rest"), [(60, 150), (600, 1500)])
def test_in_one_stratum_the_interval_is_that_of_a_relative_risk_rare_or_common(own, rest):
    children = labelled_children(("a", 1, 1000, own), ("b", 1, 3000, rest))
    risk = stats.contingency.relative_risk(own, 1000, rest, 3000)
    expected = [risk.relative_risk, *risk.confidence_interval()]
    assert adverse_ratios(children, 0.95).loc["a"].tolist() == pytest.approx(expected, rel=0.015)


def test_the_same_children_in_three_terms_are_no_more_evidence():
    children = labelled_children(("a", 1, 100, 20), ("b", 1, 300, 15))
    thrice = pd.concat([children.assign(stratum=term) for term in range(3)], ignore_index=True)
    pd.testing.assert_frame_equal(adverse_ratios(thrice, 0.95), adverse_ratios(children, 0.95))


def test_labels_that_fall_on_one_group_alone_are_credibly_over():
    found = adverse_ratios(labelled_children(("a", 1, 100, 12), ("b", 1, 300, 0)), 0.95)
    assert found.loc["a", "lower"] > 1.25 > found.loc["b", "upper"]


def test_kappa_equals_scikit_learns():
    first, second = list("aaabbbccca"), list("aabbbcccdd")
    profiles = pd.DataFrame(
        {"student_id": [*range(10)] * 2, "term": ["T1"] * 10 + ["T3"] * 10, "family": "f"}
    ).assign(profile=first + second)
    (found,) = profile_stability(profiles).itertuples()
    assert (found.agreement, found.kappa) == pytest.approx((0.6, cohen_kappa_score(first, second)))


def test_the_sentence_on_an_unstable_label_gives_no_kappa_from_which_to_count_its_holders():
    pair = {"family": "f", "first_term": "2025-T1", "second_term": "2025-T3", "n": 500}
    labels = pd.DataFrame([{"profile": "rare", "kappa": 0.17, "n_holders": 3, **pair}])
    rules = Evidence()

    found = label_verdict(GateVerdict("met", ""), labels, ["rare"], rules)

    assert found.status == "not_met"
    assert found.evidence.endswith(f"2025-T3) is under {rules.min_label_kappa:g}.")
    assert "0.17" not in found.evidence
