"""A late child keeps the band that they were issued, until their own answers change.

A form without pinned cuts is ranked among the children in the store, and they come and go.
"""

import numpy as np
import pandas as pd

from rt_platform.achievement.m0 import CHILD
from rt_platform.base.schema.columns import STUDENT_ID, YEAR_LEVEL
from rt_platform.base.schema.table import Column, Table

LATE_SITTINGS = Table(
    "late_bands.sittings",
    grain="a late child's person-administration",
    key=tuple(CHILD),
    columns=(
        YEAR_LEVEL,
        STUDENT_ID,
        Column("checksum", "text", "Of the child's answers. Their band stands while this does."),
    ),
)
_ANSWER = ["probe", "item_id", "score", "is_attempted", "is_practice"]


def with_late(live: pd.DataFrame, late: pd.DataFrame, *, newest: bool = False) -> pd.DataFrame:
    """One row for each child and term, of issued and late bands.

    Of a child in both, a band comes before none. Of two bands the issued one stands, and with
    `newest` that of the later sitting.
    """
    both = pd.concat([live, late], ignore_index=True)
    is_late, has_band = both.index >= len(live), both["band"].notna().to_numpy()
    order = np.lexsort((is_late == (newest | ~has_band), has_band))
    person = [name for name in ("term", "student_id") if name in both]
    return both.iloc[order].drop_duplicates(person, keep="last").sort_index(ignore_index=True)


def sittings(responses: pd.DataFrame) -> pd.DataFrame:
    """A checksum for each child, whatever the files and order of their rows."""
    rows = responses[responses["skipped_as"].isna()]
    hashes = pd.util.hash_pandas_object(rows[_ANSWER].astype("str"), index=False)
    sums = hashes.groupby([rows[name].astype("str") for name in CHILD]).sum()
    return sums.map("{:016x}".format).astype("str").rename("checksum").reset_index()


def as_issued(
    bands: pd.DataFrame, sat: pd.DataFrame, issued: pd.DataFrame, sat_then: pd.DataFrame
) -> pd.DataFrame:
    """These bands, with the issued one for each child whose answers are as they were."""
    unchanged = sat.merge(sat_then[list(sat.columns)])[CHILD]
    kept = issued.drop(columns="school_id").merge(unchanged).merge(bands[[*CHILD, "school_id"]])
    both = pd.concat([kept[list(bands.columns)], bands])
    return both.drop_duplicates(CHILD).sort_values(CHILD, ignore_index=True)
