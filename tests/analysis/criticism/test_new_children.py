from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logsumexp

from rt_platform.analysis.criticism.new_children import compare_models
from rt_platform.models import MODELS
from rt_platform.simulation.speed import Design, Population, simulate
from rt_platform.speed.fitting import fit_model
from support.scoring import known_calibration

ONE_FAMILY = {"families": ("f",), "sigma_rt": (0.5,), "sd_person": (1.2, 0.35)}


def test_the_density_is_the_integral_over_a_childs_traits():
    population = Population(**ONE_FAMILY, cor=(0.6,))
    truth = simulate(1, Design(persons=5, items=6), population)
    theta, speed = np.meshgrid(*(np.linspace(-7, 7, 141) * sd for sd in population.sd_person))
    cell = np.log(0.1**2 * np.prod(population.sd_person))

    def integrated(covariance):
        prior = stats.multivariate_normal(cov=covariance).logpdf(np.dstack([theta, speed]))
        total = 0
        for _, rows in truth.rows.merge(truth.items).groupby("student_id"):
            density = prior + cell
            for row in rows.itertuples():
                time = stats.lognorm(
                    0.5, scale=np.exp(truth.parameters["beta0"] + row.beta - speed)
                )
                right = expit(truth.parameters["b0"] + theta - row.b)
                mass = np.maximum(time.cdf(row.rt_upper) - time.cdf(row.rt_lower), 1e-300)
                density = density + np.log(mass) + stats.bernoulli.logpmf(row.score, right)
            total += logsumexp(density)
        return total

    calibrations = {name: known_calibration(truth, name, population) for name in ("t1c", "j1")}
    table = compare_models(calibrations, truth.rows)
    expected = [
        integrated(np.diag(np.diag(population.covariance))),
        integrated(population.covariance),
    ]
    assert table["elpd"].tolist() == pytest.approx(expected, abs=0.01)
    assert table["gain"].tolist() == pytest.approx([0, expected[1] - expected[0]], abs=0.01)


@pytest.mark.parametrize(("cor", "preferred"), [(0.7, "j1"), (0.0, "t1c")])
def test_a_joint_model_is_preferred_only_where_speed_tells_of_achievement(cor, preferred):
    population = Population(**ONE_FAMILY, cor=(cor,))
    truth = simulate(2, Design(persons=500), population)
    calibrations = {name: known_calibration(truth, name, population) for name in ("t1c", "j1")}
    assert compare_models(calibrations, truth.rows).query("preferred")["model"].item() == preferred


@pytest.mark.long
@pytest.mark.parametrize(("minor_share", "preferred"), [(0, "j1"), (0.12, "j4")])
def test_j4_is_preferred_only_for_a_mixture_and_otherwise_gives_j1s_speeds(minor_share, preferred):
    design = replace(Design(persons=400, items=12), minor_share=minor_share)
    rows = simulate(3, design).rows
    fits = {name: fit_model(MODELS[name], rows) for name in ("j1", "j4")}
    table = compare_models({name: fit.calibration for name, fit in fits.items()}, rows)
    assert table.query("preferred")["model"].item() == preferred
    assert table["optimism"].between(30, 90).all()  # there are about 60 parameters
    if not minor_share:
        j1, j4 = (fit.persons.query("trait != 'theta'") for fit in fits.values())
        assert j1["mean"].corr(j4["mean"]) > 0.998
        assert (j1["mean"] - j4["mean"]).abs().mean() < 0.01
