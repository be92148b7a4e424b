"""Each person's θ from a calibration's draws, by summing over the lattice: no sampling."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri, softmax

from rt_platform.achievement.a2.calibration import A2Calibration
from rt_platform.achievement.a2.lattice import lattice_normal, transition
from rt_platform.achievement.a2.rows import ITEM, ProbePatterns, Scores, probe_patterns
from rt_platform.achievement.distinct import numbered
from rt_platform.base.cores import side_by_side
from rt_platform.base.schema.columns import PERSON

CHUNK_PERSONS = 20_000
DECIMALS = 6  # hides the last bits of a matrix product, which vary with who shares a chunk
MAX_NEWTON_STEPS = 30


def score_persons(calibration: A2Calibration, rows: pd.DataFrame) -> pd.DataFrame:
    """The posterior mean and SD of θ, which rest on the person's own rows and the draws alone.

    θ includes the term's mean. Rows of an item that the calibration lacks are left out, and not
    counted in `n_rows`.
    """
    calibration = calibration.thinned()
    persons, scores = _known_scores(calibration, rows)
    moments = np.zeros((len(persons), 2))
    for term, own in persons.groupby("term", observed=True).indices.items():
        term_means = calibration.term_mean.get(str(term), np.zeros_like(calibration.b0))
        for chunk in _chunks(calibration, scores, own):
            of_draw = partial(chunk.about_zero, calibration)
            moments[chunk.persons] = sum(side_by_side(of_draw, enumerate(term_means)))
    mean, mean_square = moments.T / len(calibration.b0)
    return persons.assign(
        trait="theta",
        mean=mean.round(DECIMALS),
        sd=np.sqrt(mean_square - mean**2).round(DECIMALS),
        n_rows=np.bincount(scores.person, minlength=len(persons)),
    )


def later_term_mean(calibration: A2Calibration, rows: pd.DataFrame, prior_sd: float) -> np.ndarray:
    """The mean of a term that the calibration never saw, from that term's rows: one for each draw.

    The items and SDs stay as they are. The spread of the means holds both the calibration's
    uncertainty and that of the term's own sample.
    """
    persons, scores = _known_scores(calibration, rows)
    chunks = list(_chunks(calibration, scores, np.arange(len(persons))))

    def newton(draw: int, mean: float) -> tuple[float, float]:
        """The next estimate, and its precision."""
        gap, square = np.vstack([chunk.moments(calibration, draw, mean) for chunk in chunks]).T
        variance = calibration.sd_person[draw] ** 2
        precision = max(np.sum(variance - square + gap**2), 0) / variance**2 + prior_sd**-2
        slope = gap.sum() / variance - mean / prior_sd**2
        return mean + np.clip(slope / precision, -1, 1), precision

    start = 0.0
    for _ in range(MAX_NEWTON_STEPS):
        last, (start, _) = start, newton(0, start)
        if abs(start - last) < 1e-3:
            break
    size = len(calibration.b0)
    modes, precisions = np.transpose([newton(draw, start) for draw in range(size)])
    noise = np.random.default_rng(0).permutation(ndtri((np.arange(size) + 0.5) / size))
    return (modes + noise / np.sqrt(precisions)).round(DECIMALS)


def _known_scores(calibration: A2Calibration, rows: pd.DataFrame) -> tuple[pd.DataFrame, Scores]:
    """Everyone in the rows, and their scores on the calibration's items."""
    persons, person = numbered(rows, PERSON)
    items, item = numbered(rows, ITEM)
    known = pd.MultiIndex.from_frame(calibration.items[ITEM])
    item = known.get_indexer(pd.MultiIndex.from_frame(items))[item]
    return persons, Scores(person, item, rows["points"].to_numpy())[item >= 0]


@dataclass(frozen=True)
class _Chunk:
    """Persons who are scored together. Those who sat the same probes share a form."""

    persons: np.ndarray
    probes: list[ProbePatterns]
    forms: list[tuple[np.ndarray, dict[int, np.ndarray]]]  # members, and their patterns by probe

    @classmethod
    def of(cls, persons: np.ndarray, probes: list[ProbePatterns]) -> Self:
        pattern = np.full((len(persons), len(probes)), -1)
        for column, probe in enumerate(probes):
            pattern[probe.persons, column] = probe.pattern_of_person
        forms = []
        sat, form_of_person = np.unique(pattern >= 0, axis=0, return_inverse=True)
        for form, own in enumerate(sat):
            members = np.flatnonzero(form_of_person == form)
            forms.append((members, {int(n): pattern[members, n] for n in np.flatnonzero(own)}))
        return cls(persons, probes, forms)

    def moments(self, calibration: A2Calibration, draw: int, term_mean: float) -> np.ndarray:
        """Each person's expected distance from the term's mean, and its expected square."""
        # Twice as fine as the fit's lattice, for later children who answer more items.
        edge, points = calibration.lattice[-1], len(calibration.lattice)
        lattice = np.linspace(-edge, edge, 2 * points - 1)
        given_theta = [
            _likelihood(calibration, draw, probe, lattice, term_mean) for probe in self.probes
        ]
        weights = lattice_normal(calibration.sd_person[draw], lattice)
        weighted = weights[:, None] * np.vander(lattice, 3, increasing=True)
        sums = np.empty((len(self.persons), 3))
        for members, patterns in self.forms:
            likelihood = np.ones((len(members), len(lattice)))
            for probe, pattern in patterns.items():
                likelihood *= given_theta[probe][pattern]
            sums[members] = likelihood @ weighted
        return sums[:, 1:] / sums[:, :1]

    def about_zero(
        self, calibration: A2Calibration, draw_and_mean: tuple[int, float]
    ) -> np.ndarray:
        """Each person's expected θ, and its expected square."""
        draw, mean = draw_and_mean
        gap, square = self.moments(calibration, draw, mean).T
        return np.column_stack([mean + gap, mean**2 + 2 * mean * gap + square])


def _chunks(calibration: A2Calibration, scores: Scores, persons: np.ndarray) -> Iterator[_Chunk]:
    for first in range(0, len(persons), CHUNK_PERSONS):
        chosen = persons[first : first + CHUNK_PERSONS]
        own = scores[np.isin(scores.person, chosen)]
        own = Scores(np.searchsorted(chosen, own.person), own.item, own.points)
        yield _Chunk.of(chosen, list(probe_patterns(own, calibration.items)))


def _likelihood(
    calibration: A2Calibration, draw: int, probe: ProbePatterns, lattice: np.ndarray, shift: float
) -> np.ndarray:
    """Each pattern's likelihood where θ is `shift` plus each point, up to a factor."""
    slopes = calibration.discrimination.get(probe.probe)
    log_odds = (shift + lattice) * (1 if slopes is None else slopes[draw])
    odds = np.exp(calibration.b0[draw] - calibration.b[draw, probe.items, None]) * np.exp(log_odds)
    has_step = calibration.items["partial"].to_numpy()[probe.items, None]
    step = calibration.step[draw, probe.items, None]
    by_set = probe.sets @ np.log1p(odds * np.exp(step) + has_step * odds**2)
    given_eta = softmax(np.outer(probe.pattern_score, log_odds) - by_set[probe.pattern_set], axis=1)
    if probe.probe not in calibration.sd_testlet:
        return given_eta
    return given_eta @ transition(calibration.sd_testlet[probe.probe][draw], lattice).T
