"""The C++ kernel and its plain Stan definition, against each other and against mpmath."""

import shutil
from dataclasses import replace
from pathlib import Path

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

from rt_platform.sampling.program import compiled
from rt_platform.speed.program import PROGRAM

INF = np.inf
both_definitions = pytest.mark.parametrize("fused", [1, 0], ids=["fused", "plain"])


@pytest.fixture(scope="module")
def evaluate(tmp_path_factory):
    """The log density, then its gradient in the order of the parameters."""
    folder = tmp_path_factory.mktemp("kernel") / "stan"
    shutil.copytree(PROGRAM.folder, folder)
    shutil.copy(Path(__file__).with_name("kernel_check.stan"), folder)
    includes = (*PROGRAM.includes, "functions/plain_persons.stan")
    model = compiled(replace(PROGRAM, main="kernel_check.stan", includes=includes, folder=folder))
    return lambda parameters, data: model.log_prob(parameters, data, sig_figs=17).to_numpy()[0]


def one_time(evaluate, fused, lower, upper, mu, sigma, shape=None):
    """One row of a person whose speed is 0: its log likelihood and slopes in mu and sigma."""
    sizes = dict.fromkeys(["n_persons", "n_traits", "n_shifts", "n_runs", "n_rows"], 1)
    data = {
        **sizes,
        **{name: [[0]] for name in ("information", "pull", "loading")},
        **{name: [1] for name in ("shift_trait", "run_end", "run_trait", "person", "score")},
        "fused": fused,
        "joint": 0,
        "n_shapes": int(shape is not None),
        "run_exact": [int(lower == upper)],
        "log_lower": [np.log(lower) if lower else -INF],
        "log_upper": [np.log(upper)],
    }
    parameters = {"intensity": [mu], "sigma": [sigma], "shift": [0], "root": [[1]], "z": [[0]]}
    return evaluate({**parameters, "shape": [[entry] for entry in shape or []]}, data)[:3]


def reference(lower, upper, mu, sigma):
    def log_likelihood(mu, sigma):
        if lower == upper:
            return mp.log(mp.npdf(mp.log(lower), mu, sigma) / lower)
        return mp.log(mp.ncdf(mp.log(upper), mu, sigma) - mp.ncdf(mp.log(lower), mu, sigma))

    # 40 SDs out, the two CDFs agree to 350 digits.
    with mp.workdps(420):
        mu, sigma, step = mp.mpf(mu), mp.mpf(sigma), mp.mpf("1e-20")
        value = log_likelihood(mu, sigma)
        moved = log_likelihood(mu + step, sigma), log_likelihood(mu, sigma + step)
        return [float(value), *(float((other - value) / step) for other in moved)]


@both_definitions
@pytest.mark.parametrize(
    ("lower", "upper"),
    [(4.5, 5.5), (5, 6), (4, 5), (4.7, 4.7), (0, 1), (59.5, INF), (0, INF), (89999.5, 90000.5)],
    ids=["nearest", "floor", "ceiling", "exact", "zero", "cap", "cap_of_1", "narrow"],
)
def test_the_time_likelihood_and_its_slopes_agree_with_mpmath(evaluate, fused, lower, upper):
    sigma = 0.4
    for sds in (-40, -26, -8, -1, -0.05, 0.3, 3, 24, 40):
        mu = np.log(lower or min(upper, 2)) - sds * sigma
        expected = reference(lower, upper, mu, sigma)
        # The absolute tolerance serves only where the probability rounds to 1.
        assert one_time(evaluate, fused, lower, upper, mu, sigma) == pytest.approx(
            expected, rel=1e-6, abs=1e-14
        ), f"{sds} SDs out"


@both_definitions
def test_two_minutes_against_a_median_of_three_seconds_is_not_log_zero(evaluate, fused):
    value = one_time(evaluate, fused, 119.5, 120.5, np.log(3), 0.4)[0]
    assert value == pytest.approx(-47.31, abs=0.005)


