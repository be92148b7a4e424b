"""What the verdict, the cuts and second looks promise in every world. -s prints the figures."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.long
PILOTS = 200


@pytest.fixture
def study(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3])
    from benchmarks.worlds import STUDIES

    def measured(name):
        found = STUDIES[name](PILOTS)
        print(f"\n{found.round(3).to_string()}")
        return found

    return measured


def test_intervals_cover_a_poor_screener_is_not_passed_and_a_cut_keeps_its_promise(study):
    found = study("verdicts")
    assert found["covers"].min() >= 0.9
    assert found["met"].max() <= 0.02
    assert found["cut within"].min() >= 0.9
    assert found["Pack B covers"].min() < 0.6  # so these worlds do flatter the ratings


@pytest.mark.parametrize("name", ["good_screener", "large_good_screener"])
def test_teaching_does_not_fail_a_good_screener(study, name):
    untaught, taught = study(name)["not met"]
    assert taught <= untaught + 0.05


def test_at_twenty_thousand_children_the_jump_is_within_its_interval(study):
    found = study("large_jumps")
    assert found["covers"].mean() >= 0.92  # of 50 years, each in six cases
    assert found["jump"].to_numpy() == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize("name", ["frozen_models", "small_frozen_models"])
def test_few_who_may_be_stronger_are_low_and_the_risk_model_never_loses_to_m0(study, name):
    found = study(name)
    assert found["low, of stronger"].max() <= 0.3
    assert (found["risk model"] >= found["M0"]).all()
