"""Growth across a change of probes, in a pooled fit and under a frozen calibration."""

import numpy as np
import pandas as pd
import pytest

from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.sampling import Priors
from rt_platform.models import MODELS
from rt_platform.scoring.persons import score_persons
from rt_platform.simulation.speed import Design, Population, simulate
from rt_platform.speed.design import Design as Rows
from rt_platform.speed.fitting import fit_model, score_frozen
from support.scoring import known_calibration

T1, T3, T4 = "2025-T1", "2025-T3", "2025-T4"
GROWING = Population(b0=1, term_means=((-0.5, -0.2, -0.1), (0.1, 0.05, 0), (0.4, 0.15, 0.1)))
# Arithmetic keeps its probe, and missing number changes its own after term 1.
FORMS = ((T1, (0, 0)), (T3, (0, 1)), (T4, (0, 1)))
YEAR = simulate(7, Design(persons=450, items=8, forms=FORMS), GROWING)
KEY = ["student_id", "term", "trait"]


@pytest.fixture(scope="module")
def pooled():
    return fit_model(MODELS["j1"], YEAR.rows)


def growth(persons, column):
    means = persons.pivot_table(column, "term", "trait")
    return means.iloc[-1] - means.iloc[0]


def test_each_term_has_its_own_means_and_persons_carry_them(pooled):
    assert pooled.fit.status == "pass"
    means = pooled.summary[pooled.summary["parameter"].str.startswith("term_mean")]
    assert len(means) == 9
    assert (
        (means["mean"] - means["parameter"].map(YEAR.parameters)) / means["sd"]
    ).abs().max() < 3.5
    assert np.abs(pooled.calibration.term_mean.sum(axis=1)).max() < 1e-5
    error = growth(pooled.persons, "mean") - growth(YEAR.persons, "value")
    assert abs(error["theta"]) < 0.2  # of 0.9, with a standard error of 0.09
    assert abs(error["arithmetic"]) < 0.05


@pytest.mark.long
def test_a_probes_difficulty_is_unbiased_unless_the_year_has_one_mean():
    year = simulate(8, Design(persons=6000, items=8, forms=FORMS), GROWING)

    def worst_probe(term_means):
        policy = Policy.model_validate(
            {"priors": {"term_means": term_means}, "calibration": {"max_persons": 6000}}
        )
        items = fit_model(MODELS["j1"], year.rows, policy).items.query("parameter == 'b'")
        both = items.merge(year.items, on=["probe", "item_id"])
        return (both["mean"] - both["b"]).groupby(both["probe"]).mean().abs().max()

    assert worst_probe(term_means=True) < 0.08 < worst_probe(term_means=False)


def test_terms_that_share_no_item_are_said_to_be_beyond_comparing(pooled):
    noted = pooled.summary.dropna(subset="note")
    assert noted["parameter"].tolist() == [f"term_mean[{t},missing_number]" for t in (T1, T3, T4)]
    assert f"No item links {T1} with {T3} and {T4}" in noted["note"].iloc[0]
    assert pooled.linking.query("n_groups > 1")["trait"].tolist() == ["missing_number"]


def test_the_scorer_agrees_with_the_pooled_fit(pooled):
    both = score_persons(pooled.calibration, YEAR.rows).merge(pooled.persons, on=KEY)
    errors = (both["mean_x"] - both["mean_y"]) / both["sd_y"]
    assert errors.groupby([both["term"], both["trait"]]).mean().abs().max() < 0.04
    assert errors.abs().max() < 0.2
    assert (both["sd_x"] / both["sd_y"]).mean() == pytest.approx(1, abs=0.02)


def test_a_trait_has_no_mean_in_a_term_that_did_not_sit_it_nor_in_the_printed_model():
    rows = YEAR.rows.query("term != @T1 or family != 'arithmetic'")
    has_mean = Rows.of(MODELS["t1c"], rows).contrasts.any(axis=1)
    assert has_mean.tolist() == [False, True, True, True, True, True]
    assert not Rows.of(MODELS["j1"], rows, term_means=False).contrasts.size
    assert not Rows.of(MODELS["j1"], rows.query("term == @T3")).contrasts.size


def test_a_later_terms_growth_is_not_shrunk_away():
    population = Population(term_means=((0, 0, 0), (0.6, 0.2, 0.1)))
    design = Design(persons=4000, items=10, forms=((T3, ()), (T4, ())))
    truth = simulate(8, design, population)
    scored = score_persons(known_calibration(truth, "j1", population), truth.rows)
    error = growth(scored, "mean") - growth(truth.persons, "value")
    assert abs(error["theta"]) < 0.08
    assert error.drop("theta").abs().max() < 0.015


@pytest.fixture(scope="module")
def first_term():
    return fit_model(MODELS["t1c"], YEAR.rows.query("term == @T1"))


def test_a_probe_whose_items_changed_is_left_out_of_frozen_scores(first_term):
    now = score_frozen(YEAR.rows, Priors(), first_term.draws, first_term.persons, [T1])
    assert set(now.persons.query("term != @T1")["trait"]) == {"arithmetic"}
    changed = now.changed_probes.query("n_changed > 0")
    assert changed.to_numpy().tolist() == [[term, "MISSING_NUMBER2", 150] for term in (T3, T4)]
    assert now.later_terms["parameter"].tolist() == [f"term_mean[{t},arithmetic]" for t in (T3, T4)]
    assert now.later_terms["mean"].tolist() == pytest.approx([0.25, 0.35], abs=0.1)


@pytest.mark.parametrize("term_means", [True, False])
def test_a_calibration_that_did_not_record_its_terms_still_scores(first_term, term_means):
    """As one frozen under store format 1's first release."""
    draws = first_term.draws.copy()
    draws["constant_data"] = draws["constant_data"].to_dataset().drop_vars("term")
    del draws["constant_data"].attrs["term_mean_sd"]
    fitted = YEAR.rows.query("term == @T1")
    late = fitted.assign(student_id="late " + fitted["student_id"].astype(str))
    rows, priors = pd.concat([YEAR.rows, late]), Priors(term_means=term_means)

    now = score_frozen(rows, priors, draws, first_term.persons, [T1])

    assert len(now.later_terms) == 2 * term_means
    assert len(now.persons.merge(first_term.persons[[*KEY, "mean"]])) == len(first_term.persons)
    twins = now.persons[now.persons["student_id"].str.startswith("late ")]
    twins = twins.assign(student_id=twins["student_id"].str.removeprefix("late "))
    # Exactly as the whole calibration scores them; and as sampled, but for Monte Carlo error.
    whole = twins.merge(score_persons(first_term.calibration, fitted), on=KEY)
    assert len(whole) == len(first_term.persons)
    assert whole["mean_x"].to_numpy() == pytest.approx(whole["mean_y"].to_numpy(), abs=1e-6)
    sampled = twins.merge(first_term.persons, on=KEY)
    errors = sampled["mean_x"] - sampled["mean_y"]
    assert abs(errors.mean()) < 0.005
    assert errors.std() < 0.01


def test_the_printed_model_gives_a_later_term_no_mean():
    printed = Policy.model_validate({"priors": {"term_means": False}})
    fitted = fit_model(
        MODELS["t1b"], YEAR.rows.query("term != @T4 and student_id < 'S00009'"), printed
    )
    assert not fitted.summary["parameter"].str.startswith("term_mean").any()
    assert score_frozen(YEAR.rows, Priors(), fitted.draws, fitted.persons, []).later_terms.empty
