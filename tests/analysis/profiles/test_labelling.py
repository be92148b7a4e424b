import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy import stats

from rt_platform.analysis.profiles.accuracy import SHAPES, fit_beta
from rt_platform.analysis.profiles.labelling import audit_cohorts, label
from rt_platform.analysis.profiles.patterns import rapid_pattern
from rt_platform.base.policy.profiles import Profiles
from support.profiles import FAST, SLOW, Child, classmates, frames


def labels(children, rules=None, **replaced):
    made = frames(children) | replaced
    speeds = made["fit_t1c.persons"][["student_id", "term", "trait", "mean"]]
    result = label(made["rapid_flags"], speeds, made["item_reach"], rules or Profiles())
    return result.set_index("student_id")


@pytest.mark.parametrize(
    ("child", "profile", "reason"),
    [
        (Child("x", "WW", SLOW), "inconclusive", "too_little_evidence"),
        (Child("x", "WWr"), "rapid_risk", "rapid_pattern_and_accuracy_not_high"),
        (Child("x", "WWw", SLOW, 27), "rapid_risk", "rapid_pattern_and_accuracy_not_high"),
        (Child("x", "rrrrw", SLOW, 25), "slow_accurate", "slow_and_high_accuracy"),
        (Child("x", "rrw", SLOW, 27), "completion_constrained", None),
        (Child("x", "rrr", 0, 21), "completion_constrained", "high_trailing_and_accuracy_not_low"),
        (Child("x", "rrww", SLOW, 26), "slow_low_accuracy", "slow_and_low_accuracy"),
        (Child("x", "rrrrw"), "efficient_accurate", "high_accuracy"),
        (Child("x", "RRRRR", FAST), "efficient_accurate", "high_accuracy"),
        (Child("x", "RWrrr", FAST), "efficient_accurate", "high_accuracy"),
        (Child("x", "rrr", 0, None), "efficient_accurate", "high_accuracy"),
        (Child("x", "rrrw"), "inconclusive", "no_clear_pattern"),
        (Child("x", "wwww", FAST, 26), "inconclusive", "no_clear_pattern"),
    ],
)
def test_a_child_gets_the_first_profile_that_applies(child, profile, reason):
    found = labels([*classmates(), child], Profiles(adverse_probability=0)).loc["x"]
    assert found["profile"] == profile
    assert reason in (None, found["reason"])


def test_the_spread_of_true_accuracy_is_the_beta_binomials_maximum():
    rng = np.random.default_rng(1)
    n = rng.integers(3, 20, 4000)
    right = rng.binomial(n, rng.beta(8, 2, len(n)))
    found = fit_beta(n, right / n)
    assert found == pytest.approx([8, 2], rel=0.15)
    best = stats.betabinom.logpmf(right, n, *found).sum()
    for step in ([1.01, 1], [1, 1.01], [0.99, 0.99], [1.01, 1.01]):
        assert stats.betabinom.logpmf(right, n, *found * step).sum() < best


def test_an_adverse_label_needs_more_than_a_few_unlucky_answers():
    rng = np.random.default_rng(1)
    right = rng.binomial(10, rng.beta(12, 2, 400))
    mates = [Child(f"m{n}", "r" * k + "w" * (10 - k), rng.normal()) for n, k in enumerate(right)]
    children = {
        "slow_but_accuracy_uncertain": Child("a", "rrww", SLOW),
        "slow_and_low_accuracy": Child("b", "rrww" * 3, SLOW),
        "rapid_pattern_but_accuracy_uncertain": Child("c", "RWr"),
        "rapid_pattern_and_accuracy_not_high": Child("d", "WWWWRrrw"),
    }
    found = labels([*mates, *children.values()]).loc[list("abcd")]
    assert found["reason"].tolist() == list(children)
    assert set(found.loc[["a", "c"], "profile"]) == {"inconclusive"}
    alpha, beta = found.loc["a", SHAPES[:2]]
    expected = stats.beta.cdf(0.8, alpha + 2, beta + 2)
    assert found.loc["a", "p_accuracy_not_high"] == pytest.approx(expected)


