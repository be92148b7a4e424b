"""A2's sums over the lattice, against the plain Stan definition and against other quadrature."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.special import log_softmax, logsumexp

from rt_platform.achievement.a2 import scorer
from rt_platform.achievement.a2.calibration import A2Calibration
from rt_platform.achievement.a2.lattice import lattice_normal
from rt_platform.achievement.a2.problem import a2_problem
from rt_platform.achievement.a2.program import PROGRAM
from rt_platform.achievement.a2.rows import a2_rows
from rt_platform.base.policy.model import Policy
from rt_platform.sampling.program import compiled
from support.achievement import simulate_terms

DESIGNS = {
    "testlets and partial credit": {
        "2025-T1": (-0.3, ["AADD", "BNL0-20"]),
        "2025-T3": (0, ["AADD", "BNL0-20", "MQ1-10"]),
        "2025-T4": (0.3, ["BNL0-20", "MQ1-10"]),
    },
    "one binary probe": {"2025-T1": (0, ["AADD"])},
}
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(80)
WEIGHTS = WEIGHTS / WEIGHTS.sum()
LINE, SLOPE = "BNL0-20", 0.6


def small_problem(design):
    rows = a2_rows(simulate_terms(6, DESIGNS[design], items=5)[0], Policy())
    return rows, *a2_problem(rows, Policy())


def log_joint(rows, items, easiness, step, term_mean, sd_person, sd_testlet, slope=SLOPE):
    """Each person's log density at Gauss–Hermite nodes of θ, row by row from the model."""
    rows = rows.merge(items.assign(easiness=easiness, step=step))
    by_person = {}
    for (child, term, probe), own in rows.groupby(["student_id", "term", "probe"], observed=True):
        eta = term_mean[term] + sd_person * NODES[:, None] + sd_testlet.get(probe, 0) * NODES
        given_eta = 0
        for row in own.itertuples():
            x = (slope if probe == LINE else 1) * eta + row.easiness
            odds = [0 * x, x + row.step, 2 * x] if row.partial else [0 * x, x]
            given_eta += log_softmax(odds, axis=0)[row.points]
        so_far = by_person.get((child, term), np.log(WEIGHTS))
        by_person[child, term] = so_far + logsumexp(given_eta, b=WEIGHTS, axis=1)
    return np.array(list(by_person.values()))


@pytest.mark.parametrize("sd", [1e-4, 0.05, 0.2, 0.39, 0.41, 1])
def test_the_lattice_keeps_a_normals_variance_however_small(sd):
    lattice = 0.4 * np.arange(-16, 16)
    weight = lattice_normal(sd, lattice)
    assert weight.min() > 0 and weight.sum() == pytest.approx(1)
    assert weight @ lattice**2 == pytest.approx(sd**2, rel=1e-6)


@pytest.mark.parametrize("design", DESIGNS)
def test_the_kernels_value_and_gradient_equal_autodiff_of_the_plain_definition(design):
    _, problem, _ = small_problem(design)
    for seed in range(3):
        point = problem.inits(np.random.default_rng(seed))
        fused, plain = (
            compiled(PROGRAM).log_prob(point, {**problem.data, "fused": fused}, sig_figs=15)
            for fused in (1, 0)
        )
        assert fused.to_numpy() == pytest.approx(plain.to_numpy(), rel=1e-9, abs=1e-9)


