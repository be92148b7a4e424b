from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from rt_platform.base.policy.model import Policy
from rt_platform.outcomes.design import design
from rt_platform.outcomes.fitting import calibration_sample, fit_pack
from rt_platform.outcomes.model import (
    PROGRAM,
    initial_values,
    parameter_labels,
    rough_variances,
    stan_data,
)
from rt_platform.outcomes.pack import score_pack
from rt_platform.outcomes.patterns import collapse
from rt_platform.sampling.fit import Problem, fit
from rt_platform.sampling.program import Program, compiled
from support.outcomes import TRUE_PARAMETERS, Year, evidence_of, policy_with, simulated_year

PAT = [
    ("a", "year1", "PAT Maths", 93.0, 3.0, 10),
    ("a twin", "year1", "PAT Maths", 93.0, 3.0, 10),
    ("b", "foundation", "PAT Early Years", 70.0, 4.0, 200),
    ("b", "foundation", "PAT Maths", 81.0, 0.0, 20),
    ("c", "foundation", "PAT Early Years", 97.0, 3.5, 40),
]
RATINGS = [
    ("a", "year1", 2),
    ("a twin", "year1", 2),
    ("b", "foundation", 1),
    ("d", "foundation", 2),
    ("d twin", "foundation", 2),
    ("e", "year1", 5),
]
NORMS = {"foundation": (85, 10), "year1": (100, 14)}


def printed_log_density(p, ratings, shared):
    """The priors and the likelihood, child by child, with η on a fine grid."""
    eta, s = np.linspace(-50, 250, 6001), 12
    total = sum(stats.norm.logpdf(p[f"mu[{level}]"], *NORMS[level]) for level in NORMS)
    total += stats.lognorm.logpdf([p["sigma_eta"], p["sigma_pat"]], 0.3, scale=[s, 0.3 * s]).sum()
    scales = {"sigma_time": 0.25 * s, "delta": 0.4 * s, "lambda": 3, "tau": 5, "alpha": 2}
    for label, value in p.items():
        if scale := scales.get(label.partition("[")[0]):
            total += stats.norm.logpdf(value, 0, scale)
    for child, level in {row[:2] for row in PAT + ratings}:
        joint = stats.norm.pdf(eta, p[f"mu[{level}]"], p["sigma_eta"])
        for _, _, pat_type, score, se, days in (row for row in PAT if row[0] == child):
            sd = np.linalg.norm([p["sigma_pat"], p["sigma_time"] * days / 100, se])
            joint *= stats.norm.pdf(score, eta + p.get(f"delta[{pat_type}]", 0), sd)
        for _, _, k in (row for row in ratings if row[0] == child):
            mean, sd = NORMS["foundation" if shared else level]
            predictor = p.get(f"alpha[{level}]", 0) + p["lambda"] * (eta - mean) / sd
            above, below = p.get(f"tau[{k}]", np.inf), p.get(f"tau[{k - 1}]", -np.inf)
            joint *= expit(above - predictor) - expit(below - predictor)
        total += np.log(joint.sum())
    return total


@pytest.mark.parametrize(
    ("ratings", "intercept"),
    [
        (RATINGS, "by_year_level"),
        (RATINGS, "shared"),
        ([("a", "year1", 5)], "by_year_level"),
        ([("d", "foundation", 1)], "by_year_level"),
        ([], "by_year_level"),
    ],
)
def test_the_program_is_the_printed_model_in_other_coordinates(ratings, intercept, tmp_path):
    levels = {name: {"pat_mean": mean, "pat_sd": sd} for name, (mean, sd) in NORMS.items()}
    policy = Policy(year_levels=levels, outcomes={"rating_intercept": intercept})
    students, pat = evidence_of(PAT, ratings)
    shape, program = design(students, pat, policy), compiled(PROGRAM)
    data = stan_data(collapse(students, pat), shape, policy.outcomes.priors)
    labels = parameter_labels(shape)
    rng, gaps = np.random.default_rng(1), []
    for _ in range(3):
        start = initial_values(shape, rng)
        point = np.concatenate([np.ravel(value) for value in start.values()])
        edges = np.cumsum([np.size(value) for value in start.values()])[:-1]
        moved = [
            {
                name: part.reshape(np.shape(start[name]))
                for name, part in zip(start, np.split(point + step, edges), strict=True)
            }
            for step in np.vstack([np.zeros(len(point)), 1e-6 * np.eye(len(point))])
        ]
        fixed = {"iter_warmup": 0, "iter_sampling": 1, "fixed_param": True, "adapt_engaged": False}
        quiet = {"show_progress": False, "sig_figs": 17, "output_dir": tmp_path}
        draws = program.sample(data, chains=len(moved), inits=moved, **fixed, **quiet).draws_pd()
        values = draws[list(labels.values())].set_axis(list(labels), axis="columns")
        jacobian = np.linalg.slogdet((values[1:] - values.iloc[0]) / 1e-6).logabsdet
        expected = printed_log_density(values.iloc[0].to_dict(), ratings, intercept == "shared")
        gaps.append(program.log_prob(start, data, sig_figs=17)["lp__"].item() - expected - jacobian)
    assert np.ptp(gaps) < 1e-3
    assert rough_variances(collapse(students, pat), shape).shape == point.shape


