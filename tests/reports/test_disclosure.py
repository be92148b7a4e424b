"""A reader who knows the rules tries to work out a hidden count, by linear programming."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from rt_platform.reports import cells, crowds
from rt_platform.reports.disclosure import Parts, hidden_rates, merged
from rt_platform.reports.outcome_packs import confusion
from rt_platform.reports.response_times import profiles

COUNT = st.one_of(st.integers(0, 12), st.integers(0, 80))
quick = settings(max_examples=120)


def most_it_could_be(wanted, known, truth, least):
    """The largest value of `wanted @ cells` that agrees with each known sum of the cells."""
    known = np.array(known, dtype=float).reshape(-1, len(truth))
    bounds = [(floor, 1000) for floor in least]
    found = linprog(-np.array(wanted, float), A_eq=known, b_eq=known @ truth, bounds=bounds)
    return round(-found.fun, 6)


def least_it_could_be(wanted, known, truth, least):
    return -most_it_could_be(-np.array(wanted), known, truth, least)


@quick
@given(st.lists(COUNT, min_size=2, max_size=5))
@example([1, 1, 50])
@example([3, 4, 100])
@example([9, 1, 0])
def test_no_sum_that_is_shown_lets_a_small_part_be_derived(counts):
    truth, index = np.array(counts), range(len(counts))
    parts = Parts.of(pd.Series(counts))
    subsets = [[bool(bits >> part & 1) for part in index] for bits in range(1, 2 ** len(counts))]
    told = [(subset, parts.count(*np.flatnonzero(subset))) for subset in subsets]
    shown = [subset for subset, n in told if n is not None]

    assert all(n == truth[subset].sum() and not 0 < n < 10 for subset, n in told if n is not None)
    # Zeros are shown unless everything is hidden, so a hidden part is at least 1.
    least = np.minimum(truth, 0 if parts.hidden.all() and not shown[:-1] else 1)
    for small in np.flatnonzero((truth > 0) & (truth < 10)):
        assert most_it_could_be(np.eye(len(counts))[small], shown, truth, least) >= 10


def test_hiding_only_the_small_part_would_give_it_away():
    known = [[1, 1, 1], [0, 1, 0], [0, 0, 1]]
    assert most_it_could_be([1, 0, 0], known, np.array([3, 40, 50]), [0, 0, 0]) == 3


def test_a_table_without_small_counts_is_shown_whole():
    parts = Parts.of(pd.Series({"a": 0, "b": 10, "c": 25}))
    assert [parts.count(part) for part in "abc"] == [0, 10, 25]


def test_the_smallest_other_part_is_hidden_beside_a_small_one():
    parts = Parts.of(pd.Series({"high": 3, "moderate": 17, "low": 577}))
    assert [parts.count(part) for part in parts.counts.index] == [None, None, 577]
    assert (parts.count("high", "moderate"), parts.total) == (20, 597)


def test_parts_do_not_add_up_to_a_total_that_is_hidden_elsewhere():
    parts = Parts.of(pd.Series([20, 30, 40]), total_hidden=True)
    assert [parts.count(0), parts.count(1), parts.count(2), parts.total] == [None, None, 40, None]


@quick
@given(st.lists(st.tuples(COUNT, COUNT), min_size=2, max_size=5))
def test_a_hidden_rate_cannot_be_derived_from_the_other_rows_and_the_margins(rows):
    table = np.array(rows)
    hidden = hidden_rates(pd.Series(table[:, 0]), pd.Series(table.sum(axis=1))).to_numpy()
    truth, each = table.ravel(), np.eye(table.size)
    columns = [each[side::2].sum(axis=0) for side in (0, 1)]
    known = [*each[np.repeat(~hidden, 2)], *columns]

    for small in np.flatnonzero((truth > 0) & (truth < 10)):
        assert hidden[small // 2]
        if table[:, small % 2].sum() >= 10:
            assert most_it_could_be(each[small], known, truth, np.zeros(table.size)) >= 10


def benchmark_of(children, thresholds):
    """`children` is by year level, truth (below, not below) and interval between thresholds."""
    return pd.DataFrame(
        {
            "year_level": f"year{level}",
            "threshold": threshold,
            **{"tp": below[cut:].sum(), "fn": below[:cut].sum()},
            **{"fp": rest[cut:].sum(), "tn": rest[:cut].sum()},
        }
        for level, (below, rest) in enumerate(children)
        for cut, threshold in enumerate(thresholds, start=1)
    )


@settings(max_examples=40)
@given(st.lists(COUNT, min_size=12, max_size=12), st.booleans())
def test_no_difference_of_confusion_rows_gives_a_small_count(counts, flags_known):
    truth, thresholds = np.array(counts), [0.5, 0.6]
    rows = confusion.matrices(benchmark_of(truth.reshape(2, 2, 3), thresholds), 0.6, flags_known)
    sums = counts_as_sums_of_cells()
    shown = rows[[f"{count}_shown" for count in confusion.COUNTS]].to_numpy().ravel()
    values = rows[confusion.COUNTS].to_numpy().ravel()

    assert (sums @ truth == values).all()
    assert not ((values > 0) & (values < 10) & shown).any()
    for wanted in [*np.eye(12), *sums]:
        if 0 < wanted @ truth < 10:
            attack = (wanted, sums[shown], truth, np.zeros(12))
            assert least_it_could_be(*attack) < most_it_could_be(*attack)


@cache
def counts_as_sums_of_cells():
    def counts(cells):
        benchmark = benchmark_of(cells.reshape(2, 2, 3), [0.5, 0.6])
        whole = benchmark.groupby("threshold")[confusion.COUNTS].sum()
        return np.vstack([whole, benchmark[confusion.COUNTS]]).ravel()

    return np.array([counts(one) for one in np.eye(12, dtype=int)]).T


def test_right_flags_are_hidden_with_the_wrong_where_another_table_counts_them_all():
    # Of 44 children for review, 43 are below P25: showing those would leave 1.
    benchmark = benchmark_of(np.array([[[43, 43, 293], [1140, 1, 0]]]), [0.5, 0.6])
    rows = confusion.table_rows(confusion.matrices(benchmark, 0.6, flags_known=True), rounded=False)
    assert [list(map(str, row[2:6])) for row in rows] == [
        ["hidden"] * 4,
        ["293", "0", "86", "1,141"],
    ]


def test_a_rate_with_few_errors_gets_one_bound_whatever_their_number():
    def precision(wrong):
        benchmark = benchmark_of(np.array([[[30, 45], [200, wrong]]]), [0.6])
        (row,) = confusion.matrices(benchmark, 0.6, flags_known=False).itertuples()
        return str(confusion.rate_cell(row, "precision"))

    assert {precision(wrong) for wrong in range(1, 10)} == {"over 80%"}
    assert precision(15) == "75% (63 to 84)"  # Wilson's interval for 45 of 60


def test_a_profile_hidden_under_one_flag_is_hidden_under_the_other():
    counts = {"rapid_j2b": [200, 60, 4, 30, 20, 86], "rapid_j2a": [200, 60, 14, 30, 20, 76]}
    by_flag = pd.DataFrame(counts, pd.Index(profiles.NAMES, name="profile"))
    rows = by_flag.melt(var_name="flag", value_name="n", ignore_index=False).reset_index()
    (flags,) = profiles.by_family(rows.assign(group="Year 1", family="arithmetic")).values()
    shown = [[parts.count(name) for name in profiles.NAMES] for parts in flags.values()]
    assert shown == [[200, 60, None, 30, 20, None]] * 2


@pytest.mark.parametrize(
    ("share", "total", "shown"),
    [(0.03, 100, "hidden"), (0.97, 100, "hidden"), (1.0, 9, "hidden"), (0.1, 100, "10%")],
)
def test_a_rate_is_hidden_when_either_side_of_it_is_small(share, total, shown):
    assert cells.share_of(share, total).text == shown


@quick
@given(st.lists(st.tuples(COUNT, COUNT), min_size=1, max_size=8))
def test_joined_bins_are_never_thin_and_lose_nobody(rows):
    counts = pd.DataFrame(rows)
    sums = counts.groupby(merged(counts)).sum()
    assert not sums.isin(range(1, 10)).any(axis=None)
    if not counts.sum().isin(range(1, 10)).any():
        assert sums.sum().tolist() == counts.sum().tolist()


def children(n):
    x = np.random.default_rng(n).normal(size=n)
    return pd.DataFrame({"panel": "", "series": "", "label": "", "x": x, "y": 1.0 * (x == x.max())})


@pytest.mark.parametrize("n", [10, 19, 21, 137, 255_000])
def test_a_dot_stands_for_ten_children_or_more_and_dots_are_few(n):
    dots = crowds.dots(children(n), "x", "y", expected="x")
    # One child has y = 1, so their dot's mean is one over its size.
    assert 0 < dots["value"].max() <= 1 / 10
    assert len(dots) <= 40


def test_nine_children_are_not_drawn_at_all():
    few = children(9)
    assert crowds.dots(few, "x", "y", expected="x").empty
    assert crowds.histograms(few, "x").empty
    assert crowds.quantiles(few, "x").empty
