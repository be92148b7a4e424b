"""The tables of each student's evidence, and of who enters which pack."""

from rt_platform.base.schema.columns import SCHOOL_ID, STUDENT_ID, YEAR_LEVEL, count, share
from rt_platform.base.schema.table import Column, Table
from rt_platform.outcomes.tables.columns import (
    CARRIED_SCORE,
    PAT_BACKED,
    PAT_DISTANCE,
    PAT_TYPE,
    PERCENTILE,
    RATING,
    SCALE_SCORE,
    SE,
    SOURCE,
    TESTED_ON,
)

NO_DATA, OTHER_SCHOOL, HAS_BOTH, BACKED_SCHOOL, HAS_PAT = REASONS = (
    "No_outcome_data",
    "Rating_only_non_pat_school",
    "Both",
    "Rating_only_in_pat_backed_school",
    "PAT_only",
)
PACK_REASONS = {
    "A": (HAS_BOTH, HAS_PAT, BACKED_SCHOOL),
    "B": (HAS_BOTH, HAS_PAT, BACKED_SCHOOL, OTHER_SCHOOL),
}
REASON = Column("reason", "text", "The student's evidence and kind of school.", allowed=REASONS)

EVIDENCE = (
    Table(
        "outcome_evidence",
        "a student with a rating or a gated PAT record",
        ("student_id",),
        (
            STUDENT_ID,
            SCHOOL_ID,
            YEAR_LEVEL,
            SOURCE.using("pat_records", "gated").using("teacher_ratings", "rating"),
            RATING.optional(),
            count("n_pat", "Gated PAT records.").using("pat_records", "gated"),
            PAT_DISTANCE.using("pat_records", "tested_on"),
            PAT_BACKED.using("pat_records", "school_id", "gated"),
        ),
    ),
    Table(
        "outcome_evidence.pat",
        "a gated PAT record",
        ("student_id", "tested_on", "pat_type", "scale_score"),
        (
            STUDENT_ID,
            YEAR_LEVEL,
            PAT_TYPE,
            SCALE_SCORE,
            CARRIED_SCORE,
            PERCENTILE,
            SE,
            TESTED_ON,
            Column("distance_days", "integer", "Days from the reference date.", minimum=0).using(
                "pat_records", "tested_on"
            ),
        ),
    ),
    Table(
        "outcome_evidence.type_gate",
        "a PAT type that the policy knows",
        ("pat_type",),
        (
            PAT_TYPE,
            Column("included", "boolean", "Whether it enters the packs."),
            count("n_records", "Its records."),
            count("n_students", "Students who sat it."),
        ),
    ),
    Table(
        "outcome_evidence.rating_direction",
        "a year level, or one school's part of it, with enough children who have PAT and a rating",
        ("year_level", "school_id"),
        (
            YEAR_LEVEL,
            Column("school_id", "text", "The school; blank for them all.", nullable=True),
            count("n", "Children with both."),
            Column("rho", "number", "Spearman's correlation of rating with the carried score.")
            .using("teacher_ratings", "rating")
            .using("pat_records", "scale_score"),
            Column("upper", "number", "The upper end of its simultaneous 95% interval."),
        ),
        kept_when_rejected=True,
    ),
)

ELIGIBILITY = (
    Table(
        "outcome_eligibility",
        "a student of the year",
        ("student_id",),
        (
            STUDENT_ID,
            SCHOOL_ID.optional(),
            YEAR_LEVEL,
            REASON.using("outcome_evidence", "source", "pat_backed_school"),
            Column("in_pack_a", "boolean", "Whether the student enters Pack A."),
            Column("in_pack_b", "boolean", "Whether the student enters Pack B."),
        ),
    ),
    Table(
        "outcome_eligibility.counts",
        "an eligibility reason",
        ("reason",),
        (REASON, count("n", "Students."), share("share", "Their share of the year's students.")),
    ),
)
