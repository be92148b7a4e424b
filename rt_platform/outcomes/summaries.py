"""The tables that describe one pack."""

import pandas as pd

from rt_platform.outcomes.pack import Pack
from rt_platform.outcomes.rates import correlation, tally
from rt_platform.outcomes.tables.columns import DECISIONS, RISK_BANDS, SOURCES


def summaries(pack: Pack) -> dict[str, pd.DataFrame]:
    """Each part of the pack's asset, by its name."""
    students = pack.students
    return {
        "composition": composition(students),
        "sources": tally(students["source"], SOURCES),
        "risk_bands": tally(students["risk_band"], RISK_BANDS),
        "decisions": tally(students["decision"], DECISIONS),
        "coherence": coherence(students),
        "groups": groups(students),
        "by_rating": pack.by_rating,
        "cuts": pack.cuts,
        "densities": pack.densities,
    }


def composition(students: pd.DataFrame) -> pd.DataFrame:
    counts = _counts(students, ["year_level"])
    return counts.assign(share_inconclusive=counts["n_inconclusive"] / counts["n"])


def groups(students: pd.DataFrame) -> pd.DataFrame:
    """Children with one rating and no PAT share a standard error, so they cross its cut as one."""
    counts = _counts(students, ["year_level", "source", "rating"])
    return counts.assign(removed_whole=counts["n_inconclusive"] == counts["n"])


def coherence(students: pd.DataFrame) -> pd.DataFrame:
    rated = students.dropna(subset="rating")
    rho = {
        f"rho_{estimate}": correlation(rated["rating"], rated[estimate], "spearman")
        for estimate in ("eta_z", "p_below_p25")
    }
    return pd.DataFrame([{"n": len(rated), **rho}])


def _counts(students: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    return students.groupby(by, dropna=False, as_index=False).agg(
        n=("inconclusive", "size"),
        n_inconclusive=("inconclusive", "sum"),
        n_follow_up=("follow_up", "sum"),
        mean_p_below_p25=("p_below_p25", "mean"),
    )
