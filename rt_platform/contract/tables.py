"""The tables of the RT contract."""

from dataclasses import replace

from rt_platform.base.schema.columns import (
    FAMILY,
    ITEM_ID,
    ORIGIN,
    PROBE,
    RT_SEC,
    SCHOOL_ID,
    SCORE,
    SOURCE_COLUMN,
    SOURCE_FILE,
    SOURCE_ROW,
    STUDENT_ID,
    TERM,
    USE,
    YEAR_LEVEL,
    count,
    share,
)
from rt_platform.base.schema.table import Column, Table

SET_ASIDE, OTHER_YEAR_LEVEL = "set_aside", "other_year_level"
SKIPS = (SET_ASIDE, "withdrawn", "not_kept", "duplicate", "superseded", OTHER_YEAR_LEVEL)
# A row takes the first of these that applies.
REASONS = (
    *SKIPS,
    "practice",
    "speed_anchor",
    "untimed",
    "deferred",
    "legacy_form",
    "not_scorable",
    "missing_rt",
    "zero_rt",
)
CLEAN = "clean"
TIME_FAULTS = ("no_column", "unreadable", "negative", "repeat_differs")
ROW_KEY = ("year_level", "student_id", "probe", "item_id")
PLACE = [*ORIGIN, "source_column"]

POSITION = Column(
    "position", "integer", "The item's place as shown, from 1.", nullable=True, minimum=1
)
N_ROWS = count("n", "Clean rows.")


def _seconds(name: str, meaning: str) -> Column:
    return Column(name, "number", meaning, minimum=0)


RESPONSES = Table(
    "responses",
    "a delivered row, or a wide row's item; if withdrawn or set aside, only its place and reason",
    key=(*ROW_KEY, *PLACE),
    columns=(
        STUDENT_ID.optional(),
        replace(SCHOOL_ID, meaning="As delivered, else from the roster.").optional(),
        YEAR_LEVEL.optional(),
        PROBE.optional(),
        FAMILY.optional(),
        ITEM_ID.optional(),
        POSITION,
        SCORE.optional(),
        Column("is_attempted", "boolean", "As delivered, else whether it has a score.").optional(),
        Column("is_practice", "boolean", "A practice or instruction screen.").optional(),
        RT_SEC.optional(),
        Column(
            "time_fault",
            "text",
            "What is wrong with the row's time. It blocks the clean rows, and nothing else.",
            nullable=True,
            allowed=TIME_FAULTS,
        ),
        Column("skipped_as", "text", "Why no result uses the row.", nullable=True, allowed=SKIPS),
        SOURCE_FILE,
        SOURCE_ROW,
        SOURCE_COLUMN,
    ),
    dictionary_encoded=True,
    has_subgroups=True,
)

STUDENTS = Table(
    "responses.students",
    "a student who sat the term, with the school and subgroups that most of their rows give",
    key=("student_id",),
    columns=(STUDENT_ID, YEAR_LEVEL, SCHOOL_ID.optional()),
    has_subgroups=True,
)

FILES = Table(
    "responses.files",
    "a delivered file, an archive's member, or one of the sheets read from a workbook",
    key=("source_file",),
    columns=(
        SOURCE_FILE,
        count("n_rows", "Delivered rows; 0 for a set-aside file that cannot be opened."),
        Column("set_aside_reason", "text", "Why the policy sets the file aside.", nullable=True),
        Column("approved_by", "text", "Who decided so.", nullable=True),
    ),
)

PARTS_SET_ASIDE = Table(
    "responses.set_aside",
    "an entry of the policy that sets aside something other than a whole file",
    key=("entry",),
    columns=(
        Column("entry", "integer", "Its place under [[responses.set_aside]], from 1.", minimum=1),
        Column("names", "text", "What it sets aside, in the policy's keys."),
        count("n_rows", "Delivered rows that it matches."),
        Column("reason", "text", "Why the policy sets them aside."),
        Column("approved_by", "text", "Who decided so."),
    ),
)

