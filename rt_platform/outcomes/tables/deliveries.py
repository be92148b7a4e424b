"""The tables of PAT records, teacher ratings and the roster."""

from rt_platform.base.schema.columns import (
    SCHOOL_ID,
    SOURCE_FILE,
    SOURCE_ROW,
    STUDENT_ID,
    YEAR_LEVEL,
)
from rt_platform.base.schema.table import Column, Table
from rt_platform.outcomes.tables.columns import (
    PAT_TYPE,
    PERCENTILE,
    RATING,
    SCALE_SCORE,
    SE,
    TESTED_ON,
)

EXCLUSIONS = ("withdrawn", "no_result", "duplicate", "superseded")
WITHDRAWN, NO_RESULT, DUPLICATE, SUPERSEDED = EXCLUSIONS
NOT_OURS = ("not_kept", "other_year_level")
NOT_KEPT, OTHER_YEAR_LEVEL = NOT_OURS
STUDENT = (STUDENT_ID, SCHOOL_ID, YEAR_LEVEL)
ORIGIN = (SOURCE_FILE, SOURCE_ROW)


def _ledger(asset: str) -> Table:
    reason = Column(
        "reason",
        "text",
        "withdrawn: consent was; no_result: no score or rating; duplicate: repeats an earlier row; "
        "superseded: the child has a later enrolment, or a rating nearer the reference date; "
        "not_kept: the layout's keep leaves it out; other_year_level: a roster's row of a year "
        "level that is not screened.",
        allowed=(*EXCLUSIONS, *NOT_OURS),
    )
    return Table(
        f"{asset}.excluded",
        "a delivered row that is left out",
        ("source_file", "source_row"),
        (*ORIGIN, reason),
    )


def _students(asset: str) -> Table:
    return Table(
        f"{asset}.students",
        "a student as the files name them, even on a row with no result, and the first such row",
        ("student_id", "school_id", "year_level"),
        (*STUDENT, *ORIGIN),
    )


PAT_RECORDS = (
    Table(
        "pat_records",
        "a student's PAT sitting",
        ("student_id", "tested_on", "pat_type", "scale_score"),
        (
            *STUDENT,
            PAT_TYPE,
            SCALE_SCORE,
            PERCENTILE,
            SE,
            TESTED_ON,
            Column("gated", "boolean", "Whether its type passes the type gate."),
            *ORIGIN,
        ),
    ),
    _ledger("pat_records"),
    _students("pat_records"),
)

_RATED_ON = Column("rated_on", "date", "The day of the rating.", nullable=True)
TEACHER_RATINGS = (
    Table(
        "teacher_ratings",
        "a rated student",
        ("student_id",),
        (*STUDENT, RATING, _RATED_ON, *ORIGIN),
    ),
    _ledger("teacher_ratings"),
    _students("teacher_ratings"),
)

_ENROLMENT = (
    *STUDENT,
    Column("class_id", "text", "The student's class, as text.", nullable=True),
    Column("region", "text", "The school's region, as text.", nullable=True),
    Column("enrolled_on", "date", "The day that the enrolment began.", nullable=True),
    Column("left_on", "date", "The last day of the enrolment.", nullable=True),
    *ORIGIN,
)
ROSTER = (
    Table(
        "roster",
        "an enrolled student, by their latest enrolment that begins by the year's end",
        ("student_id",),
        _ENROLMENT,
        has_subgroups=True,
    ),
    _ledger("roster"),
    _students("roster"),
    Table(
        "roster.enrolments",
        "one of a student's enrolments",
        ("student_id", "enrolment"),
        (*_ENROLMENT, Column("enrolment", "integer", "Its place among theirs, from 1.", minimum=1)),
    ),
)
