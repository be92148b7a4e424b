"""Fitting one pack's measurement model, and reading its draws back."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from rt_platform.base.policy.model import Policy
from rt_platform.outcomes.design import PackDesign, design
from rt_platform.outcomes.model import (
    PROGRAM,
    WARMUP,
    initial_values,
    parameter_labels,
    rough_variances,
    stan_data,
)
from rt_platform.outcomes.patterns import collapse
from rt_platform.outcomes.tables.columns import RATING_ONLY
from rt_platform.sampling.fit import Fit, Problem, fit
from rt_platform.sampling.posterior import by_parameter, read_netcdf
from rt_platform.sampling.strata import stratified_sample


@dataclass(frozen=True)
class PackFit:
    fit: Fit
    design: PackDesign
    n_fitted: int
    n_patterns: int

    @property
    def draws(self) -> pd.DataFrame:
        """A row for each draw, and a column for each parameter."""
        return pd.DataFrame({label: values.ravel() for label, values in self.fit.scalars.items()})


def fit_pack(
    students: pd.DataFrame,
    pat: pd.DataFrame,
    policy: Policy,
    scratch: Path | None = None,
    name: str = "",
) -> PackFit:
    """Fit the model to one pack's rows of `outcome_evidence` and their gated records."""
    model = design(students, pat, policy)
    fitted = calibration_sample(students, policy.calibration.max_persons)
    patterns = collapse(fitted, pat)
    problem = Problem(
        PROGRAM,
        stan_data(patterns, model, policy.outcomes.priors),
        scalars=parameter_labels(model),
        inits=partial(initial_values, model),
        inverse_metric=np.diag(rough_variances(patterns, model)),
        shortcuts=WARMUP,
        dense_metric=True,
        min_acceptance=0.9,
        name=name,
    )
    return PackFit(fit(problem, policy, scratch), model, len(fitted), len(patterns.table))


def calibration_sample(students: pd.DataFrame, max_with_pat: int) -> pd.DataFrame:
    """Everyone, or a proportional sample with about `max_with_pat` children who have PAT.

    Only they cost time: rating-only children collapse into a few patterns however many they are.
    """
    n_with_pat = (students["source"] != RATING_ONLY).sum()
    size = round(len(students) * max_with_pat / n_with_pat)
    strata = students.assign(term=students["year_level"] + " " + students["source"])
    return students[stratified_sample(strata, size)]


def read_draws(path: Path) -> pd.DataFrame:
    """A fit's draws.nc in the form of `PackFit.draws`."""
    named = by_parameter(read_netcdf(path))
    return pd.DataFrame({label: values.ravel() for label, values in named.items()})
