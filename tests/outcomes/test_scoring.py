import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from scipy.special import expit

from rt_platform.base.policy.model import Policy
from rt_platform.outcomes.pack import score_pack
from support.outcomes import TRUE_PARAMETERS, evidence_of, policy_with

PAT = [
    ("both", "year1", "PAT Maths", 93.0, 3.0, 10),
    ("twice", "foundation", "PAT Early Years", 70.0, 4.0, 200),
    ("twice", "foundation", "PAT Maths", 81.0, 0.0, 20),
    ("pat", "foundation", "PAT type missing", 77.0, 3.5, 40),
    ("at_odds", "year1", "PAT Maths", 150.0, 3.0, 10),
]
RATINGS = [
    ("both", "year1", 2),
    ("twice", "foundation", 3),
    ("at_odds", "year1", 1),
    ("lowest", "foundation", 1),
    ("highest", "year1", 5),
]
NORMS = {"foundation": (85, 10), "year1": (100, 14)}
ETA = np.linspace(-60, 260, 64_001)


def density(student, level, draw, origin, unit):
    """The model as printed, on a fine grid."""
    value = stats.norm.pdf(ETA, draw[f"mu[{level}]"], draw["sigma_eta"])
    for _, _, pat_type, score, se, days in (r for r in PAT if r[0] == student):
        sd = np.sqrt(draw["sigma_pat"] ** 2 + (draw["sigma_time"] * days / 100) ** 2 + se**2)
        value *= stats.norm.pdf(score, ETA + draw.get(f"delta[{pat_type}]", 0), sd)
    tau = [-np.inf, *(draw[f"tau[{k}]"] for k in range(1, 5)), np.inf]
    predictor = draw.get(f"alpha[{level}]", 0) + draw["lambda"] * (ETA - origin) / unit
    for _, _, rating in (r for r in RATINGS if r[0] == student):
        value *= expit(tau[rating] - predictor) - expit(tau[rating - 1] - predictor)
    return value / integrate.trapezoid(value, ETA)


@pytest.mark.parametrize("intercept", ["by_year_level", "shared"])
def test_scores_equal_the_printed_model_integrated_on_a_fine_grid(intercept):
    draws = pd.DataFrame([TRUE_PARAMETERS] * 3).mul([0.95, 1, 1.08], axis=0)
    if intercept == "shared":
        draws = draws.drop(columns="alpha[year1]")
    levels = {name: {"pat_mean": mean, "pat_sd": sd} for name, (mean, sd) in NORMS.items()}
    policy = Policy(year_levels=levels, outcomes={"rating_intercept": intercept})
    scored = score_pack(*evidence_of(PAT, RATINGS), draws, policy).students
    assert len(scored) == 6
    for row in scored.itertuples():
        scale = NORMS["foundation" if intercept == "shared" else row.year_level]
        each = [density(row.student_id, row.year_level, d, *scale) for _, d in draws.iterrows()]
        mixed = np.mean(each, axis=0)
        cdf = integrate.cumulative_trapezoid(mixed, ETA, initial=0)
        mean = integrate.trapezoid(mixed * ETA, ETA)
        norm = stats.norm(*NORMS[row.year_level])
        assert row.eta_hat == pytest.approx(mean, abs=1e-4)
        assert row.eta_z == pytest.approx((mean - norm.mean()) / norm.std(), abs=1e-4)
        assert row.eta_se**2 == pytest.approx(np.trapezoid(mixed * (ETA - mean) ** 2, ETA), 1e-4)
        assert row.p_below_p25 == pytest.approx(np.interp(norm.ppf(0.25), ETA, cdf), abs=1e-4)
        interval = np.interp([0.05, 0.95], cdf, ETA)
        assert [row.eta_q05, row.eta_q95] == pytest.approx(interval, abs=0.02)


def scored(pat, ratings, **outcomes):
    draws = pd.DataFrame([TRUE_PARAMETERS])
    return score_pack(*evidence_of(pat, ratings), draws, policy_with(**outcomes))


def test_children_with_identical_evidence_have_identical_rows():
    twins = [(f"{id_} twin", *rest) for id_, *rest in reversed(PAT)]
    rated_twins = [(f"{id_} twin", *rest) for id_, *rest in RATINGS]
    rows = scored(PAT + twins, RATINGS + rated_twins).students.set_index("student_id")
    first, second = (rows[rows.index.str.endswith("twin") == twin] for twin in (False, True))
    pd.testing.assert_frame_equal(first, second.set_axis(first.index), check_exact=True)
    assert rows["eta_hat"].nunique() == 6


def test_each_density_curve_integrates_to_one_and_names_no_child():
    curves = scored(PAT, RATINGS).densities
    areas = [np.trapezoid(curve["density"], curve["eta"]) for _, curve in curves.groupby("curve")]
    assert areas == pytest.approx([1] * 6)
    assert "student_id" not in curves


@pytest.mark.parametrize(
    ("n_lowest", "spares", "removed"), [(6, False, False), (5, False, True), (5, True, False)]
)
def test_the_lowest_rated_fall_over_the_se_cliff_only_as_printed(n_lowest, spares, removed):
    pat = [(f"p{n}", "year1", "PAT Maths", 100.0, 3.0, 10) for n in range(100 - n_lowest)]
    pack = scored(
        pat, [(f"r{n}", "year1", 1) for n in range(n_lowest)], se_rule_spares_flags=spares
    )
    lowest = pack.students[pack.students["source"] == "Rating only"]
    assert set(lowest["decision"]) == {"inconclusive" if removed else "high_flag"}
    assert set(lowest["follow_up"]) == {removed}
    assert pack.students["inconclusive"].sum() == n_lowest * removed
    assert pack.by_rating.iloc[0]["decision"] == lowest["decision"].iloc[0]