def test_the_programs_density_is_the_models_in_its_natural_parameters():
    rows, problem, items = small_problem("testlets and partial credit")
    data, partial = problem.data, items["partial"].to_numpy()

    def transformed(point):
        drawn = compiled(PROGRAM).sample(
            data,
            chains=1,
            inits=point,
            fixed_param=True,
            iter_sampling=1,
            sig_figs=15,
            adapt_engaged=False,
            show_progress=False,
        )
        return drawn.stan_variable("b0")[0] - drawn.stan_variable("b")[0]

    def by_formula(point):
        # Easiness is linear in item_raw, with this covariance.
        covariance = np.linalg.inv(
            data["rough_information"] + np.eye(len(items)) / point["sigma_b"] ** 2
        )
        easiness = transformed(point)
        means = data["term_basis"] @ point["term_contrast"]
        means = dict(zip(DESIGNS["testlets and partial credit"], means, strict=True))

        def testlet_sd(raw):
            s = np.logaddexp(0, raw)
            variance = s**2 * data["testlet_variance_se"] / (1 + s)
            return np.sqrt(np.where([False, True, False], np.expm1(variance), variance))

        raw, step = point["testlet_raw"], np.zeros(len(items))
        step[partial] = point["step"]
        sds = dict(zip(items["probe"].unique(), testlet_sd(raw), strict=True))
        log_slope = point["log_probe_sd"][0] - np.log(np.hypot(point["sd_person"], sds[LINE]))
        slope = np.exp(log_slope)
        joint = log_joint(rows, items, easiness, step, means, point["sd_person"], sds, slope)
        terms = [
            logsumexp(joint, axis=1),
            stats.norm.logpdf([easiness.mean(), *point["step"]], 0, 1.5),
            stats.norm.logpdf(list(means.values())),
            stats.expon.logpdf([point["sigma_b"], point["sd_person"]]),
            stats.norm.logpdf(testlet_sd(raw), 0, [1, 1 / slope, 1]),
            stats.norm.logpdf([log_slope], 0, 0.75),
            stats.norm.logpdf(easiness, point["item_mean"], point["sigma_b"]),
            np.log([point["sigma_b"], point["sd_person"]]),
            [np.linalg.slogdet(covariance)[1] / 2],
            np.log(testlet_sd(raw + 1e-5) - testlet_sd(raw - 1e-5)),
        ]
        return np.concatenate(terms).sum()

    points = [problem.inits(np.random.default_rng(seed)) | {"sd_person": 1.0} for seed in range(4)]
    gaps = [
        compiled(PROGRAM).log_prob(point, data, sig_figs=15)["lp__"][0] - by_formula(point)
        for point in points
    ]
    assert np.ptp(gaps) < 0.01  # they differ by a constant


@pytest.fixture(scope="module")
def calibrated():
    """Rows, and a calibration of one made-up draw."""
    rows, problem, items = small_problem("testlets and partial credit")
    rng = np.random.default_rng(4)
    return rows, A2Calibration(
        items=items,
        lattice=problem.data["lattice"],
        b0=np.array([0.7]),
        b=rng.normal(size=(1, len(items))),
        step=rng.normal(size=(1, len(items))) * items["partial"].to_numpy(),
        sd_person=np.array([1.1]),
        sd_testlet={
            "AADD": np.array([0.9]),
            "BNL0-20": np.array([0.3]),
            "MQ1-10": np.array([0.04]),
        },
        term_mean={"2025-T1": np.array([-0.5]), "2025-T4": np.array([1.3])},
        discrimination={LINE: np.array([SLOPE])},
    )


def test_a_persons_score_is_the_mean_and_sd_of_their_posterior(calibrated):
    rows, fit = calibrated
    sds = {probe: sd[0] for probe, sd in fit.sd_testlet.items()}
    means = {"2025-T1": -0.5, "2025-T3": 0, "2025-T4": 1.3}
    joint = log_joint(rows, fit.items, fit.b0[0] - fit.b[0], fit.step[0], means, 1.1, sds)
    posterior = np.exp(log_softmax(joint, axis=1))
    mean, square = posterior @ (1.1 * NODES), posterior @ (1.1 * NODES) ** 2
    scores = scorer.score_persons(fit, rows)
    assert (scores["mean"] - scores["term"].astype(str).map(means)).to_numpy() == pytest.approx(
        mean, abs=1e-4
    )
    assert scores["sd"].to_numpy() == pytest.approx(np.sqrt(square - mean**2), abs=1e-4)


def test_a_score_does_not_depend_on_who_shares_the_chunk(calibrated, monkeypatch):
    rows, fit = calibrated
    together = scorer.score_persons(fit, rows)
    monkeypatch.setattr(scorer, "CHUNK_PERSONS", 5)
    pd.testing.assert_frame_equal(scorer.score_persons(fit, rows[::-1]), together, check_exact=True)


def test_rows_of_items_that_the_calibration_lacks_are_no_evidence(calibrated):
    rows, fit = calibrated
    (score,) = scorer.score_persons(fit, rows.head(2).assign(item_id=["x", "y"])).itertuples()
    assert (score.n_rows, score.mean, score.sd) == pytest.approx((0, -0.5, 1.1), abs=1e-4)


def test_a_later_terms_mean_is_the_mode_of_its_posterior(calibrated):
    rows, fit = calibrated
    rows, sds = rows[rows["term"] == "2025-T3"], {p: sd[0] for p, sd in fit.sd_testlet.items()}

    def loss(mean):
        easiness = fit.b0[0] - fit.b[0]
        joint = log_joint(rows, fit.items, easiness, fit.step[0], {"2025-T3": mean}, 1.1, sds)
        return -logsumexp(joint, axis=1).sum() - stats.norm.logpdf(mean, 0, 0.7)

    best = optimize.minimize_scalar(loss, tol=1e-4).x
    assert scorer.later_term_mean(fit, rows, 0.7) == pytest.approx([best], abs=1e-3)
