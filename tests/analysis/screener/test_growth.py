"""The same children's growth. tests/achievement/test_a2_terms.py has A2's term means."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.meta_analysis import combine_effects

from rt_platform.analysis.screener.growth import band_moves, linking_error
from rt_platform.analysis.screener.same_children import steps
from rt_platform.base.policy.model import Policy
from support.achievement import Bench, StoredFit, responses, simulate_terms
from support.sampling import SHORT_FITS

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
    later = growth.loc[[T3, T4]]
    assert not failed and set(growth["method"]) == {"approximate"}
    assert later["growth"].tolist() == pytest.approx([0.4, 0.25], abs=0.08)
    assert later["effect_size"].tolist() == pytest.approx([0.4, 0.25], abs=0.08)  # the SD is 1
    assert later["n_link_items"].tolist() == [10, 20] and later["linking_error"].max() < 0.04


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
            ("b", T1, "high_risk"),
            ("c", T3, "low_risk"),
        ],
        columns=["student_id", "term", "band"],
    )
    (moves,) = band_moves(bands, list(steps(bands.assign(school_id="S"))))
    assert len(moves) == 9
    assert moves[moves["n"] > 0].to_numpy().tolist() == [["high_risk", "low_risk", 1, T1, T3]]


def with_schools(rows):
    return rows.assign(school_id="S" + rows["student_id"].str[-4:-2])  # of 100 children


def grown(rows, folder, *fits, **more):
    bench = Bench({"responses": responses(rows)}, Policy(**SHORT_FITS), scratch=folder, **more)
    bench.build("item_analysis", *fits)
    if fits:
        bench.files["fit_a2"] = StoredFit.of(bench, folder).draws
    bench.build("growth")
    return bench


@pytest.mark.parametrize("fits", [(), ("fit_a2",)])
def test_weaker_schools_that_join_are_not_read_as_a_fall(fits, tmp_path):
    probes = ["AADD", "MQ1-10"]
    stayed = simulate_terms(400, {T1: (0, probes), T3: (0.4, probes)})[0]
    # The same seed and size give the same items.
    weaker = simulate_terms(400, {T3: (-1.1, probes)})[0]
    joined = weaker.assign(student_id=weaker["student_id"].str.replace("KID00", "NEW09"))
    table = grown(with_schools(pd.concat([stayed, joined])), tmp_path, *fits).tables["growth"]
    first, second = table.itertuples()
    assert second.mean - first.mean < -0.2
    assert (second.n_followed, second.growth) == (400, pytest.approx(0.4, abs=0.12))


def sittings_with_a_retest(retested_schools):
    rng = np.random.default_rng(1)
    children = pd.DataFrame({"student_id": range(600), "school_id": np.arange(600) // 30})
    first = children.assign(
        term=T1, band=rng.choice(["high_risk", "low_risk"], 600, p=[0.25, 0.75])
    )
    again = (first["band"] == "high_risk") | (first["school_id"] >= retested_schools)
    absent = rng.random(600) < 0.1
    return pd.concat([first, first[again].assign(term=T3), first[~absent].assign(term=T4)]), absent


def test_a_retest_has_no_growth_and_the_next_term_is_compared_with_the_one_before_it():
    sittings, absent = sittings_with_a_retest(20)
    retest, last = steps(sittings)
    assert retest.is_retest and retest.children.empty
    assert (last.previous, len(last.children)) == (T1, (~absent).sum())


def test_schools_that_only_retested_are_left_out_of_a_term_that_the_others_sat_in_full():
    step, _ = steps(sittings_with_a_retest(5)[0])
    assert step.children.tolist() == list(range(150, 600))


def test_children_are_followed_into_the_next_year_level_through_the_items_that_it_shares(tmp_path):
    new = "2026-T1"
    forms = {T4: (0, ["AADD", "MQ1-10"]), new: (0.7, ["AADD", "MQ1-20"])}
    rows = with_schools(simulate_terms(500, forms, items=12)[0])
    before = grown(rows[rows["term"] == T4], tmp_path, "fit_a2").tables
    sat = rows.loc[rows["term"] == T4, ["student_id", "school_id", "term"]].drop_duplicates()
    before["live_bands"] = sat.assign(band="low_risk")
    earlier = {k: table.assign(cohort="2025", year_level="kindy") for k, table in before.items()}
    (step,) = (
        grown(rows[rows["term"] == new], tmp_path, "fit_a2", earlier=earlier)
        .tables["growth"]
        .itertuples()
    )
    assert (step.previous_term, step.n_followed, step.n_link_items) == (T4, 500, 12)
    assert step.growth_lower < 0.7 < step.growth_upper < step.growth_lower + 0.5

    (step,) = (
        grown(rows[rows["term"] == new], tmp_path, earlier=earlier).tables["growth"].itertuples()
    )
    assert np.isnan(step.growth) and "only the children's bands" in step.note
