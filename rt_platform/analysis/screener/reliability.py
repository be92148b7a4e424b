"""How steady a term's scores are, and how likely each child's band is to hold on a resit."""

import numpy as np
import pandas as pd

from rt_platform.achievement.distinct import distinct_rows
from rt_platform.achievement.equating import Population, linked_groups
from rt_platform.achievement.item_statistics import credits
from rt_platform.achievement.tables import AT_RISK, BANDS

MAX_RELIABILITY = 0.99


def marginal_reliability(a2: pd.DataFrame) -> float:
    """The share of the variance of θ that the scores carry."""
    measured = a2[a2["n_rows"] > 0]
    signal = measured["mean"].var()
    return signal / (signal + (measured["sd"] ** 2).mean())


def form_reliabilities(sittings: pd.DataFrame, rows: pd.DataFrame, time_cv: float) -> pd.Series:
    """By child: one less the share of their form's variance that is its probes' errors.

    `sittings` are a term's `counted_probes`, and `rows` its `a2_rows`.
    """
    scores = sittings.pivot(index="student_id", columns="version", values="raw_score")
    errors = _error_variances(sittings, rows, time_cv).reindex(scores.columns).to_numpy()
    reliability = pd.Series(np.nan, scores.index)
    for group in linked_groups(scores.notna().to_numpy()):
        own = scores.loc[:, group].dropna(how="all")
        covariance, sat = Population(own.to_numpy(float)).covariance, own.notna().to_numpy()
        first, form = distinct_rows(sat)
        error = np.where(sat[first], errors[group], 0).sum(axis=1)
        total = np.sum(sat[first] @ covariance * sat[first], axis=1)
        reliability[own.index] = np.clip(1 - error / total, 0, MAX_RELIABILITY)[form]
    return reliability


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
    """The rows of M0's table of probes that lie behind an issued band."""
    sat = probes.merge(bands[["student_id", "form"]])
    kinds = sat[["form", "probe", "version"]].drop_duplicates()
    # A band that was issued before probes had versions names the probe alone.
    counts = [
        any(f" + {name} + " in f" + {form} + " for name in names)
        for form, *names in kinds.itertuples(index=False)
    ]
    return sat.merge(kinds.loc[counts])


def _error_variances(sittings: pd.DataFrame, rows: pd.DataFrame, time_cv: float) -> pd.Series:
    """By probe version, how much one child's score would vary over resits.

    There is luck in which answers are right, which is all that alpha counts. Under a time limit
    there is also luck in how many items are reached: by renewal theory, a count of n has the
    variance n · cv², where cv is that of an item's time. It cannot exceed the variance observed.
    """
    rows = rows.assign(credit=credits(rows)).merge(sittings[["student_id", "probe", "version"]])
    item = rows.groupby(["version", "item_id"], observed=True)["credit"]
    above = rows["credit"] - item.transform("mean")
    child = above.groupby([rows["version"], rows["student_id"]], observed=True)
    squares = ((above - child.transform("mean")) ** 2).groupby(rows["version"]).sum()
    freedom = (child.size() - 1).groupby("version").sum()

    probe = sittings.groupby("version")
    reach, accuracy = probe["n_attempted"], probe["raw_score"].sum() / probe["n_attempted"].sum()
    in_reach = np.minimum(reach.mean() * time_cv**2, reach.var(ddof=0))
    return (
        probe["n_scorable"].mean() * squares / freedom.where(freedom > 0) + accuracy**2 * in_reach
    )
