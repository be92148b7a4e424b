"""The one rule for small numbers."""

import re

import numpy as np
import pandas as pd
import pytest

from rt_platform.base.intervals import wilson
from rt_platform.reports import aggregates, cells, marks, rounding


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (cells.count(0), "10 or fewer"),
        (cells.count(10, 300), "10 or fewer"),
        (cells.count(11), "≈13"),
        (cells.count(15), "≈13"),
        (cells.count(2550), "≈2,548"),
        (cells.count(37, 301), "≈38 (13%)"),
        (cells.count(12, 20), "≈13"),
        (cells.count(pd.NA), "–"),
        (cells.count(297, 301), "≈298 (over 96%)"),
        (cells.share(0.5, 17), "too few"),
        (cells.share_of(19, 37), "47%"),  # 18 of 38
        (cells.share(0.637, 5000), "64%"),
        (cells.share(0.637, 5000, 1), "63.7%"),
        (cells.share(0.02, 100), "under 12%"),
        (cells.share_of(12, 5000), "under 1%"),
        (cells.share(1, 30), "over 60%"),
        (cells.rate(43 / 61, 0.58, 0.80, 61), "68% (56 to 78)"),  # Wilson's, for 43 of 63
        (cells.rate(43 / 61, 0.54, 0.85, 61), "68% (51 to 82)"),  # and as if of half
        (cells.modelled(0.512, 0.384, 0.641, 85), "51% (38 to 64)"),
        (cells.modelled(0.512, 0.384, 0.641, 12), "too few"),
        (cells.rate_between(19, 12), "58% (41 to 74)"),  # 18 of 18 and 13
        (cells.share_span(pd.Series([0.31, 0.5]), pd.Series([100, 9])), "34% (small groups aside)"),
        (cells.rate_span(map(cells.Cell, ["90%", "over 84%"])), "over 84%"),
        (cells.rate_span(map(cells.Cell, ["90%", "70%", "over 84%"])), "70% to over 84%"),
        (cells.rate_span(map(cells.Cell, ["under 20%", "12%", "31%"])), "under 20% to 31%"),
    ],
)
def test_a_number_is_printed_by_the_rule(shown, expected):
    assert str(shown) == expected


def test_one_more_child_moves_a_count_by_five_or_not_at_all():
    shown = np.nan_to_num(rounding.counts(np.arange(3000)))
    assert set(np.diff(shown)) == {0, 5, 13}
    assert np.abs(shown - np.arange(3000))[11:].max() == 2


def printed(n, base):
    return str(cells.rate(n / base, *wilson(n / base, base), base))


def test_a_rate_and_its_interval_tell_no_more_than_the_two_rounded_counts():
    told = {}
    for base in range(1, 64):
        for n in range(base + 1):
            rounded = str(cells.count(n)), str(cells.count(base))
            assert told.setdefault(rounded, printed(n, base)) == printed(n, base), (n, base)


def test_a_bound_is_true_and_an_interval_holds_the_exact_rate():
    for base in range(21, 130, 3):
        for n in range(base + 1):
            side, value, lower, upper = re.fullmatch(
                r"(\w+ )?(\d+)% \((\d+) to (\d+)\)", printed(n, base)
            ).groups()
            exact = 100 * n / base
            assert int(lower) <= exact <= int(upper)
            assert side != "under " or exact <= int(value)
            assert side != "over " or exact >= int(value)


def test_a_rate_is_drawn_only_where_a_step_is_ten_points_or_less():
    rates, bases = pd.Series([0.5, 0.5]), pd.Series([44, 60])
    assert np.isnan(marks.rated(rates, bases)["value"]).tolist() == [True, False]
    with rounding.exact():
        assert marks.rated(rates, bases)["value"].tolist() == [50, 50]


def test_exact_figures_last_only_as_long_as_they_are_asked_for():
    with rounding.exact():
        assert [str(cells.count(3, 8)), str(cells.share(1, 2))] == ["3 (37.5%)", "100.0%"]
    assert str(cells.count(3, 8)) == "10 or fewer"


def test_another_assets_message_has_its_children_rounded():
    shown = cells.with_rounded_counts("2025-T1 has 123 children, and 7 of them have PAT.")
    assert shown == "2025-T1 has ≈123 children, and 10 or fewer of them have PAT."
    assert cells.with_rounded_counts(shown) == shown
    shown = cells.with_rounded_counts("A sample of 400 of 1,174 person-administrations.")
    assert shown == "A sample of 400 of ≈1,173 person-administrations."


def test_a_limit_of_the_policys_is_not_taken_for_a_count():
    message = "In every term, fewer than 30 children have a band."
    assert cells.with_rounded_counts(message) == message


def test_the_number_of_dots_tells_no_more_than_the_rounded_count():
    dots = {}
    for n in range(11, 500):
        sizes = aggregates.in_groups(pd.Series(np.ones(n, int))).value_counts()
        assert sizes.min() > 10
        assert dots.setdefault(rounding.counts(n), len(sizes)) == len(sizes), n


@pytest.mark.parametrize("seed", range(5))
def test_no_group_that_a_mark_stands_for_has_ten_children_or_fewer(seed):
    weights = pd.Series(np.random.default_rng(seed).integers(1, 9, 30))
    sizes = weights.groupby(aggregates.in_groups(weights)).sum()
    assert sizes.min() > 10 and sizes.sum() == weights.sum()
    assert aggregates.in_groups(pd.Series([4, 5])).empty
