"""How many person-administrations fall in each audit cohort, profile and part of the surface."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rt_platform.analysis.profiles.cuts import GROUP
from rt_platform.analysis.profiles.labelling import profile
from rt_platform.analysis.profiles.tables import PATTERNS
from rt_platform.analysis.profiles.wording import AUDIT_COHORTS, PROFILES, with_wording


def cohort_counts(cohorts: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    return _counts(cohorts[list(by)], cohorts[list(AUDIT_COHORTS)], "audit_cohort")


def profile_counts(profiles: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Every profile has a row, even where nobody has it."""
    members = pd.DataFrame({name: profiles["profile"] == name for name in PROFILES})
    return with_wording(_counts(profiles[list(by)], members, "profile"))


def profile_counts_by_flag(judged: pd.DataFrame, tie_sensitive: Sequence[str]) -> pd.DataFrame:
    """Profiles under J2b and the legacy flag; in tie-sensitive families, J2b's neighbours too."""
    counts = pd.concat(
        profile_counts(judged[["family"]].join(profile(judged, pattern)), ["family"]).assign(
            flag=flag
        )
        for flag, pattern in PATTERNS.items()
    )
    always = counts["flag"].isin(["rapid_j2b", "rapid_j2a"])
    return counts[always | counts["family"].isin(tie_sensitive)]


def _counts(groups: pd.DataFrame, members: pd.DataFrame, name: str) -> pd.DataFrame:
    grouped = members.groupby([groups[column] for column in groups], observed=True)
    wide = grouped.sum().assign(n_total=grouped.size()).reset_index()
    counts = wide.melt([*groups.columns, "n_total"], var_name=name, value_name="n")
    return counts.assign(share=counts["n"] / counts["n_total"])


def quintile(values: pd.Series, within: Sequence[pd.Series]) -> pd.Series:
    """1 for the lowest fifth of each group, up to 5. Equal values share a quintile."""
    grouped = values.groupby(list(within), observed=True)
    return 1 + sum(values > grouped.transform("quantile", cut) for cut in (0.2, 0.4, 0.6, 0.8))


def surface(cohorts: pd.DataFrame) -> pd.DataFrame:
    """Children with sufficient evidence, by accuracy and by speed quintile within their term."""
    placed = cohorts.assign(
        speed_quintile=quintile(cohorts["speed"], [cohorts[column] for column in GROUP]),
        accuracy=np.select(
            [cohorts["high_accuracy"], cohorts["low_accuracy"]], ["high", "low"], "middle"
        ),
    )[cohorts["sufficient"] & cohorts["speed"].notna()]
    cells = placed.groupby(["family", "accuracy", "speed_quintile"], as_index=False).agg(
        n=("n_rows", "size"),
        n_rows=("n_rows", "sum"),
        n_rapid=("n_rapid", "sum"),
        n_rapid_risk=("rapid_risk", "sum"),
        reached_accuracy=("reached_accuracy", "mean"),
        trailing_rate=("trailing_rate", "mean"),
    )
    return cells.assign(
        share=cells["n"] / cells.groupby("family")["n"].transform("sum"),
        rapid_rate=cells["n_rapid"] / cells["n_rows"],
    )
