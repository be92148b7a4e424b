"""Simulated PAT records, teacher ratings and a roster, with the faults that real ones have."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from rt_platform.simulation.worlds import copied

# Made up: these are not ACER's norms.
NORMS = {"foundation": (85.0, 12.0), "year1": (100.0, 12.0)}
REFERENCE_DATE = pd.Timestamp("2025-12-01")

EARLY_YEARS, MATHS, ADAPTIVE, UNTYPED = "PAT Early Years", "PAT Maths", "PAT Maths Adaptive", ""
DELTA = {MATHS: 0.0, EARLY_YEARS: 3.0, UNTYPED: -2.0, ADAPTIVE: 9.0}
SIGMA_PAT = 3.6
SIGMA_TIME = 2.5  # per 100 days
GROWTH_PER_YEAR = 15.0  # the step between the norms
LAMBDA = 2.2  # logits per norm SD
TAU = np.array([-4.0, -1.5, 1.7, 4.2])
ALPHA = {"foundation": 0.0, "year1": -0.3}

RATED_SHARE = 0.88
MIN_PAT_SCHOOLS = 4  # so that a small year has enough PAT to be benchmarked
EARLY_SCHOOL_DAYS = 120
# The chance of each of EARLY_YEARS, MATHS, ADAPTIVE and UNTYPED.
TYPE_MIX = {"foundation": [0.62, 0.22, 0.08, 0.08], "year1": [0.2, 0.62, 0.1, 0.08]}
IDENTITY = ["student_id", "school_id", "year_level"]


@dataclass(frozen=True)
class SimulatedOutcomes:
    """Three frames as the inbox holds them, and each student's true attainment."""

    pat: pd.DataFrame
    ratings: pd.DataFrame
    roster: pd.DataFrame
    truth: pd.DataFrame


def simulate_outcomes(
    students: pd.DataFrame,
    rng: np.random.Generator,
    *,
    speed_effect: float = 0.0,
    leniency_sd: float = 0.3,
    pat_school_share: float = 0.35,
    early_school_share: float = 0.25,
    sitting_share: float = 0.9,
    lowest_threshold: float = TAU[0],
    copying: float = 0.0,
) -> SimulatedOutcomes:
    """Outcomes for students with a standard normal `theta` and a `speed`.

    `speed_effect` is the weight of standardised speed in attainment, beside 0.9 for `theta`.
    `leniency_sd` is how far schools differ in rating the same child, in logits.
    `early_school_share` of the PAT schools sit it in winter, with a third of a year still to learn.
    `sitting_share` of their children sit it. Under `lowest_threshold` logits a child is rated 1.
    `copying` of the schools give no rating that contradicts the students' column `at_risk`.
    A column `taught` gives the SDs that extra teaching adds to attainment.
    """
    students = students.reset_index(drop=True)
    truth = _attainment(students, rng, speed_effect)
    subgroups = [name for name in ("sex", "language") if name in students]
    sittings = _sittings(truth, rng, pat_school_share, early_school_share, sitting_share)
    pat = _pat_records(sittings, rng)
    ratings = _ratings(truth, rng, leniency_sd, [lowest_threshold, *TAU[1:]])
    if copying:
        schools = rng.permutation(np.array(students["school_id"].unique()))
        copies = students["school_id"].isin(schools[: round(copying * len(schools))])
        seen = students.loc[copies, "at_risk"].reindex(ratings.index)
        ratings["rating"] = copied(ratings["rating"], seen)
    return SimulatedOutcomes(
        pat=pat,
        ratings=ratings.reset_index(drop=True),
        roster=students[IDENTITY + subgroups],
        truth=truth.filter(["student_id", "eta", "eta_z", "below_p25", "below_p25_untaught"]),
    )


def _attainment(
    students: pd.DataFrame, rng: np.random.Generator, speed_effect: float
) -> pd.DataFrame:
    speed = students["speed"] - students.groupby("year_level")["speed"].transform("mean")
    signal = 0.9 * students["theta"] + speed_effect * speed / speed.std()
    unexplained = rng.normal(0, np.sqrt(1 - 0.9**2), len(students))
    eta_z = (signal + unexplained) / np.hypot(1, speed_effect)
    norms = pd.DataFrame(NORMS, index=["norm_mean", "norm_sd"]).T
    truth = students[IDENTITY].join(norms, on="year_level")
    if "taught" in students:
        truth["below_p25_untaught"] = ndtr(eta_z) < 0.25
        eta_z += students["taught"]
    return truth.assign(
        eta=truth["norm_mean"] + truth["norm_sd"] * eta_z, eta_z=eta_z, below_p25=ndtr(eta_z) < 0.25
    )


