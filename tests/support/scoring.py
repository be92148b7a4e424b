"""Calibrations with known values, which need no sampler."""

import numpy as np

from rt_platform.models import MODELS
from rt_platform.scoring.calibration import Calibration
from rt_platform.simulation.speed import Population


def known_calibration(simulation, model="j1", population=None, draws=4):
    """Every draw is the simulation's truth."""
    model, population, truth = MODELS[model], population or Population(), simulation.parameters

    def repeated(value):
        return np.repeat(np.asarray(value, float)[None], draws, axis=0)

    speeds = population.families if model.by_family else ("pooled",)
    chosen = np.arange(0 if model.joint else 1, len(speeds) + 1)
    sd = np.array(population.sd_person)[chosen]
    correlation = population.covariance[np.ix_(chosen, chosen)] / np.outer(sd, sd)
    accuracy = {
        "b0": repeated(truth["b0"]),
        "b": repeated(simulation.items["b"]),
        "sigma_b": repeated(truth["sigma_b"]),
        "gamma_rapid": repeated(truth["gamma_rapid"]) if model.flag else None,
    }
    return Calibration(
        model=model,
        items=simulation.items[["probe", "item_id", "family"]],
        traits=("theta", *speeds) if model.joint else speeds,
        beta0=repeated(truth["beta0"]),
        beta=repeated(simulation.items["beta"]),
        sigma_beta=repeated(truth["sigma_beta"]),
        sigma_rt=repeated(population.sigma_rt[: len(speeds)]),
        sd_person=repeated(sd),
        correlation=repeated(correlation if model.joint else np.eye(len(sd))),
        log_prior=repeated(0),
        terms=("2025-T3",),
        term_mean=repeated(np.zeros((1, len(sd)))),
        term_mean_sd=1.0,
        shape=repeated(np.outer(population.shape, np.ones(len(speeds)))) if model.shaped else None,
        reference=np.full(len(speeds), population.beta0),
        **(accuracy if model.joint else {}),
    )