HELD = Table(
    "responses.held",
    "a student with rows that are set aside, or that are in the wrong year level",
    key=("student_id",),
    columns=(
        STUDENT_ID,
        YEAR_LEVEL,
        SCHOOL_ID.optional(),
        Column("reason", "text", "Why those rows are held.", allowed=(SET_ASIDE, OTHER_YEAR_LEVEL)),
        SOURCE_FILE,
        SOURCE_ROW,
    ),
    unjudged=True,
)

ATTEMPTS = Table(
    "responses.attempts",
    "an attempt at a probe that the student sat more than once",
    key=("student_id", "probe", "attempt"),
    columns=(
        STUDENT_ID,
        PROBE,
        Column("attempt", "integer", "Its number, as delivered."),
        count("n_scored", "Its items with a score."),
        Column("is_cut_short", "boolean", "It has far fewer of them than is usual."),
        Column("counts", "boolean", "It is the attempt that every result uses."),
    ),
)

_CLEAN_COLUMNS = (
    STUDENT_ID,
    SCHOOL_ID.optional(),
    YEAR_LEVEL,
    PROBE,
    FAMILY,
    ITEM_ID,
    POSITION,
    SCORE,
    replace(RT_SEC, minimum=0),
)

CLEAN_RT_ROWS = Table(
    "clean_rt_rows",
    "a row inside the RT contract",
    ROW_KEY,
    _CLEAN_COLUMNS,
    dictionary_encoded=True,
)

_REASON = Column("reason", "text", "The first reason for exclusion that applies.").using(
    "responses", "skipped_as", "is_practice", "probe", "score", "is_attempted", "rt_sec"
)

EXCLUDED = Table(
    "clean_rt_rows.excluded",
    "a delivered row outside the RT contract",
    key=(*PLACE,),
    columns=(SOURCE_FILE, SOURCE_ROW, SOURCE_COLUMN, replace(_REASON, allowed=REASONS)),
    dictionary_encoded=True,
)

LEDGER_SUMMARY = Table(
    "clean_rt_rows.summary",
    "a year level, probe and reason; withdrawn and set-aside rows have no year level or probe",
    key=("year_level", "probe", "reason"),
    columns=(
        YEAR_LEVEL.optional(),
        PROBE.optional(),
        replace(_REASON, meaning="The reason for exclusion, or clean.", allowed=(CLEAN, *REASONS)),
        count("n_rows", "Delivered rows."),
    ),
)

ROUNDING_BOUNDS = Table(
    "rounding_bounds",
    "a clean row, with the interval that its true time lies in",
    key=ROW_KEY,
    columns=(
        *_CLEAN_COLUMNS,
        _seconds(
            "rt_lower", "The true time is over this, or equal to it if times are exact."
        ).using("clean_rt_rows", "rt_sec"),
        replace(
            _seconds("rt_upper", "The true time is at most this; inf at a cap."),
            may_be_infinite=True,
        ).using("clean_rt_rows", "rt_sec"),
    ),
    dictionary_encoded=True,
)


def _cut(name: str, meaning: str) -> Column:
    return _seconds(name, meaning).using("clean_rt_rows", "rt_sec")


_FAMILY_P05 = _cut("family_p05_rt", "The 5th percentile of the family's clean times.")
_RATES = (
    share("flagged_rate", "The share of rows that rapid_j2b flags."),
    share("flagged_rate_lower", "The same, with 4th percentiles in place of 5th."),
    share("flagged_rate_upper", "The same, with 6th percentiles."),
)