@both_definitions
@pytest.mark.parametrize(("lower", "upper"), [(4.5, 5.5), (4.7, 4.7), (0, 1), (59.5, INF)])
@pytest.mark.parametrize(("skew", "rate"), [(0.3, 0.6), (-0.4, 0.41), (0, 0.01)])
def test_a_shaped_residual_is_johnsons_su(evaluate, fused, lower, upper, skew, rate):
    mu, scale, centre, lean = 1.2, 0.4, 0.1, skew / rate
    of_log_time = stats.johnsonsu(
        a=-np.arctanh(lean) / rate,
        b=1 / rate,
        loc=mu - scale * (centre + lean / rate),
        scale=scale * np.sqrt(1 - lean**2) / rate,
    )
    if lower == upper:
        expected = of_log_time.logpdf(np.log(lower)) - np.log(lower)
    else:
        expected = np.log(of_log_time.sf(np.log(lower or 1e-300)) - of_log_time.sf(np.log(upper)))
    value = one_time(evaluate, fused, lower, upper, mu, scale, [centre, skew, rate**2, 0.5])[0]
    assert value == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("shaped", [0, 1])
@pytest.mark.parametrize(("joint", "n_traits"), [(0, 1), (0, 2), (1, 2), (1, 3), (1, 5)])
def test_the_fused_value_and_gradient_equal_autodiff_of_the_plain(
    evaluate, joint, n_traits, shaped
):
    rng = np.random.default_rng(n_traits)
    run_lengths = np.array([1, 2, 3, 7, 33, 255, 256, 257, 600])  # around the kernel's block size
    exact = np.arange(len(run_lengths)) % 3 == 1
    n_persons, n_shifts, n_runs, n_rows = 37, 4, len(run_lengths), run_lengths.sum()
    seconds = rng.integers(1, 21, n_rows).astype(float)
    log_lower = np.log(seconds - 1, out=np.full(n_rows, -INF), where=seconds > 1)
    exact_row = np.repeat(exact, run_lengths)
    data = {
        "joint": joint,
        "n_shapes": (n_shapes := shaped * (n_traits - joint)),
        "n_persons": n_persons,
        "n_traits": n_traits,
        "n_shifts": n_shifts,
        "n_runs": n_runs,
        "n_rows": n_rows,
        "information": rng.choice([0, 0.5, 30], (n_persons, n_traits)),
        "pull": rng.normal(size=(n_persons, n_traits)),
        "loading": rng.normal(size=(n_persons, n_shifts)),
        "shift_trait": rng.integers(1, n_traits + 1, n_shifts),
        "run_end": run_lengths.cumsum(),
        "run_trait": rng.integers(1 + joint, n_traits + 1, n_runs),
        "run_exact": exact.astype(int),
        "person": rng.integers(1, n_persons + 1, n_rows),
        "log_lower": np.where(exact_row, np.log(seconds), log_lower),
        "log_upper": np.where(exact_row | (seconds < 20), np.log(seconds), INF),
        "score": rng.integers(0, 2, n_rows),
    }
    parameters = {
        "intensity": rng.normal(1.6, 0.5, n_runs),
        "sigma": rng.uniform(0.2, 0.8, n_runs),
        "easiness": rng.normal(1, 1, joint * n_runs),
        "shape": rng.uniform([-0.2, -0.4, 0.17, -0.8], [0.2, 0.4, 1, 0.8], (n_shapes, 4)).T,
        "shift": rng.normal(0, 0.3, n_shifts),
        "root": 2 * np.eye(n_traits) + rng.normal(0, 0.4, (n_traits, n_traits)),
        "z": rng.normal(size=(n_persons, n_traits)),
    }
    fused, plain = (evaluate(parameters, {**data, "fused": choice}) for choice in (1, 0))
    assert np.isfinite(plain).all()
    assert fused == pytest.approx(plain, rel=1e-8, abs=1e-8)
