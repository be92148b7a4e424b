"""The tables of the lists that schools are sent."""

from dataclasses import replace

from rt_platform.achievement.tables import LIVE_BANDS
from rt_platform.base.schema.columns import SCHOOL_ID, STUDENT_ID, TERM, YEAR_LEVEL
from rt_platform.base.schema.table import Column, Table

_ISSUED = {column.name: replace(column, derived_from=()) for column in LIVE_BANDS.columns}
_SECOND_LOOK = "Whether A2 clearly disagrees with the band, in either direction."

SCHOOL_LISTS = Table(
    "school_lists",
    "an enrolled or screened child",
    ("student_id",),
    (
        SCHOOL_ID.optional(),
        Column("class_id", "text", "The child's class on the roster.", nullable=True),
        STUDENT_ID,
        YEAR_LEVEL,
        _ISSUED["band"],
        _ISSUED["caution"],
        _ISSUED["reason"].optional(),
        Column("not_assessed", "boolean", "Whether the child has no answer that counts.").using(
            "live_bands", "n_scorable"
        ),
        Column(
            "on_roster",
            "boolean",
            "Whether the roster has the child; blank if there is no usable roster.",
            nullable=True,
        ).using("roster", "student_id"),
        Column(
            "second_look",
            "boolean",
            f"{_SECOND_LOOK} It is filled from second_looks, and blank while that is not current.",
            nullable=True,
        ),
    ),
)

SECOND_LOOKS = Table(
    "second_looks",
    "a person-administration with a band and an A2 score",
    ("student_id", "term"),
    (
        STUDENT_ID,
        TERM,
        Column("second_look", "boolean", _SECOND_LOOK)
        .using("live_bands", "band")
        .using("fit_a2.persons", "mean", "sd"),
    ),
)
