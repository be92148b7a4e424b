"""Each student's outcome evidence, and which pack it admits them to."""

import numpy as np
import pandas as pd

from rt_platform.outcomes.tables.columns import BOTH, PAT_ONLY, RATING_ONLY
from rt_platform.outcomes.tables.eligibility import (
    BACKED_SCHOOL,
    HAS_BOTH,
    HAS_PAT,
    NO_DATA,
    OTHER_SCHOOL,
    PACK_REASONS,
)

ENROLMENT = ["school_id", "year_level"]


def student_evidence(gated: pd.DataFrame, ratings: pd.DataFrame) -> pd.DataFrame:
    """A row for each student with a gated record (which has `distance_days`) or a rating.

    A child who moved belongs to the school that rated them, else to that of their nearest PAT.
    """
    nearest = gated.sort_values(["distance_days", "school_id"]).drop_duplicates("student_id")
    places = pd.concat([ratings[["student_id", *ENROLMENT]], nearest[["student_id", *ENROLMENT]]])
    students = places.drop_duplicates("student_id").set_index("student_id").sort_index()
    students["rating"] = ratings.set_index("student_id")["rating"].astype("Int64")
    students["n_pat"] = gated["student_id"].value_counts().reindex(students.index, fill_value=0)
    distance = nearest.set_index("student_id")["distance_days"]
    students["pat_distance_days"] = distance.astype("Int64")
    students["source"] = np.select(
        [students["n_pat"] == 0, students["rating"].isna()], [RATING_ONLY, PAT_ONLY], BOTH
    )
    students["pat_backed_school"] = students["school_id"].isin(gated["school_id"].unique())
    return students.reset_index()


def in_pack(evidence: pd.DataFrame, pack: str) -> pd.DataFrame:
    """Pack A is the children with PAT and their rated schoolmates; Pack B is everyone."""
    if pack == "B":
        return evidence
    return evidence[(evidence["source"] != RATING_ONLY) | evidence["pat_backed_school"]]


def eligibility(evidence: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """One reason for every student with evidence, and for each of `others` who has none."""
    reason = np.select(
        [evidence["source"] == BOTH, evidence["source"] == PAT_ONLY, evidence["pat_backed_school"]],
        [HAS_BOTH, HAS_PAT, BACKED_SCHOOL],
        OTHER_SCHOOL,
    )
    students = pd.concat([evidence.assign(reason=reason), others.assign(reason=NO_DATA)])
    students = students.drop_duplicates("student_id")[["student_id", *ENROLMENT, "reason"]]
    return students.reset_index(drop=True).assign(
        in_pack_a=lambda rows: rows["reason"].isin(PACK_REASONS["A"]),
        in_pack_b=lambda rows: rows["reason"].isin(PACK_REASONS["B"]),
    )
