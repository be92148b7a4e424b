"""Line up what is known of each person-administration, for the gates to compare."""

from collections.abc import Sequence

import pandas as pd

from rt_platform.achievement.bands import normal_scores
from rt_platform.base.schema.columns import PERSON


def by_person(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame indexed by person-administration, whatever its text columns were stored as."""
    return frame.astype(dict.fromkeys(PERSON, str)).set_index(PERSON)


def memberships(
    students: pd.DataFrame, registers: Sequence[pd.DataFrame], subgroups: Sequence[str]
) -> pd.DataFrame:
    """Each person-administration's school and subgroups: the export's, else a register's."""
    groups = by_person(students).reindex(columns=["school_id", *subgroups]).astype("string")
    ids = groups.index.get_level_values("student_id")
    for register in registers:
        known = register.set_index("student_id").reindex(index=ids, columns=groups.columns)
        groups = groups.fillna(known.astype("string").set_axis(groups.index))
    return groups


def traits(persons: pd.DataFrame) -> pd.DataFrame:
    """A fit's person means, a column for each trait; blank where no row informs one."""
    informed = by_person(persons[persons["n_rows"] > 0].astype({"trait": str}))
    return informed.set_index("trait", append=True)["mean"].unstack()


def achievement(live_bands: pd.DataFrame, a2_persons: pd.DataFrame) -> pd.DataFrame:
    """M0, as live bands read it, and A2, each in SDs within term."""
    m0 = by_person(live_bands.assign(m0=normal_scores(live_bands)))["m0"]
    theta = traits(a2_persons).reindex(columns=["theta"])["theta"]
    return pd.DataFrame(
        {
            "m0": m0.reindex(theta.index),
            "a2": standardised(theta),
        }
    )


def standardised(values: pd.Series) -> pd.Series:
    """Z-scores within each term; 0 in a group whose values are all the same."""
    groups = values.groupby(level="term")
    sd = groups.transform("std")
    return (values - groups.transform("mean")) / sd.where(sd > 0, 1)
