"""The means of terms that a calibration was not fitted on, with its items and spreads held fixed.

Scored about the calibration's own mean, a later term's children would be shrunk back towards it,
and much of their growth lost.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from rt_platform.base.schema.columns import PERSON
from rt_platform.sampling.cohort import calibration_rows
from rt_platform.sampling.terms import term_mean_label
from rt_platform.scoring.calibration import Calibration
from rt_platform.scoring.coding import code_rows, posterior_mean, thinned_draws
from rt_platform.scoring.likelihood import Draw
from rt_platform.scoring.posterior import Normal, PersonPosterior

MOST_PERSONS = 6000  # of a term; its mean is then known far better than the calibration is
NEWTON_STEPS, DRAWS = 4, 32


def with_later_terms(
    calibration: Calibration, rows: pd.DataFrame
) -> tuple[Calibration, pd.DataFrame]:
    """The calibration with every term of these rows, and the new means' `mean` and `sd`."""
    estimates = []
    if calibration.term_mean_sd and calibration.terms:
        for term in sorted(set(rows["term"].unique()) - set(calibration.terms)):
            own = calibration_rows(rows[rows["term"] == term], MOST_PERSONS)
            calibration, found = _with_term(calibration, term, own)
            estimates += found
    return calibration, pd.DataFrame(estimates, columns=["parameter", "mean", "sd"])


def _with_term(
    calibration: Calibration, term: str, rows: pd.DataFrame
) -> tuple[Calibration, list[tuple[str, float, float]]]:
    coded = code_rows(calibration, rows, rows.groupby(PERSON, observed=True).ngroup().to_numpy())
    n_traits = len(calibration.traits)
    sat = np.flatnonzero(coded.n_rows(n_traits, calibration.model.joint).any(axis=0))
    mean, centre = np.zeros(n_traits), posterior_mean(calibration)

    def about_mean(draw: Draw) -> Draw:
        return replace(draw, term_mean=mean[None])

    def newton(persons: Normal, draw: Draw) -> tuple[np.ndarray, np.ndarray]:
        """The step to the marginal posterior's mode, and the covariance there."""
        population, prior = np.linalg.inv(draw.covariance), calibration.term_mean_sd**-2
        gradient = population @ (persons.mean - mean).sum(axis=0) - prior * mean
        information = (population - population @ persons.covariance @ population).sum(axis=0)
        covariance = np.linalg.inv((information + prior * np.eye(n_traits))[np.ix_(sat, sat)])
        return covariance @ gradient[sat], covariance

    for _ in range(NEWTON_STEPS):
        posterior = PersonPosterior(coded, about_mean(centre))
        step, covariance = newton(posterior.given(about_mean(centre)), centre)
        mean[sat] += step
    draws = map(about_mean, thinned_draws(calibration, DRAWS))
    of_items = np.var([newton(posterior.given(draw), draw)[0] for draw in draws], axis=0)
    sd = np.sqrt(np.diag(covariance) + of_items)

    noise = np.random.default_rng(0).standard_normal((len(calibration.beta0), len(sat)))
    means = np.zeros((len(noise), 1, n_traits))
    means[:, 0, sat] = mean[sat] + (noise - noise.mean(axis=0)) @ np.linalg.cholesky(covariance).T
    extended = replace(
        calibration,
        terms=(*calibration.terms, term),
        term_mean=np.concatenate([calibration.term_mean, means], axis=1),
    )
    labels = [term_mean_label(term, calibration.traits[trait]) for trait in sat]
    return extended, list(zip(labels, mean[sat], sd, strict=True))
