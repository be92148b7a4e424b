"""The tuned J1 against the same model written straight from its formulae."""

from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import pytest

from rt_platform.models import MODELS
from rt_platform.simulation.speed import Design, simulate
from rt_platform.speed.fitting import fit_model
from support.sampling import sampler_policy


@pytest.mark.long
def test_means_and_sds_equal_the_literal_programs_within_monte_carlo_error(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    from benchmarks.literal import literal_scalars, sample_literal

    # So few rows that the priors, and any mistake in a Jacobian, weigh heavily.
    rows = simulate(5, Design(persons=30, items=4, first_family_share=0.6)).rows
    tuned = fit_model(MODELS["j1"], rows, sampler_policy(draws=4000, max_attempts=1))
    paths = sample_literal(rows, tmp_path, chains=4, iter_warmup=500, iter_sampling=1500)
    literal = literal_scalars(paths, sorted(set(rows["family"])))
    assert set(literal) == set(tuned.fit.scalars)

    ours = dict(tuned.fit.scalars)
    chains = [pd.read_csv(path, comment="#") for path in paths]
    for name in ("b", "beta"):
        raw = np.array([chain.filter(like=f"{name}_tilde.") for chain in chains])
        centred = literal[f"sigma_{name}"][..., None] * (raw - raw.mean(axis=2, keepdims=True))
        for item in range(raw.shape[2]):
            literal[f"{name}[{item}]"] = centred[..., item]
            ours[f"{name}[{item}]"] = tuned.fit.items[name][..., item]
    for name, theirs in literal.items():
        for method, statistic in (("mean", np.mean), ("sd", np.std)):
            error = np.hypot(*(float(az.mcse(d, method=method)) for d in (ours[name], theirs)))
            assert abs(statistic(ours[name]) - statistic(theirs)) < 4 * error, (name, method)
