"""The tables that compare a term with the one before."""

from rt_platform.base.schema.columns import (
    ITEM_ID,
    PROBE,
    SCHOOL_ID,
    YEAR_LEVEL,
    count,
    share,
    statistic,
)
from rt_platform.base.schema.table import Column, Table

MEASURES = (
    "probe_students",
    "school_students",
    "respelt_ids",
    "exclusion_rate",
    "lost_rt_rate",
    "item_accuracy",
    "item_time",
)

_STUDENTS = count("n_students", "Students with a row.").using("responses", "student_id")


TERM_SUMMARY = Table(
    "term_summary",
    "a year level and probe",
    key=("year_level", "probe"),
    columns=(
        YEAR_LEVEL,
        PROBE,
        _STUDENTS,
        count("n_rows", "Delivered rows, other than practice."),
        share(
            "exclusion_rate", "The share that are repeats, unscored, or lack a needed time."
        ).using("responses", "skipped_as", "score", "is_attempted"),
        count("n_timed", "Scorable rows whose time the contract needs; 0 if it is blocked."),
        share("lost_rt_rate", "The share of those with a zero or missing time.").using(
            "clean_rt_rows.summary", "reason", "n_rows"
        ),
    ),
)

SCHOOL_SUMMARY = Table(
    "term_summary.schools", "a school", key=("school_id",), columns=(SCHOOL_ID, _STUDENTS)
)

ITEM_SUMMARY = Table(
    "term_summary.items",
    "an item with a scorable row",
    key=("year_level", "probe", "item_id"),
    columns=(
        YEAR_LEVEL,
        PROBE,
        ITEM_ID,
        count("n_scored", "Scorable rows."),
        share("accuracy", "Their mean score.").using("responses", "score"),
        count("n_clean", "Clean rows."),
        statistic("mean_log_rt", "The mean of their log times.").using("clean_rt_rows", "rt_sec"),
        statistic("sd_log_rt", "The SD of their log times.").using("clean_rt_rows", "rt_sec"),
    ),
)

TERM_CHANGES = Table(
    "term_changes",
    "one measure of a probe, school or item, in this term and the one delivered before it",
    key=("measure", "year_level", "probe", "item_id", "school_id"),
    columns=(
        Column("measure", "text", "What is compared.", allowed=MEASURES),
        YEAR_LEVEL.optional(),
        PROBE.optional(),
        ITEM_ID.optional(),
        SCHOOL_ID.optional(),
        Column("previous_term", "text", "The term compared with.", nullable=True),
        statistic("previous", "Students, a rate, an accuracy, or geometric mean seconds, then."),
        statistic("current", "The same, now."),
        statistic("change", "The difference; for an item, in log odds or logs, less its probe's."),
        statistic("z", "The change in standard errors, for rates and items."),
        Column("warning", "boolean", "Whether the change passes the policy's limits."),
    ),
)
