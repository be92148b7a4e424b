import numpy as np
import pytest
from scipy import integrate, optimize, stats
from scipy.special import expit, logsumexp

from rt_platform.achievement.not_reached.two_pl import Patterns, Terms, TwoPL, calibrate, eap
from rt_platform.base.policy.achievement import NotReached

SLOPE = np.array([0.7, 1.0, 1.3, 1.6, 0.9, 1.1])
INTERCEPT = np.array([1.2, 0.6, 0.0, -0.5, 0.3, -1.0])


def simulate(persons, regression=0.0):
    rng = np.random.default_rng(3)
    completed = rng.integers(2, 7, persons)
    theta = rng.normal(regression * stats.zscore(completed), np.sqrt(1 - regression**2))
    seen = np.arange(6) < completed[:, None]
    return (rng.random(seen.shape) < expit(np.outer(theta, SLOPE) + INTERCEPT)) & seen, seen


def test_items_and_scores_agree_with_girth():
    import girth

    correct, seen = simulate(1500)
    data = np.where(seen, correct, girth.INVALID_RESPONSE).T
    options = {"max_iteration": 200, "quadrature_bounds": (-6, 6), "quadrature_n": 61}
    theirs = girth.twopl_mml(data, options)
    model = calibrate(Patterns(correct, seen))
    # Girth matches each item's share correct rather than maximising over its difficulty.
    assert model.slope == pytest.approx(theirs["Discrimination"], abs=0.05)
    assert -model.intercept / model.slope == pytest.approx(theirs["Difficulty"], abs=0.05)
    their_theta = girth.ability_eap(data, -model.intercept / model.slope, model.slope, options)
    assert eap(Patterns(correct, seen), model)[0] == pytest.approx(their_theta, abs=1e-4)


@pytest.mark.parametrize("priors", [None, NotReached()])
def test_em_finds_the_maximum_that_a_general_optimiser_finds(priors):
    correct, seen = simulate(300, regression=0.4)
    nodes, weights = np.polynomial.hermite_e.hermegauss(25)
    covariate = stats.zscore(seen.sum(axis=1))

    def loss(vector):
        slope, intercept, r = vector[:6], vector[6:12], np.tanh(vector[12])
        theta = r * covariate[:, None] + np.sqrt(1 - r**2) * nodes
        x = theta[..., None] * slope + intercept
        by_node = ((correct[:, None] * x - np.logaddexp(0, x)) * seen[:, None]).sum(axis=2)
        penalty = 2 * np.sum((slope - 1) ** 2) + np.sum(intercept**2) / 18 if priors else 0
        return penalty - logsumexp(by_node, b=weights, axis=1).sum()

    best = optimize.minimize(loss, np.r_[SLOPE, INTERCEPT, 0.4], method="L-BFGS-B").x
    model = calibrate(Patterns(correct, seen), priors, latent_regression=True)
    assert model.vector == pytest.approx(np.r_[best[:12], np.tanh(best[12])], abs=0.01)


def test_a_score_is_the_mean_and_sd_of_the_posterior():
    def density(theta, power):
        p = expit(SLOPE[:2] * theta + INTERCEPT[:2])
        return theta**power * p[0] * (1 - p[1]) * stats.norm.pdf(theta)

    total, first, second = (integrate.quad(density, -9, 9, (k,))[0] for k in range(3))
    child = Patterns(np.array([np.arange(6) == 0]), np.array([np.arange(6) < 2]))
    mean, sd = eap(child, TwoPL(SLOPE, INTERCEPT))
    assert mean[0] == pytest.approx(first / total, abs=1e-6)
    assert sd[0] == pytest.approx(np.sqrt(second / total - (first / total) ** 2), abs=1e-6)


def test_priors_hold_items_that_everyone_or_one_child_got_right():
    correct, seen = simulate(200)
    correct[:, 0] = True
    seen[:, 5] = correct[:, 5] = np.arange(200) == 0
    model = calibrate(Patterns(correct, seen), NotReached(), latent_regression=True)
    assert np.abs(model.vector).max() < 7


def test_em_finds_the_term_means_that_a_general_optimiser_finds():
    correct, seen = simulate(200, regression=0.6)
    later = seen.sum(axis=1) > 4
    nodes, weights = np.polynomial.hermite_e.hermegauss(25)

    def loss(vector):
        slope, intercept, r = vector[:6], vector[6:12], np.tanh(vector[12])
        means = r * stats.zscore(later)
        x = (means[:, None] + np.sqrt(1 - r**2) * nodes)[..., None] * slope + intercept
        by_node = ((correct[:, None] * x - np.logaddexp(0, x)) * seen[:, None]).sum(axis=2)
        penalty = (
            np.ptp(means) ** 2 / 0.36 + 2 * np.sum((slope - 1) ** 2) + intercept @ intercept / 18
        )
        return penalty - logsumexp(by_node, b=weights, axis=1).sum()

    best = optimize.minimize(loss, np.r_[SLOPE, INTERCEPT, 0.4], method="L-BFGS-B").x
    model = calibrate(Patterns(correct, seen, Terms(later.astype(int), 0.3)), NotReached())
    assert model.slope == pytest.approx(best[:6], abs=0.01)
    assert np.abs(model.regression) == pytest.approx([np.tanh(best[12]), 0], abs=0.01)
