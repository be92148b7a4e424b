"""Pilot year levels with real fits, each then a year with no outcomes. -s prints the figures."""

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
SEEDS = range(1, 7)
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
    earlier = term["earlier_log_odds"].astype(float)
    scores = scores.assign(earlier=earlier.fillna(0), first=earlier.isna())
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

    # The most that these scores allow: the same regression, fitted on the truth itself.
    best = pd.concat(map(fitted_on_truth, (term for _, term in scored.groupby("term"))))
    # One year's PAT scores put Pack B too high or low, and the model with it.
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
    return scored, found


def two_years(tmp_path, seed):
    """A model that was frozen when it could be, and has scored the next year."""
    source = tmp_path / "simulated"
    policy = simulate_workspace(source, 2550, seed, year_levels=("year1",))
    truth = pd.read_csv(source / "truth/outcomes.csv")
    truth = truth.rename(columns={"below_p25": "truly_low"})[["student_id", "truly_low"]]
    site = Direct(Direct.empty(tmp_path / "site", policy).root, ASSETS)

    deliver(site, source, "responses", "2025")
    assert site.settle(validate) == []
    site.freeze("2025", "early")

    for kind in ("pat", "ratings"):
        deliver(site, source, kind, "2025")
    assert site.settle(validate) == []
    site.freeze("2025", "whole")
    deliver(site, source, "responses", "2026")
    site.change_policy("calibration.frozen", {"2025": "whole", "2026": "whole"})
    assert site.settle(validate) == []
    (first, held_out), (later, next_year) = (
        against_truth(site, truth, y) for y in ("2025", "2026")
    )
    assert set(first["fitted_on"]) == {"other_schools"}
    assert set(later["fitted_on"]) == {"frozen"}

    cuts = site.table("band_accuracy.proposals", "2025")
    cuts = cuts.query("score == 'm0' and criterion == 'pat_adjusted'")
    terms = (later[later["term"] == term.replace("2025", "2026")] for term in cuts["term"])
    reached = [
        true_sensitivity(t, t["percentile"] <= cut)
        for t, cut in zip(terms, cuts["cut"], strict=True)
    ]
    lists = site.table("school_lists").merge(truth).dropna(subset="second_look")
    figures = pd.DataFrame({"held_out": held_out, "next_year": next_year}).T
    return {"figures": figures, "cuts": cuts.assign(reached=reached), "lists": lists}


@pytest.fixture(scope="module")
def pilots(tmp_path_factory):
    each = {seed: two_years(tmp_path_factory.mktemp("two_years"), seed) for seed in SEEDS}
    return {name: pd.concat({seed: each[seed][name] for seed in SEEDS}) for name in each[SEEDS[0]]}


def test_the_risk_model_always_gains_eight_points_and_ranks_as_well_as_its_scores_allow(pilots):
    print(pilots["figures"].round(3).to_string())
    for found in pilots["figures"].itertuples():
        assert found.risk_model > max(found.band + 0.08, found.best - 0.01)


def test_it_is_calibrated_within_three_points_on_average_and_little_worse_than_pack_b(pilots):
    """One year's error is mostly the chance of its own 280 PAT scores, so years are averaged."""
    mean = pilots["figures"].groupby(level=1).mean()
    print(mean.round(3).to_string())
    assert (mean["calibration_error"] <= 0.03).all()
    assert (mean["calibration_error"] <= mean["level_error_of_pack_b"] + 0.01).all()


def test_proposed_cuts_keep_their_promise_in_the_next_year(pilots):
    cuts = pilots["cuts"]
    print(cuts[["sensitivity", "sensitivity_lower", "sensitivity_upper", "reached"]].round(2))
    assert (cuts["reached"] >= cuts["sensitivity_lower"]).all()


def test_second_looks_point_the_right_way_and_only_a_frozen_model_calls_a_child_stronger(pilots):
    lists = pilots["lists"]
    is_frozen, at_risk = lists["term"] > "2026", lists["band"] != "low_risk"
    low = lists.groupby([is_frozen, at_risk, "second_look"])["truly_low"].mean()
    print(f"second looks: {lists['second_look'].mean():.3f}\n{low.round(2)}")
    assert (False, True, True) not in low.index
    assert low[False, False, True] > low[False, False, False]
    assert low[True, True, True] <= 0.3 < low[True, False, True]
