from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

from rt_platform.achievement.a2.fitting import fit_a2
from rt_platform.achievement.a2.problem import a2_problem
from rt_platform.achievement.a2.rows import ITEM, a2_rows, numbered
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import PERSON
from rt_platform.base.schema.result import Skip
from rt_platform.sampling.program import Program, compiled
from support.achievement import Bench, StoredFit, responses, simulate_a2, simulate_terms, sitting
from support.public import assert_a2_passed_and_follows_accuracy
from support.workspaces import Site

TESTLET_SD = {"AADD": 0.9, "BNL0-20": 0.4, "MQ1-10": 0.0}
SAMPLE = 300


@pytest.fixture(scope="module")
def simulated():
    return simulate_a2(1000, TESTLET_SD, items=6, line_slope=0.7)


@pytest.fixture(scope="module")
def fitted(simulated, tmp_path_factory):
    bench = Bench({"responses": simulated[0]}, Policy(calibration={"max_persons": SAMPLE}))
    assert not bench.build("fit_a2")
    return StoredFit.of(bench, tmp_path_factory.mktemp("a2"))


def test_a2_passes_the_gate_and_recovers_the_population(simulated, fitted):
    truth = {f"sd_testlet[{probe}]": sd for probe, sd in TESTLET_SD.items()}
    truth |= {"sd_person[theta]": 1.2, "b0": -simulated[2].mean(), "sigma_b": 0.8}
    truth |= {"discrimination[BNL0-20]": 0.7}
    summary = fitted.table("fit_a2").set_index("parameter")
    assert fitted.table("fit_a2.diagnostics")["status"].item() == "pass"
    assert set(summary.index) == set(truth)
    assert ((summary["mean"] - pd.Series(truth)).abs() < 3 * summary["sd"]).all()
    assert summary["sd"].max() < 0.25


def test_a2_recovers_difficulties_and_steps(simulated, fitted):
    items = fitted.table("fit_a2.items").set_index(["parameter", "probe", "item_id"])
    b, step = items.loc["b"], items.loc["step"]
    errors = (b["mean"].to_numpy() - (simulated[2] - simulated[2].mean())[b.index]) / b["sd"]
    assert errors.abs().max() < 3.5 and b["sd"].max() < 0.35
    assert len(step) == 6 and step["mean"].mean() == pytest.approx(0.4, abs=0.2)


def test_everyone_is_scored_with_honest_intervals_and_the_sample_is_declared(simulated, fitted):
    persons = fitted.table("fit_a2.persons").set_index("student_id")
    covered = (persons["mean"] - simulated[1]).abs() < 1.645 * persons["sd"]
    assert persons["mean"].corr(simulated[1]) > 0.8
    assert covered.mean() == pytest.approx(0.9, abs=0.035)
    assert fitted.table("fit_a2")["note"].str.contains(f"sample of {SAMPLE} of 1,000").all()


def test_the_draws_carry_their_log_prior(fitted):
    with xr.open_datatree(fitted.draws, engine="h5netcdf") as draws:
        first = draws["posterior"].to_dataset().isel(chain=0, draw=0)
        slope = first["discrimination"].item()
        expected = (
            stats.norm.logpdf([first["b0"], *first["step"]], 0, 1.5).sum()
            + stats.expon.logpdf([first["sigma_b"], *first["sd_person"]]).sum()
            + stats.norm.logpdf(first["sd_testlet"] * [1, slope, 1]).sum()
            + stats.norm.logpdf(np.log(slope), 0, 0.75)
        )
        assert float(draws["log_prior"]["lprior"][0, 0]) == pytest.approx(expected, rel=1e-5)


def test_a_frozen_calibration_scores_late_and_corrected_children_and_moves_nobody_else(
    simulated, fitted
):
    rows = simulated[0].astype({"student_id": str})
    late = rows[rows["student_id"] == "KID00000"].assign(student_id="LATE")
    rows = rows.assign(score=rows["score"].mask(rows["student_id"] == "KID00001", 0))
    bench = Bench({"responses": responses(rows, late)}, frozen=fitted)
    assert not bench.build("fit_a2")
    before, after = (
        tables["fit_a2.persons"].set_index("student_id")[["mean", "sd"]]
        for tables in (fitted.tables, bench.tables)
    )
    assert after.drop(["LATE", "KID00001"]).equals(before.drop("KID00001"))
    assert after.loc["LATE"].tolist() == before.loc["KID00000"].tolist()
    assert after.loc["KID00001", "mean"] < before.loc["KID00001", "mean"]


