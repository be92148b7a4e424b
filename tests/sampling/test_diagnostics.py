import numpy as np
import pytest
from scipy.signal import lfilter

from rt_platform.base.policy.sampling import Diagnostics
from rt_platform.sampling.arviz_import import import_arviz
from rt_platform.sampling.convergence import bfmi, convergence
from rt_platform.sampling.diagnostics import judge, measure
from rt_platform.sampling.draws import Moments
from support.sampling import healthy_chains


def verdict(chains, **limits):
    return judge(measure(chains), Diagnostics(**limits))


def assert_fails_only_for(chains, words):
    judged = verdict(chains)
    assert judged.status == "fail"
    assert len(judged.reasons) == 1
    assert words in judged.reasons[0]


def test_independent_draws_pass():
    assert verdict(healthy_chains()).status == "pass"


@pytest.mark.parametrize("where", ["scalar", "item"])
def test_a_chain_stuck_elsewhere_fails(where):
    chains = healthy_chains()
    (chains[2].scalars["mu"] if where == "scalar" else chains[2].items["b"][:, 1])[:] += 3
    judged = verdict(chains, warn_ess=1)
    assert (judged.status, judged.needs_restart) == ("fail", True)
    assert [reason[:5] for reason in judged.reasons] == ["R-hat"]


def test_a_frozen_chain_fails_whatever_its_r_hat_and_ess():
    chains = healthy_chains()
    chains[0].scalars["mu"][:] = 0.6
    judged = verdict(chains, warn_r_hat=100, warn_ess=1e-9)
    assert (judged.status, judged.reasons) == ("fail", ("a chain never moved",))


def test_chains_all_frozen_at_one_value_fail():
    chains = healthy_chains()
    for chain in chains:
        chain.scalars["mu"][:] = 1
    judged = verdict(chains)
    assert judged.status == "fail"
    assert "a chain never moved" in judged.reasons


@pytest.mark.parametrize(("count", "status"), [(1, "warn"), (20, "warn"), (21, "fail")])
def test_divergences_warn_up_to_half_a_percent_and_then_fail(count, status):
    chains = healthy_chains()
    chains[1].stats["diverging"][:count] = 1
    judged = verdict(chains)
    assert (judged.status, judged.reasons) == (status, (f"{count} of 4000 draws diverged",))
    assert judged.needs_restart


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("where", ["scalar", "item", "person", "lp"])
def test_one_value_that_is_not_finite_fails(where, value):
    chains = healthy_chains()
    chain = chains[3]
    values = {
        "scalar": chain.scalars["mu"],
        "item": chain.items["b"][:, 0],
        "person": chain.persons["theta"][0].mean,
        "lp": chain.stats["lp"],
    }
    values[where][2] = value
    judged = verdict(chains)
    assert (judged.status, judged.reasons[0]) == ("fail", "a draw is not finite")


def test_one_chain_with_a_wandering_energy_fails():
    chains = healthy_chains()
    chains[0].stats["energy"] = chains[0].stats["energy"].cumsum()
    assert_fails_only_for(chains, "E-BFMI")


def test_one_person_on_whom_the_chains_disagree_fails():
    chains = healthy_chains()
    for half in chains[0].persons["theta"]:
        half.mean[4] += 2
    assert_fails_only_for(chains, "a person's R-hat")


def test_slow_mixing_warns_and_asks_for_more_draws_not_a_restart():
    chains = healthy_chains()
    for chain in chains:
        chain.scalars["mu"] = lfilter([1], [1, -0.87], chain.scalars["mu"])
    judged = verdict(chains)
    assert (judged.status, judged.needs_restart) == ("warn", False)
    assert verdict(chains, warn_ess=400).status == "fail"


@pytest.mark.parametrize("n_draws", [10, 75, 600])
def test_the_diagnostics_equal_those_of_arviz(n_draws):
    az, noise = import_arviz(), np.random.default_rng(n_draws).normal(size=(4, n_draws))
    series = [lfilter([1], [1, -rho], noise) for rho in (-0.8, 0, 0.5, 0.999)]
    series += [noise.round(), np.exp(3 * noise), noise + np.arange(4)[:, None]]
    expected = [
        [az.rhat(x), az.ess(x, method="bulk"), az.ess(x, method="tail", prob=(0.05, 0.95))]
        for x in series
    ]
    with np.errstate(all="ignore"):
        found = convergence(np.stack(series, axis=-1)).to_numpy()
    assert found == pytest.approx(np.array(expected), rel=1e-9)
    assert bfmi(series[2]) == pytest.approx(az.bfmi(series[2]))


def test_pooled_moments_equal_those_of_all_the_draws():
    draws = np.random.default_rng(2).normal(1e6, 1, (30, 3))
    pooled = Moments.pooled([Moments.of(draws[:7]), Moments.of(draws[7:])])
    assert pooled.mean == pytest.approx(draws.mean(axis=0))
    assert pooled.sd == pytest.approx(draws.std(axis=0, ddof=1))


def test_a_policy_cannot_make_pass_easier_than_warn():
    with pytest.raises(ValueError, match="as strict"):
        Diagnostics(pass_r_hat=1.2)