def _ratings(
    truth: pd.DataFrame, rng: np.random.Generator, leniency_sd: float, thresholds: list[float]
) -> pd.DataFrame:
    """Teachers rate a child against the year level's standard, not on the PAT scale."""
    school, schools = pd.factorize(truth["school_id"])
    leniency = rng.normal(0, leniency_sd, len(schools))[school]
    impression = truth["year_level"].map(ALPHA) + LAMBDA * truth["eta_z"] + leniency
    rating = 1 + np.searchsorted(thresholds, impression + rng.logistic(size=len(truth)))
    rated = rng.random(len(truth)) < RATED_SHARE
    return truth[IDENTITY].assign(rating=rating)[rated]


def _pat_records(sittings: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    se = np.round(3 + 0.04 * rng.integers(0, 26, len(sittings)), 1)
    noise = np.sqrt(SIGMA_PAT**2 + (SIGMA_TIME * sittings["days_early"] / 100) ** 2 + se**2)
    attainment = sittings["eta"] - GROWTH_PER_YEAR * sittings["days_early"] / 365
    score = rng.normal(attainment + sittings["pat_type"].map(DELTA), noise).round(1)
    tested_on = REFERENCE_DATE - pd.to_timedelta(sittings["days_early"], unit="D")
    return sittings[[*IDENTITY, "pat_type"]].assign(
        scale_score=score,
        percentile=_percentiles(sittings.assign(scale_score=score), rng),
        se=se,
        tested_on=tested_on.dt.strftime("%d-%m-%Y"),
    )


def _sittings(
    truth: pd.DataFrame,
    rng: np.random.Generator,
    school_share: float,
    early_share: float,
    share: float,
) -> pd.DataFrame:
    """Most children of a minority of schools sit in spring; a few sit early, or twice."""
    schools = np.sort(truth["school_id"].unique())
    n_schools = max(1, round(school_share * len(schools)), min(MIN_PAT_SCHOOLS, len(schools) - 2))
    testing = rng.choice(schools, n_schools, replace=False)
    sat = truth[truth["school_id"].isin(testing) & (rng.random(len(truth)) < share)]
    classes = sat.groupby(["school_id", "year_level"]).ngroup().to_numpy()
    usual = rng.integers(5, 60, len(truth))[classes]
    usual[sat["school_id"].isin(testing[: int(early_share * n_schools)])] = EARLY_SCHOOL_DAYS
    early = rng.integers(155, 260, len(sat))
    chance = rng.random(len(sat))
    first = sat.assign(days_early=np.where(chance < 0.05, early, usual))
    again = sat.assign(days_early=early)[chance > 0.95]
    sittings = pd.concat([first, again]).sort_index(kind="stable").reset_index(drop=True)
    sittings["pat_type"] = UNTYPED
    for level, rows in sittings.groupby("year_level").groups.items():
        # Dealt out in proportion, not drawn, so that a small year still has every type.
        places = (rng.permutation(len(rows)) + 0.5) / len(rows)
        kinds = np.searchsorted(np.cumsum(TYPE_MIX[level]), places)
        sittings.loc[rows, "pat_type"] = np.array([EARLY_YEARS, MATHS, ADAPTIVE, UNTYPED])[kinds]
    return sittings


def _percentiles(records: pd.DataFrame, rng: np.random.Generator) -> pd.Series:
    """The provider's percentiles: sound for PAT Maths but for a few, folded for Early Years."""
    z = (records["scale_score"] - records["norm_mean"]) / records["norm_sd"]
    folded = 100 * ndtr(z + 0.7 * np.sin(3 * z)) + rng.normal(0, 5, len(z))
    percentile = (100 * ndtr(z)).where(records["pat_type"] != EARLY_YEARS, folded)
    for _, frame in records[records["pat_type"] == MATHS].groupby("year_level"):
        n_faults = int(np.ceil(0.02 * len(frame)))
        faulty = rng.permutation(frame.index)
        impossible, blank = faulty[:n_faults], faulty[n_faults : 2 * n_faults]
        percentile[impossible] = (percentile[impossible] + 50) % 100
        percentile[blank] = np.nan
    return percentile.clip(1, 99).round().astype("Int64")
