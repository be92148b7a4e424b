import numpy as np
import pandas as pd
import pytest

from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.sampling import Priors, Sampler
from rt_platform.models import MODELS
from rt_platform.sampling.posterior import as_netcdf
from rt_platform.sampling.program import compiled
from rt_platform.scoring.calibration import Calibration
from rt_platform.simulation.speed import Design as Term
from rt_platform.simulation.speed import simulate
from rt_platform.speed.design import Design, NotFittable
from rt_platform.speed.fitting import fit_model, score_frozen
from rt_platform.speed.flags import residual_flag
from rt_platform.speed.stan_problem import stan_problem
from support.sampling import sampler_policy

KEY = ["student_id", "term", "trait"]


@pytest.fixture(scope="module")
def rows():
    return simulate(3, Term(persons=120, items=6, first_family_share=0.5)).rows


@pytest.fixture(scope="module")
def unflagged(rows):
    return fit_model(MODELS["j2a"], rows.assign(rapid_j2a=False))


def test_with_no_flagged_row_gamma_is_its_prior_and_the_table_says_so(unflagged):
    summary = unflagged.summary.set_index("parameter")
    assert summary.loc["gamma_rapid", ["mean", "sd"]].tolist() == pytest.approx([0, 1], abs=0.1)
    assert summary["note"].dropna().index.tolist() == ["gamma_rapid"]
    assert "only its prior" in summary.loc["gamma_rapid", "note"]


def test_a_child_who_did_not_sit_a_family_has_no_rows_there_and_a_wider_estimate(unflagged, rows):
    arithmetic = unflagged.persons.query("trait == 'arithmetic'").set_index("student_id")
    counts = rows.query("family == 'arithmetic'").groupby("student_id").size()
    assert arithmetic["n_rows"].equals(counts.reindex(arithmetic.index, fill_value=0))
    sat = arithmetic["n_rows"] > 3
    assert arithmetic["sd"][arithmetic["n_rows"] == 0].min() > arithmetic["sd"][sat].max()


def test_the_stored_calibration_matches_the_tables(unflagged, tmp_path):
    (tmp_path / "draws.nc").write_bytes(as_netcdf(unflagged.draws))
    stored = Calibration.read(tmp_path / "draws.nc")
    means = unflagged.summary.set_index("parameter")["mean"]
    assert stored.traits == ("theta", "arithmetic", "missing_number")
    assert stored.correlation[:, 2, 0].mean() == pytest.approx(means["cor[theta,missing_number]"])
    b = unflagged.items.query("parameter == 'b'")
    assert stored.b.mean(axis=0)[stored.item_index(b)] == pytest.approx(b["mean"].to_numpy())
    assert np.abs(stored.b.mean(axis=1)).max() < 1e-5


def test_the_log_prior_is_that_of_the_population_parameters(unflagged):
    c = unflagged.calibration
    sds = c.sigma_b + c.sigma_beta + c.sigma_rt.sum(axis=1) + c.sd_person.sum(axis=1)
    squares = (c.b0 / 1.5) ** 2 + (c.beta0 - np.log(5)) ** 2 + c.gamma_rapid**2
    expected = np.linalg.slogdet(c.correlation)[1] - sds - squares / 2
    assert c.log_prior == pytest.approx(expected, abs=1e-3)


def test_a_frozen_calibration_moves_only_children_whose_rows_changed(unflagged, rows):
    rows = rows.assign(rapid_j2a=False)
    late = rows[rows["student_id"] == "S000007"].assign(student_id="late")
    rows.loc[rows["student_id"] == "S000001", "score"] = 0.0
    now = score_frozen(pd.concat([rows, late]), Priors(), unflagged.draws, unflagged.persons, [])
    persons = now.persons.set_index(KEY).sort_index()
    before = unflagged.persons.set_index(KEY).sort_index()
    moved = persons["mean"] != before["mean"].reindex(persons.index)
    assert set(persons[moved].index.get_level_values(0)) == {"S000001", "late"}
    assert (persons["estimated_by"] == "scorer").equals(moved)
    twin = before.loc["S000007", "mean"].to_numpy()
    assert persons.loc["late", "mean"].to_numpy() == pytest.approx(twin, abs=0.1)


