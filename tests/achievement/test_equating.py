import numpy as np
import pytest

from rt_platform.achievement.equating import Population, linked_groups


@pytest.mark.parametrize("form", [[1, 1, 1], [1, 1, 0], [0, 0, 1]], ids=str)
def test_scores_missing_for_the_weakest_leave_each_forms_percentiles_as_they_were(form):
    rng, form = np.random.default_rng(1), np.array(form, dtype=bool)
    whole = np.rint(20 + 3 * rng.normal(size=(20_000, 1)) + 2 * rng.normal(size=(20_000, 3)))
    seen = whole.copy()
    seen[whole[:, 0] < 17, 2] = np.nan
    seen[rng.random(len(seen)) < 0.1, 1] = np.nan
    totals, percentiles = whole @ form, Population(seen).percentiles(form)
    for score in np.percentile(totals, [10, 25, 50], method="lower"):
        true = 50 * (np.mean(totals < score) + np.mean(totals <= score))
        assert percentiles[int(2 * score)] == pytest.approx(true, abs=0.7)


def test_a_probe_on_which_all_score_alike_is_equated_too():
    scores = np.array([[1, 5], [2, 5], [3, 5], [4, np.nan]])
    percentiles = Population(scores).percentiles(np.array([True, True]))
    assert percentiles[[12, 14, 18]].tolist() == pytest.approx([12.5, 37.5, 87.5], abs=2)


def test_probes_are_linked_through_any_chain_of_children():
    chain = np.eye(5, 7, dtype=bool) | np.eye(5, 7, 1, dtype=bool)
    groups = linked_groups(np.vstack([chain, np.arange(7) == 6]))
    assert [np.flatnonzero(group).tolist() for group in groups] == [[0, 1, 2, 3, 4, 5], [6]]