def test_the_order_of_rows_does_not_change_the_seed(simulated):
    policy = Policy()
    rows = a2_rows(simulated[0], policy)
    first, second = (a2_problem(r, policy)[0] for r in (rows, rows.sample(frac=1)))
    assert first.seed(policy.sampler) == second.seed(policy.sampler)


def test_a_fit_that_has_not_converged_is_blocked_and_scores_nobody():
    policy = Policy(sampler={"draws": 10, "max_attempts": 1})
    bench = Bench({"responses": simulate_a2(30, {"AADD": 0})[0]}, policy)
    assert bench.build("fit_a2")["diagnostics_gate"].blocking
    assert bench.tables["fit_a2.persons"].empty
    assert not bench.tables["fit_a2"]["parameter"].str.contains("testlet").any()


def test_one_child_is_too_few_to_fit():
    with pytest.raises(Skip, match="two children"):
        Bench({"responses": responses(sitting("a", "AADD", [1, 0]))}).build("fit_a2")


@pytest.mark.long
@pytest.mark.parametrize("printed", [True, False])
def test_the_posterior_is_that_of_a_literal_program_which_samples_every_person(tmp_path, printed):
    term_means, discrimination_sd = not printed, 0 if printed else 0.75
    terms = {"2025-T1": (-0.4, ["AADD", "BNL0-20"]), "2025-T4": (0.4, list(TESTLET_SD))}
    policy = Policy(
        priors={"term_means": term_means},
        a2={"discrimination_sd": discrimination_sd},
        sampler={"draws": 1500},
    )
    rows = a2_rows(simulate_terms(60, terms, items=6)[0], policy)
    ours = fit_a2(rows, policy)
    data = {"n_rows": len(rows), "points": rows["points"].to_numpy()}
    for name, key in {"person": PERSON, "probe": ["probe"], "item": ITEM}.items():
        distinct, number = numbered(rows, key)
        data |= {name: number + 1, f"n_{name}s": len(distinct)}
    partial = distinct["partial"].to_numpy()
    term = numbered(numbered(rows, PERSON)[0], ["term"])[1] + 1
    data |= {"n_terms": 2 * term_means, "term": term, "n_sloped": int(not printed), "line": 2}
    data |= {"n_steps": partial.sum(), "step_of": partial * partial.cumsum()}
    literal = compiled(Program("a2_literal.stan", folder=Path(__file__).parent)).sample(
        data, seed=1, iter_warmup=400, iter_sampling=4000, output_dir=tmp_path, show_progress=False
    )

    scalars = ["b0", "sigma_b", "sd_person", "sd_testlet"]
    scalars += [] if printed else ["discrimination", "term_mean"]
    compared = [(ours.summary, scalars), (ours.items, ["b", "step"]), (ours.persons, ["theta"])]
    for table, names in compared:
        draws = np.column_stack([literal.stan_variable(name) for name in names])
        assert np.abs((table["mean"] - draws.mean(axis=0)) / table["sd"]).max() < 0.15
        assert table["sd"].to_numpy() == pytest.approx(draws.std(axis=0), rel=0.1)
    assert np.corrcoef(ours.persons["mean"], draws.mean(axis=0))[0, 1] > 0.999
    assert ours.persons["sd"].to_numpy() == pytest.approx(draws.std(axis=0), rel=0.05)


@pytest.mark.shared
@pytest.mark.parametrize("name", ["speeded", "pisa"])
def test_a2_passes_on_public_data_and_orders_people_much_as_their_accuracy_does(
    shared_data, tmp_path, name
):
    site = Site.copy_of(shared_data / name, tmp_path / name)
    site.run("fit_a2", "live_bands", "not_reached_scores")
    assert_a2_passed_and_follows_accuracy(site)
