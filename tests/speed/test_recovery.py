"""Each model, fitted to data simulated from it."""

import numpy as np
import pytest

from rt_platform.models import MODELS
from rt_platform.simulation.speed import Design, Population, simulate
from rt_platform.speed.fitting import fit_model
from rt_platform.speed.flags import residual_flag

ONE_SPEED = Population(("pooled",), sigma_rt=(0.5,), sd_person=(1.0, 0.35), cor=(0.4,))
INDEPENDENT = Population(cor=(0, 0, 0))
WITH_RAPID = Population(gamma_rapid=-1.04)
SHAPED = Population(gamma_rapid=-1.04, shape=(0.2, 0.45, -0.4))
HALF_SAT = {"persons": 400, "items": 12, "first_family_share": 0.5}
long = pytest.mark.long


def assert_near_truth(estimates, truth, spread):
    """No estimate is 4 SDs out, and errors in SDs have about unit spread."""
    errors = (estimates["mean"] - truth) / estimates["sd"]
    assert errors.notna().all()
    assert errors.abs().max() < (4 if len(errors) < 100 else 5)
    assert np.sqrt((errors**2).mean()) == pytest.approx(1, abs=spread)


@pytest.mark.parametrize(
    ("name", "population", "design"),
    [
        ("t1b", ONE_SPEED, Design(300, 12, rounding="ceiling", cap_sec=10)),
        ("j4", SHAPED, Design(**HALF_SAT)),
        pytest.param("j2b", WITH_RAPID, Design(**HALF_SAT), marks=long),
        pytest.param("t1b", ONE_SPEED, Design(300, 12, rounding="exact", cap_sec=10), marks=long),
        pytest.param("t1c", INDEPENDENT, Design(**HALF_SAT), marks=long),
        # With 400 children the error in θ's SD, which all share, alone moves that spread by 0.1.
        pytest.param("j0", ONE_SPEED, Design(1200, 12), marks=long),
        pytest.param("j1", Population(), Design(**HALF_SAT, rounding="floor"), marks=long),
        pytest.param("j2a", WITH_RAPID, Design(**HALF_SAT, flag="rapid_j2a"), marks=long),
    ],
)
def test_a_model_recovers_its_truth(name, population, design):
    truth = simulate(11, design, population)
    fitted = fit_model(MODELS[name], truth.rows)
    assert fitted.fit.status == "pass"

    scalars = fitted.summary.dropna(subset="r_hat")
    if population.shape:  # the truth holds at beta0, and the estimate at the family's mean
        for family, at in zip(population.families, fitted.calibration.reference, strict=True):
            widening = np.exp(population.shape[2] * (at - population.beta0))
            truth.parameters[f"sigma_rt[{family}]"] *= widening
    assert_near_truth(scalars, scalars["parameter"].map(truth.parameters), spread=0.8)
    persons = fitted.persons.merge(truth.persons)
    assert len(persons) == len(fitted.persons) == design.persons * len(fitted.calibration.traits)
    assert_near_truth(persons, persons["value"], spread=0.1)
    items = fitted.items.merge(truth.items.melt(["probe", "item_id"], ["b", "beta"], "parameter"))
    assert_near_truth(items, items["value"], spread=0.5)
    if MODELS[name].flag:
        assert scalars.set_index("parameter").loc["gamma_rapid", "q975"] < -0.4


@long
def test_j3_recovers_an_effect_of_its_own_flag():
    truth = simulate(12, Design(400, 12), Population())
    rows = truth.rows.merge(truth.items[["probe", "item_id", "b", "beta"]])
    traits = truth.persons.set_index(["student_id", "trait"])["value"]
    speed = traits[list(zip(rows["student_id"], rows["family"], strict=True))].to_numpy()
    theta = traits.xs("theta", level="trait")[rows["student_id"]].to_numpy()

    t1c = fit_model(MODELS["t1c"], rows)
    flag = residual_flag(rows, t1c.summary, t1c.persons, t1c.items, -1.645)
    residual = np.log(rows["rt_sec"]) - truth.parameters["beta0"] - rows["beta"] + speed
    assert residual[flag].mean() < -0.8
    logit = truth.parameters["b0"] + theta - rows["b"] - 1.04 * flag
    rows["score"] = (np.random.default_rng(0).logistic(size=len(rows)) < logit).astype(float)

    fitted = fit_model(MODELS["j3"], rows)
    assert (fitted.fit.status, fitted.notes["rows_flagged"]) == ("pass", flag.sum())
    gamma = fitted.summary.set_index("parameter").loc["gamma_rapid"]
    assert gamma["mean"] == pytest.approx(-1.04, abs=3 * gamma["sd"])
    assert gamma["sd"] < 0.2
