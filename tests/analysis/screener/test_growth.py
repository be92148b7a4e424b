"""Growth without A2's sampler. tests/achievement/test_a2_terms.py has it with."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.meta_analysis import combine_effects

from rt_platform.analysis.screener.growth import band_moves, linking_error
from support.achievement import Bench, simulate_terms

T1, T3, T4 = "2025-T1", "2025-T3", "2025-T4"


def built(terms, persons=100):
    bench = Bench({"responses": simulate_terms(persons, terms, items=10)[0]})
    failed = bench.build("item_analysis", "growth")
    return bench.tables["growth"].set_index("term"), failed


def test_without_a2_growth_is_approximated_across_a_change_of_probes():
    terms = {
        T1: (0, ["MQ1-10", "AADD"]),
        T3: (0.4, ["MQ1-20", "AADD", "BNL0-20"]),
        T4: (0.65, ["MQ1-20", "BNL0-20"]),
    }
    growth, failed = built(terms, 1500)
    steps = growth.loc[[T3, T4]]
    assert not failed and set(growth["method"]) == {"approximate"}
    assert steps["growth"].tolist() == pytest.approx([0.4, 0.25], abs=0.08)
    assert steps["effect_size"].tolist() == pytest.approx([0.4, 0.25], abs=0.08)  # the SD is 1
    assert steps["n_link_items"].tolist() == [10, 20] and steps["linking_error"].max() < 0.04


def test_terms_that_share_no_item_show_no_growth_and_say_why():
    growth, _ = built({T1: (0, ["MQ1-10"]), T3: (1, ["MQ1-20"])})
    assert growth["growth"].isna().all() and "cannot be compared" in growth.loc[T3, "note"]


def test_one_term_says_that_there_is_none_to_compare():
    growth, _ = built({T1: (0, ["MQ1-10"])})
    assert "first term" in growth["note"].item() and growth["n"].item() == 100


def test_a_clear_fall_draws_a_warning():
    _, failed = built({T1: (1, ["AADD"]), T3: (0, ["AADD"])})
    assert not failed["achievement_does_not_fall"].blocking


def test_the_linking_error_is_that_of_a_mean_of_items_which_each_move_differently():
    rng = np.random.default_rng(1)
    se, moves = rng.uniform(0.05, 0.2, 12), rng.normal(0, 0.4, 12)
    first = pd.DataFrame({"probe": "AADD", "item_id": range(12), "difficulty": 1.0})
    first = first.assign(difficulty_se=se)
    variance, weight = combine_effects(moves, 2 * se**2, method_re="dl").tau2, se**-2
    expected = np.sqrt(variance * np.sum(weight**2)) / weight.sum()
    assert linking_error(first, first.assign(difficulty=moves)) == pytest.approx((expected, 12))
    assert linking_error(first, first.assign(difficulty=1.7))[0] == 0


def test_moves_count_the_children_who_have_a_band_in_both_terms():
    bands = pd.DataFrame(
        [
            ("a", T1, "high_risk"),
            ("a", T3, "low_risk"),
            ("b", T1, "low_risk"),
            ("c", T3, "low_risk"),
        ],
        columns=["student_id", "term", "band"],
    )
    (moves,) = band_moves(bands)
    assert len(moves) == 9
    assert moves[moves["n"] > 0].to_numpy().tolist() == [["high_risk", "low_risk", 1, T1, T3]]
