import mpmath
import numpy as np
import pytest
from scipy import stats

from rt_platform.scoring.residual import log_normal_mass, truncated_moments

INTERVALS = [
    (-0.3, 0.8),
    (40, 40.1),
    (-40.1, -40),
    (-np.inf, -40),
    (40, np.inf),
    (-np.inf, 1),
    (-np.inf, np.inf),
]


@pytest.mark.parametrize(("lower", "upper"), INTERVALS)
def test_the_mass_of_an_interval_holds_in_both_tails(lower, upper):
    with mpmath.workdps(500):
        expected = float(mpmath.log(mpmath.ncdf(upper) - mpmath.ncdf(lower)))
    assert log_normal_mass(*np.array([[lower], [upper]])) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(("lower", "upper"), INTERVALS)
def test_truncated_moments_are_those_of_scipy(lower, upper):
    moments = np.ravel(truncated_moments(*np.array([[lower], [upper]])))
    assert moments == pytest.approx(stats.truncnorm.stats(lower, upper), abs=1e-6)


def test_an_exact_time_has_the_density_and_no_spread():
    z = np.array([-40.0, 0.5])
    assert log_normal_mass(z, z) == pytest.approx(stats.norm.logpdf(z))
    assert np.array(truncated_moments(z, z)).tolist() == [[-40, 0.5], [0, 0]]