THRESHOLDS = Table(
    "item_p05_thresholds",
    "an item",
    key=("probe", "item_id"),
    columns=(
        PROBE,
        ITEM_ID,
        FAMILY,
        N_ROWS,
        _cut(
            "item_p05_rt", "The 5th percentile of its clean times; blank if new since a freeze."
        ).optional(),
        _FAMILY_P05,
        _cut("threshold", "The lesser of the two: rapid_j2b flags times up to this."),
        _cut("threshold_lower", "The threshold from 4th percentiles."),
        _cut("threshold_upper", "The threshold from 6th percentiles."),
        *_RATES,
    ),
)

FAMILY_THRESHOLDS = Table(
    "item_p05_thresholds.families",
    "a family",
    key=("family",),
    columns=(
        FAMILY,
        N_ROWS,
        _cut("family_p04_rt", "The 4th percentile of the family's clean times."),
        _FAMILY_P05,
        _cut("family_p06_rt", "The 6th percentile."),
        Column(
            "tie_sensitive",
            "boolean",
            "The 4th and 6th percentiles are a second or more apart: read counts under both.",
        ),
        *_RATES,
    ),
)

RATES_BY_TERM = Table(
    "item_p05_thresholds.by_term",
    "a term and family, with the share of rows that the cohort's thresholds flag",
    key=("term", "family"),
    columns=(TERM, FAMILY, N_ROWS, *_RATES),
)

TIME_DISTRIBUTION = Table(
    "item_p05_thresholds.distribution",
    "a family and a bin of recorded time that has rows",
    key=("family", "rt_to"),
    columns=(
        FAMILY,
        _cut("rt_from", "The bin holds times over this."),
        _cut("rt_to", "The bin holds times up to this."),
        N_ROWS,
        count("n_flagged", "Those that rapid_j2b flags."),
    ),
)


def _flag(name: str, meaning: str, threshold: str) -> Column:
    flag = Column(name, "boolean", meaning).using("clean_rt_rows", "rt_sec")
    return flag.using("item_p05_thresholds", threshold)


RAPID_FLAGS = Table(
    "rapid_flags",
    "a clean row",
    key=("term", "student_id", "probe", "item_id"),
    columns=(
        TERM,
        STUDENT_ID,
        PROBE,
        ITEM_ID,
        FAMILY,
        SCORE,
        RT_SEC,
        Column("rapid_j2a", "boolean", "The legacy flag: no slower than a fixed cut.").using(
            "clean_rt_rows", "rt_sec"
        ),
        _flag("rapid_j2b", "No slower than the item's and the family's p05.", "threshold"),
        _flag("rapid_j2b_lower", "The same, from 4th percentiles.", "threshold_lower"),
        _flag("rapid_j2b_upper", "The same, from 6th percentiles.", "threshold_upper"),
        USE,
    ),
    dictionary_encoded=True,
)

_ACCURACY = (
    N_ROWS,
    count("n_correct", "Those answered correctly.").using("rapid_flags", "score"),
    count("n_students", "Students who gave them.").using("rapid_flags", "student_id"),
    share("accuracy", "The share correct.").using("rapid_flags", "score"),
    share("q025", "The lower end of its 95% interval, allowing for rows that share a student."),
    share("q975", "The upper end."),
)

ACCURACY_BY_TIME_BAND = Table(
    "accuracy_by_time_band",
    "a family and a band of recorded time that has rows",
    key=("family", "rt_from"),
    columns=(
        FAMILY,
        Column("band", "text", "The band in words.").using("rapid_flags", "rt_sec"),
        _seconds("rt_from", "The band holds times over this."),
        _seconds("rt_to", "The band holds times up to this; blank for the last.").optional(),
        *_ACCURACY,
    ),
)

ACCURACY_BY_FLAG = Table(
    "accuracy_by_time_band.flags",
    "a family, a rapid flag, and the rows that it marks or leaves",
    key=("family", "flag", "flagged"),
    columns=(
        FAMILY,
        Column("flag", "text", "The flag.", allowed=("rapid_j2a", "rapid_j2b")),
        Column("flagged", "boolean", "Whether these are the rows that it marks."),
        *_ACCURACY,
    ),
)
