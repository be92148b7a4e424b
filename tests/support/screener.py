"""A simulated year level as the screener's statistics see it, with cheap stand-ins for the fits.

M0 mixes ability with speed, and A2 is ability with noise. Pack B's stand-in estimates its own
mean, rating slope and thresholds from the year's data, and ignores that schools differ in leniency.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri
from scipy.stats import norm, truncnorm

from rt_platform.simulation.worlds import copied

P25 = ndtri(0.25)
PAT_NOISE, NORM_SD = 0.42, 12.0
GRID = np.linspace(-5, 5, 101)


def year_level(
    seed,
    schools=34,
    class_size=25,
    pat_schools=0.35,
    terms=("2025-T1",),
    school_sd=0.3,
    pat_lead=0,
    speed_effect=0.0,
    teaching=0.0,
    copying=0.0,
    mean=0.0,
    noise=None,
):
    """A row for each person-administration. `truly_low` is the truth that no criterion knows.

    The schools with PAT are abler by `pat_lead`, and their teachers' ratings do not show it.
    Children flagged in the first term gain `teaching`, and `truly_low` is without it. `copying` of
    the schools rate by the last term's band. Attainment lies about `mean`, and with `noise` the
    screener is attainment itself with that much error.
    """
    rng, n = np.random.default_rng(seed), schools * class_size
    school = np.arange(n) // class_size
    pat_school = school < max(1, round(pat_schools * schools))
    lead = pat_lead * pat_school
    ability = lead + rng.normal(0, school_sd, schools)[school] + rng.normal(0, 0.954, n)
    speed = 0.25 * ability + rng.normal(0, school_sd, schools)[school] + rng.normal(0, 0.92, n)
    attainment = 0.9 * ability + speed_effect * speed + rng.normal(0, 0.436, n)
    attainment = mean + attainment / np.sqrt(1 + speed_effect**2 + 0.45 * speed_effect)
    has_pat = pat_school & (rng.random(n) < 0.9)
    pat = np.where(has_pat, rng.normal(attainment, PAT_NOISE), np.nan)
    leniency = rng.normal(0, 0.3, schools)[school]
    impression = 2.2 * (attainment - 0.9 * lead) + leniency + rng.logistic(size=n)
    rated = rng.random(n) < 0.88
    children = pd.DataFrame(
        {
            "student_id": [f"KID{number:06d}" for number in range(n)],
            "school_id": [f"SCH{number:04d}" for number in school],
            "speed": speed,
            "truly_low": attainment < P25,
            "has_pat": has_pat,
        }
    )
    exact = None if noise is None else (attainment - mean, noise)
    sittings = [_sitting(children, ability, exact, rng).assign(term=term) for term in terms]
    first, last = (sittings[at]["band"] != "low_risk" for at in (0, -1))
    pat += teaching * first.to_numpy()
    rating = pd.Series(np.searchsorted([-4, -1.5, 1.7, 4.2], impression + 2.2 * teaching * first))
    copies = np.floor((school + 1) * copying) > np.floor(school * copying)
    rating = np.where(rated, copied(rating + 1, last.where(copies)) - 1, -1)
    outcomes = pd.DataFrame(
        {
            "below_p25": pd.Series(pat < P25, dtype="boolean").where(has_pat),
            "pat": pat,
            "pat_se": np.where(has_pat, PAT_NOISE, np.nan),
            "norm_sd": NORM_SD,
        }
    ).join(_pack_b(pat, rating))
    return pd.concat([sitting.join(outcomes) for sitting in sittings], ignore_index=True)


def _sitting(children, ability, exact, rng):
    that_day = rng.normal(ability, 0.25)
    raw_score = (20 + 6 * rng.normal(0.45 * that_day + 0.55 * children["speed"], 0.55)).round()
    if exact:
        raw_score = 20 + 6 * rng.normal(*exact)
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
