import numpy as np
import pandas as pd
import pytest

from rt_platform.analysis.criticism.predictive import judge, predictive_checks
from rt_platform.analysis.criticism.replicates import Recording
from rt_platform.base import cores
from rt_platform.base.policy.model_checks import Predictive
from rt_platform.base.policy.profiles import Profiles
from rt_platform.simulation.speed import Design, Population, simulate
from support.scoring import known_calibration


def checked(simulation, calibration, design):
    rows = simulation.rows
    cuts = dict.fromkeys(["rapid_j2a", "rapid_j2b"], np.full(len(rows), 2.0))
    recording = Recording(design.rounding, np.full(len(rows), design.cap_sec), cuts)
    return predictive_checks(calibration, rows, recording, Predictive(), Profiles())


def failures(checks):
    return set(checks.query("level == 'family' and not passed")["statistic"])


@pytest.mark.parametrize("rounding", ["nearest", "floor", "ceiling", "exact"])
def test_data_from_the_model_pass_under_each_convention_and_a_cap(rounding):
    design = Design(persons=300, rounding=rounding, cap_sec=10, flag="rapid_j2a")
    population = Population(gamma_rapid=-3)
    simulation = simulate(2, design, population)
    checks = checked(simulation, known_calibration(simulation, "j2a", population), design)
    assert failures(checks) == set()
    assert checks["passed"].mean() > 0.97


def test_a_model_that_ignores_rapid_guessing_fails_on_the_rapid_pattern():
    design = Design(persons=400, flag="rapid_j2a")
    population = Population(beta0=np.log(4), gamma_rapid=-3)
    simulation = simulate(3, design, population)
    checks = checked(simulation, known_calibration(simulation, "j1"), design)
    assert "rapid_pattern" in failures(checks)


def test_observed_shares_are_those_of_the_rows_and_a_rerun_gives_the_same_table():
    design = Design(persons=40)
    simulation = simulate(4, design)
    checks, again = (checked(simulation, known_calibration(simulation), design) for _ in range(2))
    pd.testing.assert_frame_equal(checks, again)
    for level, key in {"family": ["family"], "item": ["probe", "item_id"]}.items():
        table = checks[checks["level"] == level].pivot(index=key, columns="statistic")
        expected = simulation.rows.groupby(key)
        assert table["n", "accuracy"].tolist() == expected.size().tolist()
        for statistic, column in {"accuracy": "score", "rapid_j2a": "rapid_j2a"}.items():
            assert table["observed", statistic].tolist() == pytest.approx(expected[column].mean())


def test_the_number_of_cores_changes_nothing(monkeypatch):
    design = Design(persons=40)
    simulation = simulate(4, design)
    tables = []
    for n in (1, 3):
        monkeypatch.setattr(cores, "cores", lambda n=n: n)
        tables.append(checked(simulation, known_calibration(simulation), design))
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_a_speed_only_model_is_not_checked_on_accuracy():
    design = Design(persons=40)
    simulation = simulate(4, design)
    checks = checked(simulation, known_calibration(simulation, "t1c"), design)
    assert "accuracy" not in set(checks["statistic"])


@pytest.mark.parametrize(
    ("spread", "observed", "passed"),
    [(0.001, 0.515, True), (0.001, 0.525, False), (0.001, 0.475, False), (0.1, 0.55, True)],
)
def test_a_statistic_fails_only_outside_the_interval_and_over_two_points_away(
    spread, observed, passed
):
    replicated = 0.5 + np.linspace(-spread, spread, 200)[:, None]
    assert judge(np.array([observed]), replicated, Predictive())["passed"].item() == passed


def test_too_few_replicates_for_the_interval_are_refused():
    with pytest.raises(ValueError, match="needs 200 replicates"):
        Predictive(replicates=100)