def test_neither_ids_nor_row_order_reach_the_sampler():
    def data(pat, ratings):
        students, records = evidence_of(pat, ratings)
        policy = policy_with()
        shape = design(students, records, policy)
        return stan_data(collapse(students, records), shape, policy.outcomes.priors)

    def renamed(rows):
        return [(f"{200 - ord(id_[0])}{id_}", *rest) for id_, *rest in reversed(rows)]

    np.testing.assert_equal(data(renamed(PAT), renamed(RATINGS)), data(PAT, RATINGS))
    assert sorted(data(PAT, RATINGS)["children"]) == [1, 1, 1, 2, 2]


def test_without_the_preferred_type_the_commonest_is_the_reference():
    pat = [*PAT[2::2], ("f", "year1", "Another", 90.0, 3.0, 5)]
    assert design(*evidence_of(pat, []), policy_with()).types == ["PAT Early Years", "Another"]


def test_a_large_pack_is_fitted_on_a_sample_in_proportion(tmp_path):
    outcomes = simulated_year(2000)
    year = Year(tmp_path).deliver(pat=outcomes.pat, ratings=outcomes.ratings)
    students = year.build("outcome_evidence")["outcome_evidence"]
    sample = calibration_sample(students, 300)
    assert (sample["n_pat"] > 0).sum() == pytest.approx(300, abs=2)
    for column in ("source", "year_level", "school_id"):
        shares = [rows[column].value_counts(normalize=True) for rows in (sample, students)]
        assert (shares[0] - shares[1]).abs().max() < 0.01
    assert len(calibration_sample(students, 6000)) == len(students)


@pytest.mark.long
def test_a_fit_recovers_the_simulated_parameters(tmp_path):
    outcomes = simulated_year(1000, leniency_sd=0)
    year = Year(tmp_path).deliver(pat=outcomes.pat, ratings=outcomes.ratings).build("fit_pack_b")
    fitted = year["fit_pack_b"].set_index("parameter")
    assert set(fitted.index) == set(TRUE_PARAMETERS)
    assert ((fitted["mean"] - pd.Series(TRUE_PARAMETERS)).abs() < 3 * fitted["sd"]).all()
    sensitivity = year["fit_pack_b.prior_sensitivity"].set_index("parameter")["passed"]
    assert sensitivity["mu[year1]"]
    assert not sensitivity["sigma_pat"]


@pytest.mark.long
def test_integrating_eta_out_agrees_with_sampling_it(tmp_path):
    outcomes = simulated_year(35, schools=3)
    typed = outcomes.pat[outcomes.pat["pat_type"] != ""]
    year = Year(tmp_path).deliver(pat=typed, ratings=outcomes.ratings).build("outcome_evidence")
    students, pat = year["outcome_evidence"], year["outcome_evidence.pat"]
    policy = year.rules.model_copy(
        update={"sampler": year.rules.sampler.model_copy(update={"draws": 2000})}
    )
    ours = fit_pack(students, pat, policy)
    rated = students["rating"].dropna()
    data = {
        "N": len(students),
        "R": len(pat),
        "M": len(rated),
        "level": 1 + (students["year_level"] == "year1").to_numpy(),
        "tested": 1 + pd.Index(students["student_id"]).get_indexer(pat["student_id"]),
        "type": 1 + (pat["pat_type"] != "PAT Maths").to_numpy(),
        "score": pat["carried_score"].to_numpy(),
        "se": pat["se"].to_numpy(),
        "distance": pat["distance_days"].to_numpy() / 100,
        "rated": 1 + rated.index.to_numpy(),
        "rating": rated.to_numpy(int),
        "norm_mean": [85, 100],
        "s": 12,
    }
    elements = parameter_labels(ours.design) | {
        "delta[PAT Early Years]": "delta",
        "alpha[year1]": "alpha",
    }
    program = Program("plain_pack.stan", folder=Path(__file__).parent)
    plain = fit(Problem(program, data, elements, {"eta": list(students["student_id"])}), policy)
    assert plain.status != "fail"

    a, b = ours.fit.summary, plain.summary
    error = np.hypot(a["sd"] / np.sqrt(a["ess_bulk"]), b["sd"] / np.sqrt(b["ess_bulk"]))
    assert ((a["mean"] - b["mean"]).abs() < 4 * error).all()
    assert a["sd"].to_numpy() == pytest.approx(b["sd"].to_numpy(), rel=0.1)

    scored = score_pack(students, pat, ours.draws, policy).students
    eta = plain.items["eta"].reshape(-1, len(students))
    cut = stats.norm.ppf(0.25, np.where(data["level"] == 1, 85, 100), 12)
    assert scored["eta_hat"].to_numpy() == pytest.approx(eta.mean(axis=0), abs=0.6)
    assert scored["eta_se"].to_numpy() == pytest.approx(eta.std(axis=0), rel=0.07)
    assert scored["p_below_p25"].to_numpy() == pytest.approx((eta < cut).mean(axis=0), abs=0.04)
