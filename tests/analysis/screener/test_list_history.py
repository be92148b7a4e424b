"""A child's earlier bands follow them, and a school is compared with like children."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from rt_platform.analysis.screener.lists import like_children
from rt_platform.reports.screener.workbook import SUMMARY
from support.direct import Direct, catalogue_of
from support.terms import child, export
from support.workbooks import sheet_of

LEVELS = ["foundation", "year1", "year2"]
TERMS = ["2025-T1", "2025-T3", "2026-T1", "2026-T3", "2027-T1"]
SCHOOLS = ["north", "south", "east"]
N = 66


def place(number, term):
    """Every tenth child moves each term, and the last 33 repeat Foundation."""
    n_moves = TERMS.index(term) * (number % 10 == 0)
    years = int(term[:4]) - 2025
    return SCHOOLS[(number + n_moves) % 3], LEVELS[max(years - (number >= 33), 0)]


def title(term):
    return f"Term {term[-1]}, {term[:4]}"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    levels = {level: {} for level in LEVELS}
    root = Direct.empty(tmp_path_factory.mktemp("years") / "site", {"year_levels": levels}).root
    site, rng = Direct(root, catalogue_of("school_workbooks")), np.random.default_rng(1)
    ability, enrolments = rng.normal(size=N), []
    for term in TERMS:
        places = [(child(number), *place(number, term)) for number in range(N)]
        places = pd.DataFrame(places, columns=["student_id", "school_id", "year_level"])
        enrolments.append(places.assign(enrolled_on=f"{term[:4]}-0{2 * int(term[-1])}-01"))
        rows = export(range(N)).drop(columns=["school_id", "year_level"]).merge(places)
        rows["score"] = (rng.logistic(size=len(rows)) < 1.5 * ability.repeat(8)).astype(int)
        absent = rng.choice(places["student_id"], 2)
        site.deliver(f"responses/{term}/all.csv", rows[~rows["student_id"].isin(absent)])
    roster = pd.concat(enrolments).replace(r"-06-01$", "-07-15", regex=True)
    for year, rows in roster.groupby(roster["enrolled_on"].str[:4]):
        site.deliver(f"roster/{year}/roster.csv", rows)
    assert site.settle() == []
    return site


@pytest.fixture(scope="module")
def counted(site):
    """Each child's band, the one before and their run, by walking through their sittings."""
    bands = site.table("live_bands").dropna(subset="band").set_index(["student_id", "term"])["band"]
    rows = []
    for number in range(N):
        before, run = None, 0
        for term in TERMS:
            band = bands.get((child(number), term))
            run = run if band is None else 0 if band == "low_risk" else run + 1
            rows.append((child(number), term, place(number, term)[0], band, before, band and run))
            before = band or before
    names = ["student_id", "term", "school_id", "band", "band_before", "terms_at_risk"]
    return pd.DataFrame(rows, columns=names).astype({"terms_at_risk": "Int64"})


def test_every_childs_history_equals_an_independent_count(site, counted):
    listed = site.table("school_lists").sort_values(["student_id", "term"], ignore_index=True)
    assert counted["terms_at_risk"].max() == len(TERMS) and counted["band"].hasnans
    assert set(listed.dropna(subset="band")["year_level"]) == set(LEVELS)
    pd.testing.assert_frame_equal(listed[list(counted)], counted)


def test_a_sheet_has_its_schools_children_with_their_history_and_repeated_risk_first(site, counted):
    words = counted.pivot(index="student_id", columns="term", values="band")
    words = words.apply(lambda bands: bands.str.removesuffix("_risk").str.title())
    for (school, term), due in counted.groupby(["school_id", "term"]):
        sheet = sheet_of(site.root / f"restricted/school_lists/{school}.xlsx", title(term))
        assert sorted(sheet.index) == due["student_id"].tolist()
        due, earlier = due.set_index("student_id").loc[sheet.index], TERMS[: TERMS.index(term)]
        assert [name for name in sheet if name.startswith("Term")] == [*map(title, earlier[::-1])]
        for then in earlier:
            assert sheet[title(then)].fillna("").equals(words[then][sheet.index].fillna(""))
        runs = due["terms_at_risk"].fillna(0)
        assert runs.groupby(sheet["Year level"]).is_monotonic_decreasing.all()
        change = sheet.get("Since last time", pd.Series("", sheet.index)).fillna("")
        has_left = due["band_before"].isin(["high_risk", "moderate_risk"]) & (
            due["band"] == "low_risk"
        )
        assert (change == "No longer at risk").tolist() == has_left.tolist()
        assert change[runs > 1].tolist() == [f"At risk {n} times running" for n in runs[runs > 1]]


def test_a_schools_counts_stand_beside_all_schools(site, counted):
    term = counted[counted["term"] == "2025-T3"].dropna(subset="band")
    at_risk, own = term["band"] != "low_risk", term["school_id"] == "north"
    rows = list(
        openpyxl.load_workbook(site.root / "restricted/school_lists/north.xlsx")[SUMMARY].values
    )
    start = [row[0] for row in rows].index("Term 3, 2025")
    shares = round(at_risk[own].mean(), 2), round(at_risk.mean(), 2)
    assert rows[start + 1][2:6] == (own.sum(), at_risk[own].sum(), *shares)
    again = at_risk[own & term["band_before"].isin(["high_risk", "moderate_risk"])]
    assert rows[start + 2][0].startswith(f"Still at risk: {again.sum()} of the {len(again)} ")


def test_schools_that_differ_only_in_who_they_had_are_as_expected_and_a_better_one_is_not():
    rng = np.random.default_rng(0)
    schools = np.arange(1000).repeat(30)
    was_high = rng.random(len(schools)) < rng.random(1000).repeat(30)
    is_still = rng.random(len(schools)) < np.where(was_high, 0.8, 0.3) * (schools > 0)
    rows = pd.DataFrame(
        {
            "school_id": schools,
            "band_before": np.where(was_high, "high_risk", "moderate_risk"),
            "band": np.where(is_still, "high_risk", "low_risk"),
        }
    )
    like = like_children(rows.assign(term="2025-T3", year_level="year1"))
    is_unusual = (like["still"] - like["expected"]).abs() > 2 * like["sd"]
    assert is_unusual[0] and 0.03 < is_unusual.mean() < 0.06
