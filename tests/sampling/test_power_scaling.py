import numpy as np
import pytest
import xarray as xr
from scipy import stats

from rt_platform.sampling.arviz_import import import_arviz
from rt_platform.sampling.power_scaling import prior_sensitivity


def conjugate(estimate, standard_error):
    """Draws of a normal mean under a N(0, 1) prior, and the log prior of each."""
    variance = 1 / (1 + standard_error**-2)
    posterior = stats.norm(variance * estimate / standard_error**2, np.sqrt(variance))
    draws = posterior.ppf((np.arange(4000) + 0.5) / 4000).reshape(4, 1000)
    return draws, stats.norm.logpdf(draws)


def judged(estimate, standard_error):
    draws, log_prior = conjugate(estimate, standard_error)
    return prior_sensitivity({"mu": draws}, log_prior, 0.05).iloc[0]


@pytest.mark.parametrize(
    ("estimate", "standard_error", "diagnosis"),
    [(0.5, 0.05, "none"), (6, 0.3, "prior_data_conflict"), (0, 100, "dominant_prior")],
)
def test_the_diagnosis_tells_conflict_from_a_dominant_prior(estimate, standard_error, diagnosis):
    row = judged(estimate, standard_error)
    assert row["diagnosis"] == diagnosis
    assert row["passed"] == (diagnosis == "none")


def test_the_share_and_the_shift_are_those_of_the_conjugate_formula():
    row = judged(2, 0.5)  # precisions 1 and 4: the posterior is N(1.6, 0.2)
    assert row["prior_share"] == pytest.approx(0.2, abs=0.005)
    assert row["mean_shift"] == pytest.approx(-1.6 * np.sqrt(0.2), abs=0.005)


@pytest.mark.parametrize("data", [(0.5, 0.2), (6, 0.3), (0, 100)])
def test_the_sensitivity_is_that_of_arviz(data):
    az = import_arviz()
    draws, log_prior = conjugate(*data)
    groups = {
        name: xr.Dataset({"mu": (("chain", "draw"), values)})
        for name, values in {"posterior": draws, "log_prior": log_prior}.items()
    }
    old = az.__version__.startswith("0.")
    expected = az.psens(az.InferenceData(**groups) if old else xr.DataTree.from_dict(groups))
    assert judged(*data)["sensitivity"] == pytest.approx(float(expected["mu"]), rel=0.02)


def test_a_constant_is_not_sensitive():
    draws, log_prior = conjugate(0, 100)
    assert prior_sensitivity({"fixed": np.zeros_like(draws)}, log_prior, 0.05)["passed"].all()


@pytest.mark.parametrize(
    ("posterior", "diagnosis"),
    [(stats.expon(), "dominant_prior"), (stats.lognorm(0.22, scale=1.65), "prior_data_conflict")],
    ids=["no data", "a large SD from a dozen items"],
)
def test_skew_is_not_mistaken_for_a_dominant_prior(posterior, diagnosis):
    sd = posterior.ppf((np.arange(4000) + 0.5) / 4000)
    table = prior_sensitivity({"sd": sd}, stats.expon.logpdf(sd), 0.05)
    assert table["diagnosis"].item() == diagnosis
