"""Simulated school lists, for the director's page."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from rt_platform.analysis.screener import schools

CLASS_SIZE, STEADINESS = 25, 0.7


def listed(sizes, seed=1, shares=0.25, class_sd=0.0):
    """Schools' lists, where a child's two sittings correlate 0.7 and a class shares its day."""
    rng = np.random.default_rng(seed)
    school = np.repeat(np.arange(len(sizes)), sizes)
    cut = ndtri(np.broadcast_to(shares, len(sizes)))[school]
    lasting, classes = rng.normal(size=len(school)), np.arange(len(school)) // CLASS_SIZE

    def bands():
        day = rng.normal(0, class_sd, classes[-1] + 1)[classes]
        score = rng.normal(STEADINESS**0.5 * lasting + day, (1 - STEADINESS) ** 0.5)
        return np.where(score < cut, "high_risk", "low_risk")

    return pd.DataFrame(
        {
            "school_id": [f"School {number + 1}" for number in school],
            "region": np.array(["North", "South", "West"])[school % 3],
            "year_level": rng.choice(["foundation", "year1"], len(school)),
            "status": "banded",
            "band": bands(),
            "band_before": bands(),
            "provisional": False,
        }
    )


def compared(rows):
    return schools.compared(schools.school_summary(rows))
