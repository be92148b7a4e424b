"""Score any number of person-administrations from a calibration."""

import logging
from itertools import pairwise

import numpy as np
import pandas as pd

from rt_platform.base.cores import side_by_side
from rt_platform.base.schema.columns import PERSON
from rt_platform.scoring.calibration import Calibration
from rt_platform.scoring.coding import code_rows, posterior_mean, thinned_draws
from rt_platform.scoring.later_terms import with_later_terms
from rt_platform.scoring.likelihood import Draw, Responses
from rt_platform.scoring.posterior import PersonPosterior

log = logging.getLogger(__name__)

# These only add the calibration's uncertainty, a small part of a person's variance.
DRAWS = 64
CHUNK_PERSONS = 2000


def score_persons(
    calibration: Calibration, rows: pd.DataFrame, chunk_persons: int = CHUNK_PERSONS
) -> pd.DataFrame:
    """The posterior `mean` and `sd`, and `n_rows`, of each person-administration and trait.

    `rows` has student_id, term, probe, item_id, family, score, rt_lower and rt_upper, and the
    model's flag as `rapid` if it has one. A result depends on that person's rows alone, and in a
    term that the calibration lacks on the mean of that term's children.
    """
    calibration, _ = with_later_terms(calibration, rows)
    groups = rows.groupby(PERSON, observed=True)
    persons = groups.size().index.to_frame(index=False).astype(str)
    person = groups.ngroup().to_numpy()
    order = np.argsort(person, kind="stable")
    firsts = np.arange(0, len(persons) + chunk_persons, chunk_persons)
    centre, draws = posterior_mean(calibration), thinned_draws(calibration, DRAWS)

    def score(chunk: np.ndarray) -> list[np.ndarray]:
        coded = code_rows(calibration, rows.iloc[chunk], person[chunk] % chunk_persons)
        return _score(coded, centre, draws)

    chunks = (order[start:stop] for start, stop in pairwise(np.searchsorted(person[order], firsts)))
    scores = np.empty((3, len(persons), len(calibration.traits)))
    for number, scored in enumerate(side_by_side(score, chunks)):
        first = firsts[number]
        scores[:, first : first + chunk_persons] = scored
        if number % 20 == 0:
            log.info("Scored %d of %d person-administrations", first, len(persons))

    mean, sd, n_rows = scores.reshape(3, -1)
    table = persons.merge(pd.DataFrame({"trait": calibration.traits}), how="cross")
    return table.assign(mean=mean, sd=sd, n_rows=n_rows.astype(int))


def _score(rows: Responses, centre: Draw, draws: list[Draw]) -> list[np.ndarray]:
    posterior = PersonPosterior(rows, centre)
    n_rows = rows.n_rows(len(centre.covariance), centre.accuracy is not None)
    return [posterior.mean, posterior.sd(draws), n_rows]
