"""How steady a term's scores are, and how likely each child's band is to hold on a resit."""

import numpy as np
import pandas as pd

from rt_platform.achievement.distinct import distinct_rows
from rt_platform.achievement.equating import Population, linked_groups
from rt_platform.achievement.tables import AT_RISK, BANDS

MAX_COMMUNALITY = 0.95
FACTOR_STEPS = 200
ONE_PROBE = "M0's reliability needs children who sat two or more probes."


def marginal_reliability(a2: pd.DataFrame) -> float:
    """The share of the variance of θ that the scores carry."""
    measured = a2[a2["n_rows"] > 0]
    signal = measured["mean"].var()
    return signal / (signal + (measured["sd"] ** 2).mean())


def form_reliabilities(scores: pd.DataFrame) -> pd.Series:
    """McDonald's ω of each child's probes, from a child × probe table of scores with blanks.

    The probes are the parts, never the items: under a time limit a slow child misses all the
    late items together, and alpha over items would count that as agreement.
    """
    omega = pd.Series(np.nan, scores.index)
    for group in linked_groups(scores.notna().to_numpy()):
        if group.sum() < 2:
            continue
        own = scores.loc[:, group].dropna(how="all")
        covariance, sat = Population(own.to_numpy(float)).covariance, own.notna().to_numpy()
        first, form = distinct_rows(sat)
        forms = sat[first].astype(float)
        common = (forms @ _loadings(covariance)) ** 2
        total = np.sum(forms @ covariance * forms, axis=1)
        omega[own.index] = np.minimum(common / total, MAX_COMMUNALITY)[form]
    return omega


def resit_chances(bands: pd.DataFrame, reliability: pd.Series) -> pd.DataFrame:
    """The probabilities of the same band, and of an at-risk band, for one term's banded children.

    On the normal scale of percentiles, a resit is the other half of a bivariate normal whose
    correlation is the reliability. It is cut where the issued bands were.
    """
    from scipy.special import ndtr, ndtri

    band = pd.Index(BANDS).get_indexer(bands["band"])
    edge = 0.5 / len(bands)
    standing = ndtri((bands["percentile"].to_numpy(float) / 100).clip(edge, 1 - edge))
    cuts = ndtri(np.r_[0, np.bincount(band, minlength=len(BANDS)).cumsum()] / len(bands))
    r = reliability.to_numpy(float)[:, None]
    below = ndtr((cuts - r * standing[:, None]) / np.sqrt(1 - r**2))
    return bands[["term", "student_id", "band"]].assign(
        m0_reliability=r[:, 0].round(6),
        p_same_band=np.diff(below)[np.arange(len(band)), band].round(6),
        p_at_risk=below[:, len(AT_RISK)].round(6),
    )


def summary(children: pd.DataFrame) -> dict[str, float]:
    """A term's figures from its `resit_chances`."""
    at_risk, again = children["band"].isin(AT_RISK), children["p_at_risk"]
    return {
        "m0_reliability": children["m0_reliability"].mean(),
        "consistency": children["p_same_band"].mean(),
        "at_risk_consistency": again.where(at_risk, 1 - again).mean(),
        "at_risk_again": again[at_risk].mean(),
    }


def counted_probes(probes: pd.DataFrame, bands: pd.DataFrame) -> pd.DataFrame:
    """Child × probe version: the scores behind each issued band, from M0's table of probes."""
    sat = probes.merge(bands[["student_id", "form"]])
    kinds = sat[["form", "probe", "version"]].drop_duplicates()
    # A band that was issued before probes had versions names the probe alone.
    counts = [
        any(f" + {name} + " in f" + {form} + " for name in names)
        for form, *names in kinds.itertuples(index=False)
    ]
    counted = sat.merge(kinds.loc[counts])
    return counted.pivot(index="student_id", columns="version", values="raw_score")


def _loadings(covariance: np.ndarray) -> np.ndarray:
    """Of one common factor, by iterated principal axes. Two probes get equal correlations."""
    sd = np.sqrt(np.diag(covariance))
    reduced = covariance / np.outer(sd, sd)
    for _ in range(FACTOR_STEPS):
        values, vectors = np.linalg.eigh(reduced)
        loadings = vectors[:, -1] * np.sqrt(max(values[-1], 0))
        np.fill_diagonal(reduced, np.minimum(loadings**2, MAX_COMMUNALITY))
    return loadings * sd
