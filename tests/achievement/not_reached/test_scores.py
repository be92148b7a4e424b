import numpy as np
import pandas as pd
import pytest

from rt_platform.achievement.not_reached.reach import item_reach
from rt_platform.achievement.not_reached.scores import not_reached_scores
from rt_platform.base.policy.model import Policy
from support.achievement import Bench, responses, simulate_a2, simulate_terms, sitting

PRINTED = Policy(priors={"term_means": False})


def built(rows):
    bench = Bench({"responses": rows})
    assert not bench.build("item_reach", "not_reached_scores")
    return bench


def by_method(scores):
    return scores.pivot(index=["term", "student_id"], columns="method", values="theta")


def over_terms(rows, policy):
    probes = pd.concat(
        item_reach(of_term, policy)[1].assign(term=term) for term, of_term in rows.groupby("term")
    ).reset_index()
    return by_method(not_reached_scores(rows, probes, policy).scores)


@pytest.fixture(scope="module")
def cohort():
    return simulate_a2(150, {"AADD": 0}, items=10)[0]


@pytest.fixture(scope="module")
def tables(cohort):
    return built(cohort).tables


def test_imputation_lowers_exactly_those_who_did_not_reach_an_item_that_others_did(cohort, tables):
    theta = by_method(tables["not_reached_scores"]).droplevel("term")
    finished = cohort.groupby("student_id", observed=True)["position"].max() == 10
    penalty = theta["ignorable"] - theta["imputation"]
    assert (
        cohort[cohort["student_id"].map(finished).astype(bool)].groupby("student_id").size() < 10
    ).any()
    assert penalty[finished].abs().max() < 1e-12  # though some of them omitted an item
    assert penalty[~finished].min() > 0


def test_scores_are_not_recentred_so_the_penalty_shows(tables):
    means = by_method(tables["not_reached_scores"]).mean()
    assert abs(means["ignorable"]) < 0.05 and means["imputation"] < -0.2


def test_items_that_nobody_reached_are_left_out_and_counted(tables):
    items, probe = tables["not_reached_scores.items"], tables["not_reached_scores.probes"].iloc[0]
    assert items.loc[items["left_out"], "position"].tolist() == list(range(11, 31))
    assert (probe.n_items_left_out, probe.completion_rate) == (20, 0)


def test_blank_rows_give_the_same_scores_as_absent_ones(cohort, tables):
    padding = [sitting(child, "AADD", [None] * 30) for child in cohort["student_id"].unique()]
    padded = pd.concat([cohort, responses(*padding)]).drop_duplicates(["student_id", "item_id"])
    pd.testing.assert_frame_equal(
        built(responses(padded)).tables["not_reached_scores"], tables["not_reached_scores"]
    )


def test_each_terms_own_order_names_its_not_reached_items(cohort):
    backwards = cohort.assign(term="2025-T4", position=11 - cohort["position"])
    twins = [
        sitting("twin", "AADD", [1], item_id="q01"),
        sitting("twin", "AADD", [1], item_id="q01", position=10, term="2025-T4"),
    ]
    rows = responses(cohort, backwards, *twins)
    theta = over_terms(rows, PRINTED)
    first, last = theta.xs("twin", level="student_id").itertuples()
    assert first.ignorable == last.ignorable == pytest.approx(last.imputation)
    assert first.imputation < first.ignorable - 1


def test_a_probe_that_cannot_be_scored_has_no_rows_and_says_why():
    bench = built(responses(sitting("a", "DMT10", [1, 0]), sitting("a", "AADD", [1, 0])))
    probes = bench.tables["not_reached_scores.probes"].set_index("probe")
    assert bench.tables["not_reached_scores"].empty
    assert probes["counts_only"].to_dict() == {"AADD": "too_little_data", "DMT10": "no_item_count"}
    assert len(bench.result.notes) == 2


def test_where_everyone_finishes_the_three_methods_agree():
    rng = np.random.default_rng(2)
    rows = [sitting(f"s{n}", "AADD", rng.random(30) < rng.random()) for n in range(40)]
    theta = by_method(built(responses(*rows)).tables["not_reached_scores"])
    assert (theta.max(axis=1) - theta.min(axis=1)).max() < 1e-3


def test_growth_between_terms_is_not_shrunk_unless_the_printed_model_is_asked_for():
    terms = {"2025-T1": (0, ["AADD"]), "2025-T4": (0.8, ["AADD"])}
    rows = simulate_terms(2000, terms, testlet_sd=0)[0]
    ours, printed = (
        over_terms(rows, policy).groupby("term").mean().diff().iloc[1]
        for policy in (Policy(), PRINTED)
    )
    truth = 0.8 / np.sqrt(1 + 0.4**2)  # in SDs of the pooled year
    assert ours[["ignorable", "latent_regression"]].tolist() == pytest.approx([truth] * 2, abs=0.08)
    assert printed["ignorable"] < 0.65 * truth
