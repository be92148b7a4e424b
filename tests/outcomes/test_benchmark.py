import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rt_platform.base.policy.outcomes import Outcomes
from rt_platform.outcomes.benchmark import benchmark
from rt_platform.outcomes.rates import rate

CHILDREN = pd.DataFrame(
    [
        (1, 0.90, None, True),
        (2, 0.60, None, True),
        (3, 0.55, None, True),
        (1, 0.65, None, False),
        (3, 0.05, None, False),
        (None, 1.00, None, True),
        (1, 0.95, "distant_pat", True),
        (5, 0.00, None, False),
        (1, 0.75, None, None),
        (2, 0.50, None, None),
    ],
    columns=["rating", "p_below_p25", "inconclusive_reason", "below_p25"],
).assign(student_id=list("abcdefghij"), year_level="year1", truth_source="percentile")
BY_RATING = pd.DataFrame(
    [(1, 0.75, "high_flag"), (2, 0.5, "review"), (3, 0.1, "no_flag"), (5, 0.0, "inconclusive")],
    columns=["rating", "p_below_p25", "decision"],
).assign(year_level="year1")


@pytest.fixture(scope="module")
def tables():
    pack = CHILDREN.drop(columns=["below_p25", "truth_source"])
    pack = pack.assign(inconclusive=pack["inconclusive_reason"].notna())
    return benchmark(pack, BY_RATING, CHILDREN.dropna(subset="below_p25"), Outcomes())


def test_confusion_counts_conclusive_anchored_children_under_both_scorings(tables):
    cells = tables["confusion"].set_index(["scoring", "threshold"])[["tp", "fp", "fn", "tn"]]
    assert cells.loc["with_own_pat"].to_numpy().tolist() == [
        [4, 1, 0, 2],
        [3, 1, 1, 2],
        [2, 0, 2, 3],
        [2, 0, 2, 3],
    ]
    assert cells.loc["own_pat_left_out"].to_numpy().tolist() == [
        [2, 1, 1, 1],
        [1, 1, 2, 1],
        [1, 1, 2, 1],
        [0, 0, 3, 2],
    ]


def test_precision_is_blank_where_nobody_is_flagged(tables):
    rates = tables["confusion"][["precision", "recall", "specificity"]]
    assert rates.iloc[1].tolist() == pytest.approx([3 / 4, 3 / 4, 2 / 3])
    assert rates.iloc[-1].tolist() == pytest.approx([np.nan, 0, 1], nan_ok=True)


def test_the_review_band_runs_from_a_half_up_to_the_threshold(tables):
    operating = tables["operating"].query("scoring == 'with_own_pat'")
    assert operating["n_high_flag"].tolist() == [7, 5, 3, 2]
    assert operating["n_review"].tolist() == [0, 2, 4, 5]
    assert operating["selected"].tolist() == [False, True, False, False]
    assert set(operating["n_operational"]) == {9}


def test_calibration_bins_by_tenths_and_the_last_includes_one(tables):
    bins = tables["calibration"].query("scoring == 'with_own_pat' and n > 0")
    assert bins["bin_lower"].tolist() == [0, 0.5, 0.6, 0.9]
    assert bins["predicted"].tolist() == pytest.approx([0.025, 0.55, 0.625, 0.95])
    assert bins["observed"].tolist() == [0, 1, 0.5, 1]


def test_every_anchored_child_is_judged_or_counted_as_left_out(tables):
    columns = ["n_anchored", "n_unscored", "n_inconclusive", "n_inconclusive_below_p25", "n"]
    assert tables["population"][columns].to_numpy().tolist() == [[8, 0, 1, 1, 7], [8, 1, 2, 1, 5]]


@pytest.mark.parametrize(("hits", "trials"), [(0, 7), (13, 16), (9, 9)])
def test_intervals_are_wilsons(hits, trials):
    interval = stats.binomtest(hits, trials).proportion_ci(method="wilson")
    found = [column.item() for column in rate("r", pd.Series([hits]), trials).values()]
    assert found == pytest.approx([hits / trials, *interval])


def test_a_cut_that_no_rating_alone_passes_does_not_leave_only_the_flagged_to_judge():
    pack = CHILDREN.drop(columns=["below_p25", "truth_source"]).assign(inconclusive=False)
    by_rating = BY_RATING.assign(decision=["high_flag", *["inconclusive"] * 3])
    cells = benchmark(pack, by_rating, CHILDREN.dropna(subset="below_p25"), Outcomes())["confusion"]
    left_out = cells.query("scoring == 'own_pat_left_out' and threshold == 0.6")
    assert left_out[["tp", "fp", "fn", "tn"]].to_numpy().tolist() == [[1, 1, 2, 2]]
