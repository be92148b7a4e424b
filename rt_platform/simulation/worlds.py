"""Worlds less kind than the default: speed matters, and schools see the bands and act on them."""

import numpy as np
import pandas as pd

from rt_platform.achievement.bands import band_term
from rt_platform.achievement.m0 import score_m0
from rt_platform.achievement.tables import AT_RISK
from rt_platform.base.policy.model import Policy

# The `speed_effect` at which speed adds this much to attainment.
SPEED_ADDS = {"nothing": 0.0, "something": 0.6, "most": 1.5}
HIGHEST_LOW_RATING = 2


def seen_at_risk(rows: pd.DataFrame, policy: Policy, term: str) -> pd.Series:
    """By student, whether the band that these rows give is at risk. The unbanded are left out."""
    last = rows.groupby(["student_id", "probe"])["attempt"].transform("max")
    rows = rows[(rows["attempt"] == last) & ~rows["is_practice"]].reset_index(drop=True)
    rows = rows.assign(is_attempted=rows["score"].notna(), skipped_as=None)
    banded = band_term(score_m0(rows, policy), policy, term).children.dropna(subset="band")
    return banded.set_index("student_id")["band"].isin(AT_RISK)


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
