"""The data-quality report's sections, and the policy that they show."""

from rt_platform.reports.data_quality import (
    changes,
    coverage,
    deliveries,
    exclusions,
    outcome_files,
    verdict,
)

ANSWER = verdict.answer
SECTIONS = (
    deliveries.SECTION,
    exclusions.BY_REASON,
    exclusions.BY_PROBE,
    changes.SECTION,
    outcome_files.SECTION,
)
POLICY = (
    "responses.rounding",
    "responses.rounding_confirmed",
    "calendar.terms",
    "bands.final_share",
)
ASSUMED_IN = ("responses", "monitoring")
STUDENTS_IN = (
    "responses.students",
    "pat_records.students",
    "teacher_ratings.students",
    "roster",
    coverage.LATE,
)