def test_past_the_policys_size_a_sample_is_fitted_and_everyone_is_scored(rows):
    policy = Policy.model_validate({"calibration": {"max_persons": 60}})
    fitted = fit_model(MODELS["t1c"], rows, policy)
    assert fitted.fit.persons["traits"].mean.shape == (60, 2)
    assert len(fitted.persons) == 120 * 2
    assert set(fitted.persons["estimated_by"]) == {"scorer"}
    summary = fitted.summary.set_index("parameter")
    assert "sample of 60 of 120" in summary.loc["beta0", "note"]

    sat = fitted.persons.query("n_rows > 0").pivot(index="student_id", columns="trait")["mean"]
    expected = np.corrcoef(sat.dropna().to_numpy(float).T)[0, 1]
    assert summary.loc["cor[arithmetic,missing_number]", "mean"] == pytest.approx(expected)


def test_a_failed_fit_gives_no_person_estimates(rows):
    fitted = fit_model(MODELS["t1b"], rows, sampler_policy(draws=10, max_attempts=1))
    assert fitted.fit.status == "fail"
    assert fitted.persons.empty


def test_row_order_and_encoding_leave_the_seed_alone_and_a_changed_time_does_not(rows):
    def seed(rows):
        return stan_problem(Design.of(MODELS["j2b"], rows), Priors()).seed(Sampler())

    shuffled = rows.sample(frac=1, random_state=0).astype({"student_id": "category"})
    assert seed(shuffled) == seed(rows)
    assert seed(rows.assign(rt_upper=rows["rt_upper"].mask(rows.index == 0, 99.5))) != seed(rows)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda rows: rows[rows["student_id"] == "S000001"], "two children"),
        (lambda rows: rows.query("item_id == 'q001' and family == 'arithmetic'"), "two items"),
        (lambda rows: rows.assign(score=0.5), "0 or 1"),
        (lambda rows: rows.assign(family="theta"), "rename"),
    ],
)
def test_rows_that_no_joint_model_can_fit_are_refused_with_the_reason(rows, change, reason):
    with pytest.raises(NotFittable, match=reason):
        fit_model(MODELS["j1"], change(rows))


def test_j3_flags_a_residual_below_the_cut():
    # Expected 8 s × 2 ÷ 4 = 4 s; with σ = 0.5 the cut is 4 · exp(−0.8225) = 1.757 s.
    summary = pd.DataFrame({"parameter": ["beta0", "sigma_rt[f]"], "mean": [np.log(8), 0.5]})
    child = {"student_id": "a", "term": "2025-T1"}
    persons = pd.DataFrame([{**child, "trait": "f", "mean": np.log(4)}])
    items = pd.DataFrame([{"probe": "P", "item_id": "1", "mean": np.log(2)}])
    cells = [("f", "1", 1.75), ("f", "1", 1.76), ("f", "new", 0.87), ("f", "new", 0.88)]
    rows = pd.DataFrame([*cells, ("new", "1", 0.1)], columns=["family", "item_id", "rt_sec"])
    flags = residual_flag(rows.assign(**child, probe="P"), summary, persons, items, -1.645)
    assert flags.tolist() == [True, False, True, False, False]


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.assign(score=1.0),
        lambda rows: rows.assign(rt_lower=2.5, rt_upper=3.5),
        lambda rows: rows[rows["student_id"] < "S000003"],
    ],
    ids=["all_right", "one_time", "three_children"],
)
def test_degenerate_rows_still_give_a_usable_fit(rows, change):
    fitted = fit_model(MODELS["j2b"], change(rows[rows["student_id"] < "S000030"]))
    assert fitted.fit.status != "fail"
    assert np.isfinite(fitted.persons[["mean", "sd"]]).all(axis=None)


def test_the_program_writes_numbers_as_printf_would(rows, tmp_path):
    problem = stan_problem(Design.of(MODELS["j1"], rows), Priors())
    written = {}
    for digits in (7, 17):
        compiled(problem.program).sample(
            problem.data,
            inits=problem.inits(np.random.default_rng(1)),
            **{"chains": 1, "seed": 1, "iter_warmup": 20, "iter_sampling": 5, "max_treedepth": 3},
            sig_figs=digits,
            output_dir=tmp_path / str(digits),
            show_progress=False,
        )
        (path,) = (tmp_path / str(digits)).glob("*.csv")
        written[digits] = pd.read_csv(path, comment="#", dtype=str).to_numpy().ravel()
    assert list(written[7]) == [f"{float(text):.7g}" for text in written[17]]