def test_guessers_do_not_make_an_unlucky_careful_child_look_inaccurate():
    rng = np.random.default_rng(1)
    right = rng.binomial(10, rng.beta(12, 2, 300))
    mates = [Child(f"m{n}", "r" * k + "w" * (10 - k), rng.normal()) for n, k in enumerate(right)]
    guessers = [Child(f"g{n}", "WWWWRWrr") for n in range(20)]
    alone, beside = (
        labels([*mates, *others, Child("x", "rrww", SLOW)]).loc["x", "p_accuracy_not_high"]
        for others in ([], guessers)
    )
    assert beside == pytest.approx(alone)


def test_a_rapid_pattern_includes_each_of_its_boundaries():
    n_rows, n_rapid, n_correct, expected = zip(
        (10, 3, 1, True),
        (11, 3, 1, False),
        (4, 2, 1, True),
        (3, 1, 0, False),
        (5, 5, 3, False),
        (0, 0, 0, False),
        strict=True,
    )
    assert tuple(rapid_pattern(n_rows, n_rapid, n_correct, Profiles())) == expected


def test_audit_cohorts_overlap_and_need_sufficient_evidence():
    children = [
        Child("careful", "rrrr", SLOW, 26),
        Child("hasty", "WWWw", FAST),
        Child("accurate", "RWrrr"),
        Child("thin", "WW", FAST),
    ]
    cohorts = audit_cohorts(labels([*classmates(), *children]))
    assert {c.name: set(cohorts.columns[cohorts.loc[c.name]]) for c in children} == {
        "careful": {"slow_accurate", "high_trailing_high_accuracy"},
        "hasty": {"fast_low_accuracy", "rapid_risk", "rapid_risk_legacy"},
        "accurate": set(),
        "thin": set(),
    }


def test_a_fifth_of_each_term_is_slow_however_children_speed_up():
    found = labels([*classmates("2025-T1", shift=-3), *classmates("2025-T4")])
    assert found.groupby("term")[["slow", "fast"]].sum().eq(8).all(axis=None)
    first = found.loc[found["term"] == "2025-T1", "slow_max"]
    assert first.to_numpy() == pytest.approx(np.quantile(np.linspace(-4, -2, 40), 0.2))


def test_nobody_is_slow_when_all_speeds_are_equal():
    assert set(labels([Child(f"c{n}", "www") for n in range(12)])["profile"]) == {"inconclusive"}


def test_a_handful_of_children_are_not_cut_into_quintiles():
    found = labels([Child("a", "www", SLOW), Child("b", "rrr"), Child("c", "WWW", FAST)])
    assert found["reason"].tolist() == ["no_cuts", "no_cuts", "rapid_pattern_and_accuracy_not_high"]


def test_completion_counts_only_probes_that_gave_clean_rows():
    reach = frames([Child("x", "rrr", not_reached=27)])["item_reach"]
    legacy = reach.assign(probe="MNA0-20", n_not_reached=0, n_scorable=30)
    found = labels([Child("x", "rrr")], item_reach=pd.concat([reach, legacy])).loc["x"]
    assert (found["trailing_rate"], found["valid_rate"]) == (27 / 30, 3 / 30)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.lists(
        st.tuples(st.text("rrrRRwW", min_size=1, max_size=12), st.floats(-3, 3)),
        min_size=10,
        max_size=30,
    ),
    st.floats(0.51, 1),
)
def test_no_accurate_child_has_an_adverse_label(drawn, high):
    children = [Child(f"c{n}", answers, speed) for n, (answers, speed) in enumerate(drawn)]
    found = labels(children, Profiles(high_accuracy=high))["profile"]
    accurate = [c.name for c in children if c.answers.lower().count("r") / len(c.answers) >= high]
    assert not found[accurate].isin(["rapid_risk", "slow_low_accuracy"]).any()


def test_a_policy_cannot_make_accuracy_both_high_and_low():
    with pytest.raises(ValidationError, match="low_accuracy must be below high_accuracy"):
        Profiles(low_accuracy=0.8)
