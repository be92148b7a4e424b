"""No withheld count can be worked out: in any small table, or from a small year's pages."""

import numpy as np
import pandas as pd
import pytest

from rt_platform.reports import rounding
from support.printed import Page, built
from support.reader import WITHHELD, Disagreement, Reader
from support.reading import PACKS, Year

WITHHELD_PART, PRINTED_PART, ANY_PART = range(11), range(11, 21), range(21)


def fixed_in_some_table(parts, sums, printed=rounding.counts):
    """Try every table, and give the values of its first part that no like table lacks."""
    tables = np.stack(np.meshgrid(*parts, copy=False), axis=-1).reshape(-1, len(parts))
    counts = np.c_[tables, tables @ np.transpose(sums)]
    shown = np.nan_to_num(printed(np.arange(counts.max() + 1))).astype(int)[counts]
    alike = pd.Series(tables[:, 0]).groupby(list(shown.T)).agg(["min", "max"])
    return set(alike.query("min == max")["min"])


@pytest.mark.parametrize("others", [1, 2, 3])
def test_a_total_and_its_other_parts_never_fix_a_withheld_part(others):
    assert fixed_in_some_table([WITHHELD_PART, *[ANY_PART] * others], [[1] * (others + 1)]) == set()


def test_nor_do_the_margins_of_a_cross_table():
    margins = [[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0], [0, 1, 0, 1], [1, 1, 1, 1]]
    assert fixed_in_some_table([WITHHELD_PART, *[range(26)] * 3], margins) == set()


@pytest.mark.long
@pytest.mark.parametrize(("others", "fixed"), [(4, set()), (5, {0})])
def test_a_longer_table_can_show_at_most_that_a_part_is_empty(others, fixed):
    parts = [WITHHELD_PART, *[PRINTED_PART] * others]
    assert fixed_in_some_table(parts, [[1] * len(parts)]) == fixed


def test_the_search_does_find_the_nine_that_rounding_to_the_nearest_five_gives_away():
    def nearest(n):
        return np.where(n < 10, np.nan, 5 * np.round(n / 5))

    assert fixed_in_some_table([range(10), range(23), range(23)], [[1, 1, 1]], nearest) == {9}


def assert_nothing_is_recovered(pages):
    reader = Year(pages).read()
    unread = [
        table.caption
        for page in pages.values()
        for table in page.tables
        if WITHHELD in str(table.rows) and not any(words in table.caption for words in page.asked)
    ]
    assert unread == [], "teach support.reading what these tables count"
    assert len(reader.withheld) > 100
    assert reader.recovered() == {}


def test_a_reader_of_all_a_small_years_pages_recovers_no_withheld_count(small_year):
    assert_nothing_is_recovered(small_year)


@pytest.mark.long
def test_nor_from_the_demos(demo_year):
    assert_nothing_is_recovered(demo_year)


@pytest.mark.long
def test_the_reader_does_recover_counts_from_pages_that_withhold_but_do_not_round(
    finished_site, monkeypatch
):
    """Its sums must also hold to the child here, which shows that it has them right."""
    monkeypatch.setattr(rounding, "COUNT_STEP", 1)
    year = Year({asset: Page.of(*made) for asset, made in built(finished_site).items()})
    recovered = year.read().recovered()

    flips = finished_site.export("pack_comparison.flips")
    differing = year.children(evidence=PACKS["Pack A"], same=False)
    if (n := flips.loc[flips["flipped"], "n"].sum()) <= 10:
        assert recovered[frozenset(differing.items())] == n
    assert sum(n > 0 for n in recovered.values()) >= 10


def test_the_reader_refuses_counts_that_no_year_could_print():
    reader = Reader()
    who = reader.population("children", part=[1, 2])
    for text, part in [("≈53", [1, 2]), ("≈23", 1), (WITHHELD, 2)]:
        reader.reads(text, who(part=part))
    with pytest.raises(Disagreement):
        reader.recovered()
