"""The one rule for small numbers."""

import numpy as np
import pandas as pd
import pytest

from rt_platform.engine.graph.redelivery import Loss
from rt_platform.reports import aggregates, cells, rounding


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (cells.count(0), "under 10"),
        (cells.count(9, 300), "under 10"),
        (cells.count(12), "10"),
        (cells.count(2548), "2,550"),
        (cells.count(37, 301), "35 (12%)"),
        (cells.count(12, 19), "10"),
        (cells.count(pd.NA), "–"),
        (cells.share(0.5, 19), "too few"),
        (cells.share(0.64, 20), "75%"),
        (cells.share(0.64, 50), "60%"),
        (cells.share(0.637, 5000), "64%"),
        (cells.share(0.637, 5000, 1), "63.7%"),
        (cells.share(0.02, 100), "under 5%"),
        (cells.share(1, 30), "over 80%"),
        (cells.rate(0.72, 0.61, 0.8, 60), "70% (60 to 80)"),
        (cells.share_span(pd.Series([0.31, 0.5]), pd.Series([100, 9])), "30% (small groups aside)"),
    ],
)
def test_a_number_is_printed_by_the_rule(shown, expected):
    assert str(shown) == expected


def test_one_more_child_moves_a_count_by_five_or_not_at_all():
    shown = np.nan_to_num(rounding.counts(np.arange(3000)))
    assert set(np.diff(shown)) == {0, 5, 10}
    assert np.abs(shown - np.arange(3000))[10:].max() == 2


def test_a_step_of_a_rate_is_worth_five_children_and_the_interval_still_holds_the_rate():
    for base in [*range(20, 260), 499, 500, 4999, 5000]:
        exact = np.arange(base + 1) / base
        moves = np.diff(rounding.rates(exact, base, finest=0.001))
        assert moves[moves > 0].min() * base > 5 - 1e-6
        lower, upper = rounding.intervals(exact, exact, base)
        assert (lower <= exact + 1e-9).all() and (exact <= upper + 1e-9).all()


def test_exact_figures_last_only_as_long_as_they_are_asked_for():
    with rounding.exact():
        assert [str(cells.count(3, 8)), str(cells.share(1, 2))] == ["3 (37.5%)", "100.0%"]
    assert str(cells.count(3, 8)) == "under 10"


def test_a_blocked_files_message_has_its_children_rounded():
    message = Loss(file="2025-T1/a.csv", had=123, keeps=7).describe()
    shown = cells.with_rounded_counts(message)
    assert "2025-T1/a.csv had 125 children" in shown and "keeps under 10 of them" in shown
    assert "7" not in shown


@pytest.mark.parametrize("seed", range(5))
def test_no_group_that_a_mark_stands_for_has_under_ten_children(seed):
    weights = pd.Series(np.random.default_rng(seed).integers(1, 9, 30))
    sizes = weights.groupby(aggregates.in_groups(weights)).sum()
    assert sizes.min() >= 10 and sizes.sum() == weights.sum()
    assert aggregates.in_groups(pd.Series([4, 5])).empty
