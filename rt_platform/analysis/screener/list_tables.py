"""The tables of the lists that schools are sent."""

from dataclasses import replace

from rt_platform.achievement.tables import BANDS, LIVE_BANDS
from rt_platform.base.schema.columns import SCHOOL_ID, STUDENT_ID, YEAR_LEVEL, count
from rt_platform.base.schema.table import Column, Table

BANDED, SIT_AGAIN, HELD, NOT_ASSESSED = STATUSES = ("banded", "sit_again", "held", "not_assessed")
TOO_FEW = ("too_few_children", "form_too_small")  # reasons that hold a child who sat soundly
FROM_M0, FROM_RISK = BAND_SOURCES = ("score_m0", "screener_risk")

_ISSUED = {column.name: replace(column, derived_from=()) for column in LIVE_BANDS.columns}
PROFILE_COLUMNS = {
    "profile": "The child's released profile labels.",
    "profile_families": "The families of probes that the labels rest on.",
    "meaning": "What the labels mean.",
    "teacher_action": "What a teacher can do about them.",
    "misuse_warning": "How they must not be used.",
}

SCHOOL_LISTS = Table(
    "school_lists",
    "a child who was enrolled or screened in the term",
    ("student_id",),
    (
        SCHOOL_ID.optional(),
        Column("class_id", "text", "The child's class on the roster.", nullable=True),
        Column("region", "text", "The school's region on the roster.", nullable=True),
        STUDENT_ID,
        YEAR_LEVEL,
        Column(
            "status",
            "text",
            "banded; sit_again: the sitting cannot be used; held: the child sat, and a file is "
            "blocked or set aside, or too few others have sat; not_assessed: no answer has come.",
            allowed=STATUSES,
        ).using("live_bands", "band", "reason"),
        _ISSUED["band"],
        Column(
            "band_source", "text", "What the band rests on.", nullable=True, allowed=BAND_SOURCES
        ).using("live_bands", "band"),
        Column(
            "provisional",
            "boolean",
            "Whether the band was given before most of the year level had sat.",
            nullable=True,
        ),
        Column(
            "band_before",
            "text",
            "The child's latest band from an earlier term, in any year or school.",
            nullable=True,
            allowed=BANDS,
        ).using("live_bands", "band"),
        count(
            "terms_at_risk",
            "The run of the child's sittings at risk that ends with this one, across years and "
            "schools. A term with no band neither counts nor ends the run.",
        )
        .optional()
        .using("live_bands", "band"),
        _ISSUED["caution"],
        _ISSUED["reason"].optional(),
        Column("not_assessed", "boolean", "Whether that is the status.").using(
            "live_bands", "reason"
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
            "Whether another score clearly disagrees with the band. It is filled from "
            "second_looks, and blank while that is not current.",
            nullable=True,
        ),
        *(
            Column(name, "text", f"{meaning} It is filled from released_profiles.", nullable=True)
            for name, meaning in PROFILE_COLUMNS.items()
        ),
    ),
)

SCHOOL_WORKBOOKS = Table(
    "school_workbooks",
    "a school whose workbook has a sheet for the term",
    (),
    (SCHOOL_ID.optional(), count("n_students", "Children on the sheet.")),
)
