"""The tuned program against the same models written straight from their formulae."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rt_platform.base.policy.model import Policy
from rt_platform.models import MODELS, SHAPE_PARAMETERS
from rt_platform.sampling.arviz_import import import_arviz
from rt_platform.sampling.program import Program, compiled
from rt_platform.simulation.speed import Design, Population, simulate
from rt_platform.speed.fitting import fit_model

TERMS = ("2025-T3", "2025-T4")
FORMS = tuple((term, ()) for term in TERMS)


@pytest.fixture
def literal(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    from benchmarks import literal

    return literal


def tuned(model, rows, **priors):
    settings = {"sampler": {"draws": 2000, "max_attempts": 1}, "priors": priors}
    return fit_model(MODELS[model], rows, Policy.model_validate(settings))


def columns(paths, pattern):
    return np.array([pd.read_csv(path, comment="#").filter(regex=pattern) for path in paths])


def assert_same_posterior(fit, theirs, paths):
    """Every scalar's and item's mean and SD, within Monte Carlo error."""
    az, ours = import_arviz(), dict(fit.scalars)
    az.Numba.disable_numba()  # `make bench` installs Numba, with which ArviZ's `mcse` fails
    assert set(theirs) == set(ours)
    for name in ("b", "beta"):
        raw = columns(paths, f"^{name}_tilde")
        centred = theirs[f"sigma_{name}"][..., None] * (raw - raw.mean(axis=2, keepdims=True))
        for item in range(raw.shape[2]):
            theirs[f"{name}[{item}]"] = centred[..., item]
            ours[f"{name}[{item}]"] = fit.items[name][..., item]
    for name, draws in theirs.items():
        for method, statistic in (("mean", np.mean), ("sd", np.std)):
            error = np.hypot(*(float(az.mcse(d, method=method)) for d in (ours[name], draws)))
            assert abs(statistic(ours[name]) - statistic(draws)) < 4 * error, (name, method)


def test_the_printed_j1_has_the_literal_programs_posterior(literal, tmp_path):
    # So few rows that the priors, and any mistake in a Jacobian, weigh heavily.
    rows = simulate(5, Design(persons=20, items=3, first_family_share=0.6, forms=FORMS)).rows
    paths = literal.sample_literal(rows, tmp_path, chains=2, iter_warmup=300, iter_sampling=1000)
    theirs = literal.literal_scalars(paths, sorted(set(rows["family"])))
    assert_same_posterior(tuned("j1", rows, term_means=False).fit, theirs, paths)


@pytest.mark.long
def test_j4_with_term_means_has_the_posterior_of_a_plain_program(literal, tmp_path):
    population = Population(
        gamma_rapid=-1, shape=(0.2, 0.4, 0.3), term_means=((0,) * 3, (0.3,) * 3)
    )
    rows = simulate(5, Design(persons=40, items=4, forms=FORMS), population).rows
    ours, families = tuned("j4", rows), population.families
    terms = rows.groupby("student_id")["term"].first()
    data = literal.literal_data(rows) | {
        "n_terms": len(TERMS),
        "term": terms.map(TERMS.index).to_numpy() + 1,
        "rapid": rows["rapid_j2b"].to_numpy(float),
        "reference": ours.calibration.reference,
    }
    compiled(Program("j4_literal.stan", folder=Path(__file__).parent)).sample(
        data, chains=2, iter_warmup=400, inits=0.3, seed=1, output_dir=tmp_path, show_progress=False
    )
    paths = sorted(map(str, tmp_path.glob("*.csv")))
    named = {"gamma_rapid": "gamma_rapid"}
    named |= {f"{p}[{f}]": f"{p}.{n}" for p in SHAPE_PARAMETERS for n, f in enumerate(families, 1)}
    for k, trait in enumerate(population.traits, 1):
        named |= {f"term_mean[{t},{trait}]": f"term_mean.{k}.{n}" for n, t in enumerate(TERMS, 1)}
    theirs = {name: columns(paths, f"^{column}$")[..., 0] for name, column in named.items()}
    assert_same_posterior(ours.fit, theirs | literal.literal_scalars(paths, list(families)), paths)
