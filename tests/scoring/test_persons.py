from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from rt_platform.scoring.persons import score_persons
from rt_platform.simulation.speed import Design, Population, simulate
from support.scoring import known_calibration

POPULATION = Population(gamma_rapid=-1.04, sd_person=(1.5, 0.35, 0.3), cor=(0.5, 0.3, 0.55))
SIMULATION = simulate(1, Design(persons=60, first_family_share=0.6, cap_sec=12), POPULATION)
ROWS = SIMULATION.rows.assign(rapid=SIMULATION.rows["rapid_j2b"])
J2B = known_calibration(SIMULATION, "j2b", POPULATION)
ONE_CHILD = ROWS[ROWS["student_id"] == ROWS["student_id"].iloc[0]]


def integrated(rows):
    """The posterior mean and SD of θ and both speeds, summed over a dense grid."""
    truth, rows = SIMULATION.parameters, rows.merge(SIMULATION.items)
    axes = [np.linspace(-7, 7, 81) * sd for sd in POPULATION.sd_person]
    p = expit(truth["b0"] + axes[0][:, None] - (rows["b"] + 1.04 * rows["rapid"]).to_numpy())
    factors = [stats.bernoulli.pmf(rows["score"], p).prod(axis=1)]
    for family, axis, sigma in zip(POPULATION.families, axes[1:], POPULATION.sigma_rt, strict=True):
        own = rows[rows["family"] == family]
        median = np.exp(truth["beta0"] + own["beta"].to_numpy() - axis[:, None])
        time = stats.lognorm(sigma, scale=median)
        factors.append((time.sf(own["rt_lower"]) - time.sf(own["rt_upper"])).prod(axis=1))
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 3)
    weights = np.einsum("i,j,k->ijk", *factors).ravel()
    weights *= stats.multivariate_normal(cov=POPULATION.covariance).pdf(grid)
    mean = np.average(grid, axis=0, weights=weights)
    return mean, np.sqrt(np.average((grid - mean) ** 2, axis=0, weights=weights))


@pytest.mark.parametrize(
    "rows",
    [
        ONE_CHILD,
        ONE_CHILD.assign(score=1.0),
        ONE_CHILD.assign(score=0.0, rapid=True),
        ONE_CHILD.assign(rt_lower=11.5, rt_upper=np.inf),
        ONE_CHILD.assign(rt_lower=0.0, rt_upper=2.0),
        ONE_CHILD.head(1),
    ],
    ids=["ordinary", "all right", "all wrong", "all capped", "zero lower bound", "one row"],
)
def test_scores_are_the_moments_of_the_posterior(rows):
    mean, sd = integrated(rows)
    scores = score_persons(J2B, rows)
    assert scores["mean"].to_numpy() / sd == pytest.approx(mean / sd, abs=0.01)
    assert scores["sd"].to_numpy() == pytest.approx(sd, rel=0.01)


@pytest.mark.parametrize("seconds", [[4, 5, 7], [1, 1, 1, 6, 9], [3, 4, 200], [1], [300, 400]])
def test_a_speed_under_j4s_residual_has_the_moments_of_its_posterior(seconds):
    skew, tail_weight, slope = shape = (-0.2, 0.7, 0.4)
    population = Population(cor=(0, 0, 0), shape=shape)
    rows = ONE_CHILD.head(1).merge(pd.DataFrame({"seconds": seconds}), how="cross")
    rows = rows.assign(rt_lower=rows["seconds"] - 0.5, rt_upper=rows["seconds"] + 0.5)
    family = population.families.index(rows["family"][0])
    sd, rate = population.sd_person[1 + family], np.sqrt(skew**2 + tail_weight**2 + 0.01**2)
    su = stats.johnsonsu(-np.arctanh(skew / rate) / rate, 1 / rate)
    speed = np.linspace(-8, 8, 1601)[:, None] * sd
    mu = SIMULATION.parameters["beta0"] + rows.merge(SIMULATION.items)["beta"][0] - speed
    scale = population.sigma_rt[family] * np.exp(slope * (mu - population.beta0)) / su.std()
    lower, upper = (
        su.sf(su.mean() + (np.log(rows[bound].to_numpy()) - mu) / scale)
        for bound in ("rt_lower", "rt_upper")
    )
    weights = (lower - upper).prod(axis=1) * stats.norm.pdf(speed[:, 0], scale=sd)
    mean = np.average(speed[:, 0], weights=weights)
    spread = np.sqrt(np.average((speed[:, 0] - mean) ** 2, weights=weights))

    score = score_persons(known_calibration(SIMULATION, "j4", population), rows).iloc[1 + family]

    assert score["mean"] == pytest.approx(mean, abs=0.01 * spread)
    assert score["sd"] == pytest.approx(spread, rel=0.01)


