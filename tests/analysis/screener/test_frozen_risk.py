"""A pilot's year level with real fits, then a year with no outcomes. -s prints the figures."""

import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from rt_platform.analysis.screener.criteria import normal_score
from rt_platform.expectations.validation import validate
from rt_platform.simulation.workspace import simulate_workspace
from support.direct import Direct, catalogue_of
from support.screener import calibration_error, true_sensitivity

pytestmark = pytest.mark.long
ASSETS = catalogue_of("band_accuracy", "school_lists", "second_looks")
PILOT_SCHOOLS = [f"SCH-{number:03d}" for number in range(1, 35)]


def deliver(site, source, kind, year):
    """The first schools make 2025, and the others, who sit the same items, make 2026."""
    for path in sorted((source / "inbox" / kind).glob("*/*.csv")):
        rows = pd.read_csv(path, dtype="str", keep_default_na=False)
        rows = rows[rows["school_id"].isin(PILOT_SCHOOLS) == (year == "2025")]
        if len(rows):
            site.deliver(f"{kind}/{path.parent.name.replace('2025', year)}/{path.name}", rows)


def fitted_on_truth(term):
    scores = term[["theta"]].assign(m0=normal_score(term["percentile"]))
    model = LogisticRegression(C=1e4).fit(scores, term["truly_low"])
    return pd.Series(model.decision_function(scores), term.index)


def against_truth(site, truth, year):
    scored = site.table("screener_risk", year).merge(truth)
    scored = scored.merge(site.table("live_bands", year)[["student_id", "term", "band"]])
    banded = scored["band"] != "low_risk"

    def sensitivity(predicted):
        place = predicted.groupby(scored["term"]).rank(ascending=False, method="first")
        return true_sensitivity(
            scored, place.sort_index() <= banded.groupby(scored["term"]).transform("sum")
        )

    # The most that these two scores allow: the same regression, fitted on the truth itself.
    best = pd.concat(map(fitted_on_truth, (term for _, term in scored.groupby("term"))))
    # One year's Pack B puts the whole year level too high or low, and the model inherits that.
    pack = site.table("outcome_pack_b", "2025")["p_below_p25"].mean()
    level_error = abs(pack - scored["truly_low"].mean())
    found = pd.Series(
        {
            "band": true_sensitivity(scored, banded),
            "risk_model": sensitivity(scored["p_below_p25"]),
            "best": sensitivity(best),
            "calibration_error": calibration_error(scored),
            "level_error_of_pack_b": level_error,
        }
    )
    print(f"\n{year}: {scored['student_id'].nunique()} children\n{found.round(3)}")
    return scored, found


@pytest.fixture(scope="module")
def two_years(tmp_path_factory):
    """A model that was frozen when it could be, and has scored the next year."""
    tmp_path = tmp_path_factory.mktemp("two_years")
    source = tmp_path / "simulated"
    policy = simulate_workspace(source, students=2550, year_levels=("year1",))
    truth = pd.read_csv(source / "truth/outcomes.csv")
    truth = truth.rename(columns={"below_p25": "truly_low"})[["student_id", "truly_low"]]
    site = Direct(Direct.empty(tmp_path / "site", policy).root, ASSETS)

    deliver(site, source, "responses", "2025")
    assert site.settle(validate) == []
    lists = site.table("school_lists").merge(truth).dropna(subset="second_look")
    low = lists.groupby([lists["band"] != "low_risk", "second_look"])["truly_low"].mean()
    print(f"\nsecond looks: {lists['second_look'].mean():.3f}\n{low.round(2)}")
    assert low[False, True] > low[True, True]
    site.freeze("2025", "early")

    for kind in ("pat", "ratings"):
        deliver(site, source, kind, "2025")
    assert site.settle(validate) == []
    site.freeze("2025", "whole")
    deliver(site, source, "responses", "2026")
    site.change_policy("calibration.frozen", {"2025": "whole", "2026": "whole"})
    assert site.settle(validate) == []
    return site, {year: against_truth(site, truth, year) for year in ("2025", "2026")}


@pytest.mark.xfail(strict=True, reason="This year misses both targets: see docs/validation.md.")
def test_the_risk_model_gains_eight_points_and_is_calibrated_within_three(two_years):
    for _, found in two_years[1].values():
        assert found["risk_model"] >= found["band"] + 0.08
        assert found["calibration_error"] <= 0.03


def test_the_risk_model_loses_little_beyond_what_its_scores_and_pack_b_lose(two_years):
    for _, found in two_years[1].values():
        assert found["risk_model"] > max(found["band"] + 0.04, found["best"] - 0.01)
        assert found["calibration_error"] <= found["level_error_of_pack_b"] + 0.01


def test_a_frozen_model_scores_the_next_year_and_its_cuts_keep_their_promise(two_years):
    site, years = two_years
    (first, _), (later, _) = years.values()
    assert set(first["fitted_on"]) == {"other_schools"}
    assert set(later["fitted_on"]) == {"frozen"}
    promises = site.table("band_accuracy.proposals", "2025")
    for promise in promises.query("score == 'm0' and criterion == 'pack_b_adjusted'").itertuples():
        term = later[later["term"] == promise.term.replace("2025", "2026")]
        reached = true_sensitivity(term, term["percentile"] <= promise.cut)
        print(f"{promise.term}: promised {promise.sensitivity:.2f}, reached {reached:.2f}")
        assert reached >= promise.sensitivity_lower
