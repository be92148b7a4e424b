"""The director's counts, and the page that is drawn from them."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rt_platform.analysis.screener import schools
from rt_platform.reports import rounding
from rt_platform.reports.schools import schools_page
from support.reports import Visit, chromium
from support.schools import compared, listed


def test_each_child_is_counted_by_their_status_and_their_last_band():
    rows = pd.DataFrame(
        [
            ("banded", "high_risk", "moderate_risk"),
            ("banded", "moderate_risk", "low_risk"),
            ("banded", "moderate_risk", None),
            ("banded", "low_risk", "high_risk"),
            ("sit_again", None, "high_risk"),
            ("held", None, None),
            ("not_assessed", None, "high_risk"),
        ],
        columns=["status", "band", "band_before"],
    ).assign(school_id="A", year_level="year1", region="North", provisional=False)
    (found,) = schools.school_summary(rows).to_dict("records")
    assert found == {
        **{"school_id": "A", "year_level": "year1", "region": "North", "provisional": 0},
        **{"enrolled": 7, "screened": 4, "sit_again": 1, "held": 1, "at_risk": 3},
        **{"at_risk_before": 2, "still_at_risk": 1, "newly_at_risk": 1},
    }


@pytest.mark.parametrize("class_sd", [0, 0.2])
def test_under_one_in_twenty_of_schools_that_are_alike_stand_out(class_sd):
    found = compared(listed(np.random.default_rng(1).integers(2, 200, 600), class_sd=class_sd))
    assert (found[["need", "change"]] != 0).any(axis="columns").mean() < (
        0.05 if class_sd else 0.01
    )


def test_a_school_of_a_hundred_with_twice_the_share_stands_out():
    found = compared(listed([100] * 3000, shares=np.where(np.arange(3000) < 100, 0.5, 0.25)))
    assert (found.loc[[f"School {n + 1}" for n in range(100)], "need"] == 1).mean() >= 0.9


def test_a_school_stands_out_just_when_fishers_exact_test_says_so():
    rows = listed([4, 20, 60, 100] * 10, shares=np.linspace(0.02, 0.7, 40)).assign(year_level="f")
    found = compared(rows)
    rest = found[["at_risk", "screened"]].sum() - found[["at_risk", "screened"]]
    for own, others in zip(found.itertuples(), rest.itertuples(), strict=True):
        table = [[row.at_risk, row.screened - row.at_risk] for row in (own, others)]
        more, fewer = (
            stats.fisher_exact(table, side).pvalue < 0.001 for side in ("greater", "less")
        )
        assert own.need == int(more) - int(fewer)
        assert (own.least <= own.at_risk <= own.most) == (own.need == 0)
    assert set(found["need"]) == {-1, 0, 1}


def test_neither_a_retest_nor_a_mix_of_year_levels_makes_a_school_stand_out():
    rows = listed([150] * 20, shares=[0.4, 0.1] * 10)
    rows["year_level"] = np.repeat(["foundation", "year1"] * 10, 150)
    untested = (rows["school_id"] == "School 2") & (rows["band_before"] == "low_risk")
    rows.loc[untested, ["status", "band"]] = "not_assessed", None
    found = compared(rows)
    assert "School 2" not in found.index and not found["need"].any()


def page(rows):
    with rounding.exact():
        return schools_page(schools.school_summary(rows), "2025-T3", simulated=True)


def test_the_page_lists_schools_by_region_and_name_and_fits_paper_and_phone(tmp_path):
    rows = listed([3, *[100] * 11], shares=[0.999, 0.6, *[0.25] * 10])
    rows = rows.replace({"School 12": "<script>alert(1)</script>"})
    stopped = rows.index[(rows["school_id"] == "School 4") & (rows["year_level"] == "year1")][:6]
    rows.loc[stopped, ["status", "band"]] = "sit_again", None
    (path := tmp_path / "schools.html").write_text(page(rows))
    with chromium() as browser:
        opened = Visit.to(browser, path)
        assert opened.texts("#answer h2") == ["1 of 12 schools is incomplete."]
        assert [row[1:3] for row in opened.table("are incomplete")] == [["School 4", "Year 1"]]
        # All of School 1's three children are at risk, which is chance.
        assert [row[1] for row in opened.table("than chance would give")] == ["School 2"]
        assert [row[0] for row in opened.table("name: North")] == [
            f"School {n}" for n in (1, 4, 7, 10)
        ]
        assert (opened.errors, opened.page.locator("script").count()) == ([], 0)
        assert opened.clipped_in_print() == [] and opened.on_a_phone()[1] == []


@pytest.mark.parametrize(
    "change",
    [
        {"school_id": "The only one", "region": None},
        {"status": "not_assessed", "band": None},
        {"band": "low_risk", "band_before": None},
    ],
)
def test_a_page_with_nothing_to_compare_is_still_whole(change):
    text = page(listed([20] * 3).assign(**change))
    assert "Every school" in text and ">nan" not in text