def test_a_score_does_not_depend_on_who_else_is_scored():
    together = score_persons(J2B, ROWS)
    shuffled = score_persons(J2B, ROWS.sample(frac=1, random_state=0), chunk_persons=7)
    pd.testing.assert_frame_equal(shuffled, together, rtol=0, atol=1e-10)
    alone = score_persons(J2B, ONE_CHILD)
    pd.testing.assert_frame_equal(alone, together.merge(alone[["student_id"]].head(1)), atol=1e-10)


def test_each_trait_counts_its_own_rows():
    rows = ONE_CHILD[ONE_CHILD["family"] == "missing_number"].head(3)
    counts = score_persons(J2B, rows).set_index("trait")["n_rows"].to_dict()
    assert counts == {"theta": 3, "arithmetic": 0, "missing_number": 3}


def exact_row(seconds, **changes):
    return ONE_CHILD.head(1).assign(rt_lower=seconds, rt_upper=seconds, **changes)


@pytest.mark.parametrize("seconds", [1e-9, 3.0, 1e9])
def test_an_unseen_item_adds_the_variance_of_items_to_the_residual(seconds):
    score = score_persons(known_calibration(SIMULATION, "t1b"), exact_row(seconds, item_id="new"))
    noise, prior = 0.5**2 + 0.25**2, 0.35**2
    weight = prior / (prior + noise)
    faster = SIMULATION.parameters["beta0"] - np.log(seconds)
    assert score[["mean", "sd"]].iloc[0].tolist() == pytest.approx(
        [weight * faster, np.sqrt(weight * noise)]
    )


def test_an_answer_to_an_unseen_item_is_averaged_over_the_difficulties_of_items():
    population = Population(cor=(0, 0, 0))
    theta, b = np.meshgrid(*[np.linspace(-6, 6, 201)] * 2)
    weights = stats.norm.pdf(theta) * stats.norm.pdf(b, scale=0.7)
    weights *= 1 - expit(SIMULATION.parameters["b0"] + theta - b)
    row = exact_row(5.0, item_id="new", score=0.0)
    scores = score_persons(known_calibration(SIMULATION, "j1", population), row)
    assert scores["mean"].iloc[0] == pytest.approx(np.average(theta, weights=weights), abs=0.015)


def test_doubt_about_the_calibration_widens_the_sd():
    sure = known_calibration(SIMULATION, "t1b", draws=2)
    unsure = replace(sure, beta0=sure.beta0 + np.array([-0.6, 0.6]))
    weight = 0.35**2 / (0.35**2 + 0.5**2)
    sd = score_persons(unsure, exact_row(5.0))["sd"].item()
    assert sd**2 == pytest.approx(weight * 0.5**2 + (weight * 0.6) ** 2)


def test_a_family_without_a_speed_is_refused():
    with pytest.raises(ValueError, match="family"):
        score_persons(J2B, ONE_CHILD.assign(family="new"))


def test_no_rows_give_no_scores():
    assert score_persons(J2B, ROWS.head(0)).empty
