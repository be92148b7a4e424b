"""Simulated children: their lasting traits, and their ability and speeds in one term."""

import numpy as np
import pandas as pd

from rt_platform.base.policy.screener import DEFAULT_PROBES
from rt_platform.simulation.forms import FORMS, term_number
from rt_platform.simulation.school_days import ORDINARY, SchoolDays

KINDS = {"typical": 0.88, "rapid_guesser": 0.03, "slow_accurate": 0.05, "interrupted": 0.04}
NUMBER_LINE_STYLES = {"deliberate": 0.92, "rapid_clicker": 0.04, "fast_estimator": 0.04}
OTHER_LANGUAGE = 0.25
SCHOOL_SIZE = 25  # in a year level
CLASSES = ("a", "b")
MIN_SCHOOLS = 6
# By term number, relative to the end of the year.
THETA_GROWTH = {1: -0.6, 3: -0.2, 4: 0.0}
SPEED_GROWTH = {1: -0.16, 3: -0.05, 4: 0.0}


def draw_schools(
    students: int, rng: np.random.Generator, days: SchoolDays = ORDINARY
) -> pd.DataFrame:
    """Schools enough for this many students in a year level."""
    number = np.arange(max(MIN_SCHOOLS, round(students / SCHOOL_SIZE)))
    theta = rng.normal(0, 0.3, len(number))
    is_abler = theta > np.median(theta)
    return pd.DataFrame(
        {
            "school_id": [f"SCH-{index + 1:03d}" for index in number],
            "theta": theta,
            "speed": rng.normal(0, 0.06, len(number)),
            "sits_arithmetic": is_abler | (not days.arithmetic_in_abler_schools),
            "has_older_form": (number == is_abler.argmax()) & days.older_form,
            "exports_blank_rows": number % 6 == 2,
        }
    )


def draw_students(
    year_level: str, students: int, schools: pd.DataFrame, rng: np.random.Generator
) -> pd.DataFrame:
    """One year level's children, with end-of-year θ and speed."""
    school = schools.iloc[np.arange(students) * len(schools) // students].reset_index(drop=True)
    kind = _deal(KINDS, students, rng)
    ability, pace = rng.standard_normal((2, students))
    slow_accurate = kind == "slow_accurate"
    theta = school["theta"] + 0.92 * ability - 0.06
    speed = school["speed"] + 0.07 * ability + 0.23 * pace + 0.03
    first_id = list(FORMS).index(year_level) * students + 1
    return school.assign(
        student_id=[f"S-7Q{number:05d}" for number in range(first_id, first_id + students)],
        year_level=year_level,
        theta=np.where(slow_accurate, 1.2 + 0.3 * ability, theta),
        speed=np.where(slow_accurate, -0.55 + 0.08 * pace, speed),
        kind=kind,
        sex=rng.choice(["female", "male"], students),
        language=rng.choice(["english", "other"], students, p=[1 - OTHER_LANGUAGE, OTHER_LANGUAGE]),
        class_id=school["school_id"] + f"-{year_level}-" + np.resize(CLASSES, students),
        number_line_style=_deal(NUMBER_LINE_STYLES, students, rng),
    )


def _deal(shares: dict[str, float], students: int, rng: np.random.Generator) -> np.ndarray:
    """Deal the kinds in exact proportion, so that a small workspace has each of them."""
    edges = np.cumsum(list(shares.values()))
    dealt = np.searchsorted(edges, (np.arange(students) + 0.5) / students)
    return rng.permutation(np.array(list(shares))[dealt])


def draw_term_traits(students: pd.DataFrame, term: str, rng: np.random.Generator) -> pd.DataFrame:
    """The children of one year level, with their traits in a term.

    `theta` is their ability then, `pooled` their general speed, and each timed family has a
    column for its own speed.
    """
    number, size = term_number(term), len(students)
    pooled = students["speed"] + SPEED_GROWTH[number] + rng.normal(0, 0.08, size)
    sitters = students.assign(
        term=term,
        theta=students["theta"] + THETA_GROWTH[number] + rng.normal(0, 0.25, size),
        pooled=pooled,
        **{family: pooled + rng.normal(0, 0.15, size) for family in _timed_families(students)},
    )
    if "arithmetic" in sitters:
        sitters["arithmetic"] = sitters["arithmetic"].where(sitters["sits_arithmetic"])
    return sitters


def true_traits(sitters: pd.DataFrame) -> pd.DataFrame:
    """A row for each person-administration and trait, as in a fit's `persons` table."""
    traits = ["theta", "pooled", *_timed_families(sitters)]
    return sitters.melt(["student_id", "term", "year_level"], traits, "trait").dropna()


def _timed_families(students: pd.DataFrame) -> list[str]:
    probes = [
        DEFAULT_PROBES[probe]
        for year_level in students["year_level"].unique()
        for form in FORMS[year_level].values()
        for probe in form
    ]
    return sorted({probe.family for probe in probes if probe.timing == "timed"})
