"""Simulated years of outcomes alone, for the pack benchmarks."""

import numpy as np
import pandas as pd

from rt_platform.simulation.outcomes import NORMS, SimulatedOutcomes, simulate_outcomes
from rt_platform.simulation.students import draw_schools, draw_students

# So many in each year level put about 2,410 students in Pack B.
PILOT_STUDENTS = 1310
POLICY = {
    "year_levels": {level: {"pat_mean": mean, "pat_sd": sd} for level, (mean, sd) in NORMS.items()}
}


def simulated_year(
    students: int, rng: np.random.Generator, pat_school_share: float, **options: float
) -> SimulatedOutcomes:
    """Schools differ in attainment and in leniency, which the fitted model ignores."""
    schools = draw_schools(students, rng)
    levels = [draw_students(level, students, schools, rng) for level in NORMS]
    return simulate_outcomes(pd.concat(levels), rng, pat_school_share=pat_school_share, **options)
