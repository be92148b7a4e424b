"""Each person's θ from a calibration's draws, by summing over the lattice: no sampling."""

import numpy as np
import pandas as pd
from scipy.special import softmax

from rt_platform.achievement.a2.calibration import Calibration
from rt_platform.achievement.a2.lattice import lattice_normal, transition
from rt_platform.achievement.a2.rows import ITEM, ProbePatterns, Scores, numbered, probe_patterns
from rt_platform.base.schema.columns import PERSON

DRAWS = 200  # their Monte Carlo error is a small fraction of the calibration's own uncertainty
CHUNK_PERSONS = 20_000
DECIMALS = 6  # hides the last bits of a matrix product, which vary with who shares a chunk


def score_persons(calibration: Calibration, rows: pd.DataFrame) -> pd.DataFrame:
    """The posterior mean and SD of θ, which rest on the person's own rows and the draws alone.

    Rows of an item that the calibration lacks are left out, and not counted in `n_rows`.
    """
    persons, person = numbered(rows, PERSON)
    items, item = numbered(rows, ITEM)
    known = pd.MultiIndex.from_frame(calibration.items[ITEM])
    item = known.get_indexer(pd.MultiIndex.from_frame(items))[item]
    scores = Scores(person, item, rows["points"].to_numpy())[item >= 0]
    moments = np.empty((len(persons), 2))
    for first in range(0, len(persons), CHUNK_PERSONS):
        size = min(CHUNK_PERSONS, len(persons) - first)
        chunk = scores[(scores.person >= first) & (scores.person < first + size)]
        chunk = Scores(chunk.person - first, chunk.item, chunk.points)
        probes = list(probe_patterns(chunk, calibration.items))
        moments[first : first + size] = _moments(calibration, probes, size)
    mean, mean_square = moments.T
    return persons.assign(
        trait="theta",
        mean=mean.round(DECIMALS),
        sd=np.sqrt(mean_square - mean**2).round(DECIMALS),
        n_rows=np.bincount(scores.person, minlength=len(persons)),
    )


def _moments(calibration: Calibration, probes: list[ProbePatterns], size: int) -> np.ndarray:
    """E[θ] and E[θ²] of each person, averaged over evenly spaced draws."""
    # Twice as fine as the fit's lattice, for later children who answer more items.
    edge, points = calibration.lattice[-1], len(calibration.lattice)
    lattice = np.linspace(-edge, edge, 2 * points - 1)
    powers = np.vander(lattice, 3, increasing=True)
    draws = np.unique(np.linspace(0, len(calibration.b0) - 1, DRAWS).astype(int))
    # Persons who sat the same probes are multiplied through together.
    pattern = np.full((size, len(probes)), -1)
    for column, probe in enumerate(probes):
        pattern[probe.persons, column] = probe.pattern_of_person
    forms, form_of_person = np.unique(pattern >= 0, axis=0, return_inverse=True)
    members = [np.flatnonzero(form_of_person == form) for form in range(len(forms))]

    total = np.zeros((size, 2))
    for draw in draws:
        given_theta = [_likelihood(calibration, draw, probe, lattice) for probe in probes]
        weighted = lattice_normal(calibration.sd_person[draw], lattice)[:, None] * powers
        for form, persons in zip(forms, members, strict=True):
            likelihood = np.ones((len(persons), len(lattice)))
            for sat in np.flatnonzero(form):
                likelihood *= given_theta[sat][pattern[persons, sat]]
            sums = likelihood @ weighted
            total[persons] += sums[:, 1:] / sums[:, :1]
    return total / len(draws)


def _likelihood(
    calibration: Calibration, draw: int, probe: ProbePatterns, lattice: np.ndarray
) -> np.ndarray:
    """Each pattern's likelihood at each θ, up to a factor."""
    odds = np.exp(lattice + calibration.b0[draw] - calibration.b[draw, probe.items, None])
    partial = calibration.items["partial"].to_numpy()[probe.items, None]
    step = calibration.step[draw, probe.items, None]
    by_set = probe.sets @ np.log1p(odds * np.exp(step) + partial * odds**2)
    given_eta = softmax(np.outer(probe.pattern_score, lattice) - by_set[probe.pattern_set], axis=1)
    if probe.probe not in calibration.sd_testlet:
        return given_eta
    return given_eta @ transition(calibration.sd_testlet[probe.probe][draw], lattice).T
