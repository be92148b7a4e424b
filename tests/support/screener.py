"""A simulated year level as the screener's statistics see it, with cheap stand-ins for the fits.

M0 mixes ability with speed, and A2 is ability with noise. Pack B's stand-in estimates its own
mean, rating slope and thresholds from the year's data, and ignores that schools differ in leniency.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri
from scipy.stats import norm, truncnorm

P25 = ndtri(0.25)
PAT_NOISE = 0.42
GRID = np.linspace(-5, 5, 101)


def year_level(
    seed, schools=34, class_size=25, pat_schools=0.35, terms=("2025-T1",), school_sd=0.3, pat_lead=0
):
    """A row for each person-administration. `truly_low` is the truth that no criterion knows.

    The schools with PAT are abler by `pat_lead`, and their teachers' ratings do not show it.
    """
    rng, n = np.random.default_rng(seed), schools * class_size
    school = np.arange(n) // class_size
    pat_school = school < max(1, round(pat_schools * schools))
    lead = pat_lead * pat_school
    ability = lead + rng.normal(0, school_sd, schools)[school] + rng.normal(0, 0.954, n)
    speed = 0.25 * ability + rng.normal(0, school_sd, schools)[school] + rng.normal(0, 0.92, n)
    attainment = 0.9 * ability + rng.normal(0, 0.436, n)
    has_pat = pat_school & (rng.random(n) < 0.9)
    pat = np.where(has_pat, rng.normal(attainment, PAT_NOISE), np.nan)
    impression = (
        2.2 * (attainment - 0.9 * lead) + rng.normal(0, 0.3, schools)[school] + rng.logistic(size=n)
    )
    rating = np.where(rng.random(n) < 0.88, np.searchsorted([-4, -1.5, 1.7, 4.2], impression), -1)
    children = pd.DataFrame(
        {
            "student_id": [f"KID{number:06d}" for number in range(n)],
            "school_id": [f"SCH{number:04d}" for number in school],
            "speed": speed,
            "truly_low": attainment < P25,
            "has_pat": has_pat,
            "below_p25": pd.Series(pat < P25, dtype="boolean").where(has_pat),
        }
    ).join(_pack_b(pat, rating))
    sittings = [_sitting(children, ability, rng).assign(term=term) for term in terms]
    return pd.concat(sittings, ignore_index=True)


def _sitting(children, ability, rng):
    that_day = rng.normal(ability, 0.25)
    raw_score = (20 + 6 * rng.normal(0.45 * that_day + 0.55 * children["speed"], 0.55)).round()
    percentile = 100 * (pd.Series(raw_score).rank() - 0.5) / len(raw_score)
    return children.assign(
        form="MQ1-10 + MNA0-10",
        raw_score=raw_score,
        percentile=percentile,
        band=np.select(
            [percentile <= 10, percentile <= 25], ["high_risk", "moderate_risk"], "low_risk"
        ),
        high_risk_max=raw_score[percentile <= 10].max(),
        theta=0.65 * rng.normal(that_day, 0.75),
        theta_sd=0.6,
        p_risk=np.nan,
    )


def _pack_b(pat, rating):
    rated = rating >= 0
    edges = ndtri(np.r_[0, np.bincount(rating[rated], minlength=5).cumsum() / rated.sum()])
    both = rated & ~np.isnan(pat)
    slope, mean = np.polyfit(truncnorm.mean(edges[:-1], edges[1:])[rating[both]], pat[both], 1)
    slope = min(slope, 0.95)
    by_rating = np.diff(ndtr((edges[:, None] - slope * GRID) / np.sqrt(1 - slope**2)), axis=0)
    mass = norm.pdf(GRID) * np.where(rated[:, None], by_rating[rating], 1)
    mass *= np.nan_to_num(np.exp(-0.5 * ((pat[:, None] - mean - GRID) / PAT_NOISE) ** 2), nan=1)
    mass /= mass.sum(axis=1, keepdims=True)
    posterior = {
        "attainment": mass @ GRID,
        "attainment_sd": np.sqrt(mass @ GRID**2 - (mass @ GRID) ** 2),
        "p_pack_b": mass @ np.clip((P25 - mean - GRID) / (GRID[1] - GRID[0]) + 0.5, 0, 1),
    }
    return pd.DataFrame(posterior)[rated | ~np.isnan(pat)]


def true_sensitivity(children, flagged, truth="truly_low"):
    return flagged[children[truth].fillna(False).astype(bool)].mean()


def calibration_error(scored):
    """The mean gap between predicted and true shares, over fifths of the prediction."""
    fifths = scored.groupby(pd.qcut(scored["p_below_p25"], 5), observed=True)
    return (fifths["p_below_p25"].mean() - fifths["truly_low"].mean()).abs().mean()
