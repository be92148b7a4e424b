"""Worlds less kind than the default: speed matters, and schools see the bands and act on them."""

import numpy as np
import pandas as pd

from rt_platform.achievement.bands import band_term
from rt_platform.achievement.m0 import score_m0
from rt_platform.base.policy.model import Policy

# The `speed_effect` at which speed adds this much to attainment.
SPEED_ADDS = {"nothing": 0.0, "something": 0.6, "most": 1.5}
HIGHEST_LOW_RATING = 2


def as_answered(rows: pd.DataFrame) -> pd.DataFrame:
    """A term's exported rows as M0 reads them: the last attempt, without the practice items."""
    last = rows.groupby(["student_id", "probe"])["attempt"].transform("max")
    rows = rows[(rows["attempt"] == last) & ~rows["is_practice"]].reset_index(drop=True)
    return rows.assign(is_attempted=rows["score"].notna(), skipped_as=None)


def issued_bands(answers: pd.DataFrame, term: str) -> pd.DataFrame:
    """The children who get a band under the default policy."""
    return band_term(score_m0(answers, Policy()), Policy(), term).children.dropna(subset="band")


def copied(rating: pd.Series, at_risk: pd.Series) -> pd.Series:
    """The nearest rating that does not contradict the band, for each child who has a band."""
    return rating.mask(at_risk.isin([True]), rating.clip(upper=HIGHEST_LOW_RATING)).mask(
        at_risk.isin([False]), rating.clip(lower=HIGHEST_LOW_RATING + 1)
    )


def clustered_languages(
    schools: pd.Series, share: float, correlation: float, rng: np.random.Generator
) -> np.ndarray:
    """A language for each child, with this correlation between schoolmates."""
    school, names = pd.factorize(schools)
    size = 1 / correlation - 1
    shares = rng.beta(share * size, (1 - share) * size, len(names))
    return np.where(rng.random(len(schools)) < shares[school], "other", "english")


def draw_curriculum(
    schools: pd.Series, items: pd.Series, sd: float, rng: np.random.Generator
) -> pd.DataFrame:
    """The logits that each school's teaching adds on each item."""
    ids = items.unique()
    return pd.DataFrame(rng.normal(0, sd, (len(schools), len(ids))), schools.to_numpy(), ids)
