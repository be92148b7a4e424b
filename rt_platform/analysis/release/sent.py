"""What a release puts on the schools' lists."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rt_platform.achievement.bands import nearly_all_right, nearly_all_wrong
from rt_platform.achievement.tables import AT_RISK, HIGH_RISK, LOW_RISK, MODERATE_RISK
from rt_platform.analysis.profiles.wording import PROFILES, Wording
from rt_platform.base.policy.achievement import Bands
from rt_platform.base.schema.frames import decoded


def reordered(children: pd.DataFrame, rules: Bands) -> pd.Series:
    """The live bands of each term and year level, dealt out again from the highest `p_risk` down.

    Children of one risk share the band in which the middle one of them falls, so that no id or
    row order decides a label. A live band's ceiling and floor hold here too.
    """
    groups = [children["term"], children["year_level"]]
    at_ceiling, at_floor = (
        rule(children, rules).fillna(False).astype(bool)
        for rule in (nearly_all_right, nearly_all_wrong)
    )
    place = children["p_risk"].mask(at_ceiling).groupby(groups).rank(ascending=False) - 0.5
    high, at_risk = (
        place < children["band"].isin(bands).groupby(groups).transform("sum")
        for bands in ([HIGH_RISK], AT_RISK)
    )
    bands = np.select([high, at_risk | at_floor], [HIGH_RISK, MODERATE_RISK], LOW_RISK)
    return pd.Series(bands, children.index)


def released_labels(profiles: pd.DataFrame) -> pd.DataFrame:
    """One row for each child, with each of their labels' families and wording."""
    rows = decoded(profiles).sort_values(["student_id", "profile", "family"])
    child = ["student_id", "term"]
    labels = _joined(
        rows.assign(family=rows["family"].str.replace("_", " ")),
        [*child, "profile"],
        ["family"],
        ", ",
    )
    labels = labels.join(pd.DataFrame(list(PROFILES.values()), list(PROFILES)), on="profile")
    named = _joined(labels, child, ["profile", "family"], "; ")
    worded = _joined(labels, child, Wording._fields, "\n")
    return named.merge(worded).rename(columns={"family": "profile_families"})


def _joined(
    rows: pd.DataFrame, by: list[str], columns: Sequence[str], between: str
) -> pd.DataFrame:
    texts = (
        (rows[list(columns)].astype(object) + between).groupby([rows[name] for name in by]).sum()
    )
    return texts.astype("str").apply(lambda text: text.str.removesuffix(between)).reset_index()
