import os
import subprocess
import sys
from itertools import cycle

import numpy as np
import pytest

from rt_platform.base.policy.model import Policy
from rt_platform.sampling.arviz_import import import_arviz
from rt_platform.sampling.chains import SamplerError
from rt_platform.sampling.fit import fit
from support.sampling import CENTRE, sampler_policy, toy_problem


@pytest.fixture(scope="module")
def toy():
    return fit(toy_problem(), sampler_policy())


def test_a_known_posterior_is_recovered_under_its_labels(toy):
    summary = toy.summary.set_index("parameter")
    assert toy.status == "pass"
    assert summary.loc["mu", ["mean", "sd"]].tolist() == pytest.approx([3, 2], abs=0.15)
    assert summary.loc["mu", ["q025", "q975"]].tolist() == pytest.approx([-0.92, 6.92], abs=0.4)
    assert summary.loc["cell[one,three]", "mean"] == pytest.approx(3, abs=0.05)
    assert toy.items["weights"].mean(axis=(0, 1)) == pytest.approx([1 / 3] * 3, abs=0.02)
    assert toy.persons["person"].mean == pytest.approx(CENTRE, abs=0.05)
    assert toy.persons["person"].sd == pytest.approx(np.full((2, 3), 0.5), abs=0.05)


def test_arviz_opens_the_stored_draws_and_names_them_as_the_table_does(toy, tmp_path):
    az = import_arviz()
    (tmp_path / "draws.nc").write_bytes(toy.netcdf())
    stored = az.from_netcdf(tmp_path / "draws.nc")
    names = {"mu", "cell[one,three]", "weights[a]", "weights[b]", "weights[c]"}
    assert set(az.summary(stored, kind="stats").index) == names
    assert stored["log_prior"]["lprior"].to_numpy() == pytest.approx(-(toy.scalars["mu"] ** 2))


def test_the_same_content_gives_the_same_draws_and_another_seed_does_not(toy):
    again, other = (fit(toy_problem(), sampler_policy(seed=seed)) for seed in (0, 1))
    assert again.netcdf() == toy.netcdf()
    assert not np.array_equal(other.scalars["mu"], toy.scalars["mu"])


def test_the_cpu_of_another_process_that_ends_during_a_fit_is_not_counted(toy):
    work = "import time\nwhile time.process_time() < 1: pass"
    other = subprocess.Popen([sys.executable, "-c", work])

    def inits(rng):
        other.wait()
        return {"mu": rng.normal()}

    before = sum(os.times()[:4])
    counted = fit(toy_problem(inits=inits), sampler_policy()).diagnostics["cpu_sec"].item()
    assert 0 < counted < sum(os.times()[:4]) - before - 0.9


@pytest.mark.parametrize("dense", [False, True])
def test_a_fit_short_of_draws_is_extended_until_it_passes(dense):
    policy = sampler_policy(draws=120, max_attempts=10)
    extended = fit(toy_problem(dense_metric=dense, min_acceptance=0.9), policy)
    row = extended.diagnostics.iloc[0]
    assert row["status"] == "pass"
    assert row["attempts"] > 1
    assert row["draws"] == 4 * 120 * row["attempts"] == extended.persons["person"].n


def at_fixed_length(**changes):
    variances = np.array([4, 1.5, 1.5, *[0.25] * 6])
    return toy_problem(inverse_metric=variances, trajectory=1.7, **changes)


def test_trajectories_of_a_fixed_length_give_the_same_posterior():
    fixed = fit(at_fixed_length(), sampler_policy(max_attempts=1))
    assert (fixed.status, fixed.diagnostics["max_treedepth"].item()) == ("pass", 0)
    assert fixed.summary.loc[0, ["mean", "sd"]].tolist() == pytest.approx([3, 2], abs=0.15)
    assert fixed.persons["person"].sd == pytest.approx(np.full((2, 3), 0.5), abs=0.05)


@pytest.mark.parametrize(("pass_ess", "by_nuts"), [(100, False), (10**6, True)])
def test_only_chains_that_mix_well_are_extended_at_a_fixed_length(pass_ess, by_nuts):
    limits = {"pass_ess": pass_ess, "pass_r_hat": 1.000001}
    policy = Policy.model_validate({"sampler": {"max_attempts": 2}, "diagnostics": limits})
    row = fit(at_fixed_length(), policy).diagnostics.iloc[0]
    assert (row["draws"], row["max_treedepth"] > 0) == (4800, by_nuts)


def test_a_trajectory_of_fixed_length_that_blows_up_counts_as_a_divergence():
    cliff = at_fixed_length(cliff=6, shortcuts={"adapt_delta": 0.5})
    fixed = fit(cliff, sampler_policy(max_attempts=1))
    assert fixed.diagnostics["max_treedepth"].item() == 0
    assert fixed.status == "fail"
    assert "diverged" in fixed.diagnostics["reason"].item()


def test_a_comma_in_the_path_does_no_harm(tmp_path):
    (scratch := tmp_path / "Smith, Jones & co").mkdir()
    assert fit(at_fixed_length(), sampler_policy(), scratch).status == "pass"


def test_chains_in_different_modes_are_retried_a_bounded_number_of_times_then_fail(tmp_path):
    starts = cycle([-100.0, 100.0])
    problem = toy_problem(two_modes=1, inits=lambda rng: {"mu": next(starts)})
    failed = fit(problem, sampler_policy(draws=100, warmup=100, max_attempts=2), tmp_path)
    row = failed.diagnostics.iloc[0]
    assert (row["status"], row["attempts"], row["draws"]) == ("fail", 2, 400)
    assert "R-hat" in row["reason"]
    assert not list(tmp_path.iterdir())


def test_a_chain_that_cannot_run_is_an_error_and_not_a_failed_fit(tmp_path):
    with pytest.raises(SamplerError, match="stopped before its end"):
        fit(toy_problem(two_modes=7), sampler_policy(), tmp_path)
    assert not list(tmp_path.iterdir())
