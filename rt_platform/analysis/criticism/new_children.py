"""How well each model would predict the times and scores of a child whom it has not seen."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rt_platform.base.cores import side_by_side
from rt_platform.base.schema.columns import PERSON
from rt_platform.scoring.calibration import Calibration
from rt_platform.scoring.coding import code_rows, posterior_mean, thinned_draws
from rt_platform.scoring.later_terms import with_later_terms
from rt_platform.scoring.likelihood import log_likelihood
from rt_platform.scoring.posterior import PersonPosterior, log_population_density

DRAWS = 50
# A model is behind only by both of these (Sivula, Magnusson and Vehtari, 2020).
CLEAR_SES, CLEAR_ELPD = 2, 4


def compare_models(calibrations: Mapping[str, Calibration], rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each model. They come simplest first, and at least one is joint.

    A speed-only model is paired with the accuracy half of the simplest joint model, so that each
    predicts the same responses: that pair takes speed and achievement as unrelated.
    """
    groups = rows.groupby(PERSON, observed=True)
    person, student = groups.ngroup().to_numpy(), groups.size().index.get_level_values(0)
    accuracy = next(c for c in calibrations.values() if c.model.joint)
    of_scores = _predictive(accuracy, rows.assign(rt_lower=0.0, rt_upper=np.inf), person)
    own = side_by_side(lambda each: _predictive(each, rows, person), calibrations.values())
    found = {
        name: density + (0 if calibration.model.joint else of_scores)
        for (name, calibration), density in zip(calibrations.items(), own, strict=True)
    }
    # A student's terms are not independent, so standard errors take each student as one.
    elpd = pd.DataFrame({name: fitted - optimism for name, (fitted, optimism) in found.items()})
    elpd = elpd.groupby(student.to_numpy()).sum()
    table = pd.DataFrame({"n": len(student), "elpd": elpd.sum()})
    table["optimism"] = [optimism.sum() for _, optimism in found.values()]
    against = {
        "gain": elpd.sub(elpd.iloc[:, 0], axis="index"),
        "behind": elpd.rsub(elpd[table["elpd"].idxmax()], axis="index"),
    }
    for name, difference in against.items():
        table[name] = difference.sum()
        table[f"{name}_se"] = np.sqrt(len(elpd) * difference.var(ddof=0))
    close = table["behind"] <= np.maximum(CLEAR_SES * table["behind_se"], CLEAR_ELPD)
    return table.assign(preferred=table.index == close.idxmax()).reset_index(names="model")


def _predictive(calibration: Calibration, rows: pd.DataFrame, person: np.ndarray) -> np.ndarray:
    """Each person's log density with their traits integrated out, and its optimism.

    A child's own responses drew the calibration towards them. Leaving them out lowers their log
    density by about its variance over the draws, as in WAIC. By Fisher's identity that density
    moves from draw to draw as does the joint density of the responses and the mean traits.
    """
    flag = calibration.model.flag
    rows = rows.assign(rapid=rows[flag] if flag else False)
    calibration, _ = with_later_terms(calibration, rows)
    coded = code_rows(calibration, rows, person)
    posterior = PersonPosterior(coded, posterior_mean(calibration))
    by_draw = [
        log_likelihood(coded, draw, posterior.mean).sum(axis=1)
        + log_population_density(coded, draw, posterior.mean)
        for draw in thinned_draws(calibration, DRAWS)
    ]
    return np.array([posterior.log_evidence, np.var(by_draw, axis=0, ddof=1)])
