"""The screener report's sections, and the policy that they show."""

from rt_platform.reports.screener import (
    accuracy,
    cuts,
    fairness,
    growth,
    items,
    releases,
    reliability,
    scores,
    teaching,
    verdict,
)

ANSWER = verdict.answer
# The verdict refers to the first six by number.
SECTIONS = (
    verdict.SECTION,
    accuracy.SECTION,
    cuts.SECTION,
    scores.SECTION,
    fairness.SECTION,
    teaching.SECTION,
    releases.SECTION,
    reliability.SECTION,
    growth.SECTION,
    items.SECTION,
)
POLICY = ("responses.subgroups",)
ASSUMED_IN = ("screening", "bands")
STUDENTS_IN = ("responses.students",)
