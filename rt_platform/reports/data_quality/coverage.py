"""Whether each term screened the children who were enrolled. It counts schools, and no child."""

from collections.abc import Iterator

import pandas as pd

from rt_platform.achievement.sittings import LEAST_IN_A_GROUP
from rt_platform.achievement.tables import SIT_AGAIN
from rt_platform.base.inputs.enrolments import enrolled_in
from rt_platform.base.schema.columns import PERSON
from rt_platform.reports import names
from rt_platform.reports.cells import listed
from rt_platform.reports.section import Results, for_each, tolerant

_WHO = ("student_id", "school_id", "year_level")
LATE = "late_responses.sittings"  # which most terms rightly lack, so it is no section's read
READS = (
    *for_each("{}.students", ["responses", "roster"], *_WHO),
    tolerant("roster.enrolments", *_WHO, "enrolled_on", "left_on", "enrolment"),
    tolerant("live_bands", "student_id", "reason", "n_scorable", "provisional"),
)


def shortfalls(results: Results) -> list[str]:
    """Such as "2 of the roster's 6 schools have no responses (Term 3)"."""
    bands, late = results["live_bands"], results[LATE]
    found = list(_of_schools(results, bands, late))
    reason = bands["reason"].mask(_among(bands, late))
    of_terms = {
        "too few have sat for the bands to be final": bands["provisional"].fillna(False),
        "some children must sit again": reason == SIT_AGAIN,
        "some children were delivered in the wrong year level": reason == "other_year_level",
    }
    for text, which in of_terms.items():
        if terms := listed(map(names.term, sorted(bands.loc[which, "term"].unique()))):
            found.append(f"{text} ({terms})")
    return found


def _among(children: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    own, theirs = (pd.MultiIndex.from_frame(c[PERSON].astype("str")) for c in (children, others))
    return pd.Series(own.isin(theirs), children.index)


def _of_schools(results: Results, bands: pd.DataFrame, late: pd.DataFrame) -> Iterator[str]:
    delivered = results["responses.students"]
    enrolled = _enrolled(results, sorted(delivered["term"].unique()))
    enrolled = enrolled[enrolled["year_level"].isin(delivered["year_level"].unique())]
    n_schools = enrolled["school_id"].nunique()
    has_score = _among(enrolled, bands[bands["n_scorable"] > 0]) | _among(enrolled, late)
    school = ["term", "school_id"]
    marked = enrolled.assign(
        n=1,
        has_rows=has_score | _among(enrolled, delivered),
        # A term whose bands are blocked says nothing of who was screened.
        is_screened=has_score | ~enrolled["term"].isin(bands["term"].unique()),
    )
    levels = marked.groupby([*school, "year_level"])[["n", "has_rows", "is_screened"]].sum()
    is_named = levels.index.droplevel("year_level").isin(delivered.set_index(school).index)
    is_absent = (levels["has_rows"].groupby(school).transform("sum") == 0) & ~is_named
    is_short = (levels["is_screened"] < results.policy.bands.final_share * levels["n"]) & (
        levels["n"] - levels["is_screened"] >= LEAST_IN_A_GROUP
    )
    yield from _counted(is_absent, n_schools, "no responses")
    yield from _counted(
        is_short & ~is_absent,
        n_schools,
        "screened far fewer children than are enrolled",
    )


def _enrolled(results: Results, terms: list[str]) -> pd.DataFrame:
    """A year that was closed without dated enrolments has everyone in every term."""
    enrolments = results["roster.enrolments"]
    if enrolments.empty:
        every_term = pd.DataFrame({"term": terms}, dtype="str")
        return results["roster.students"].drop_duplicates("student_id").merge(every_term, "cross")
    placed = enrolled_in(enrolments, terms, results.policy.calendar)
    return placed[placed["is_enrolled"]]


def _counted(which: pd.Series, n_schools: int, what: str) -> Iterator[str]:
    counts = which.groupby(["term", "school_id"]).any().groupby("term").sum()
    for n, terms in counts[counts > 0].groupby(counts):
        yield (
            f"{n:,} of the roster's {n_schools:,} schools {'have' if n > 1 else 'has'} {what} "
            f"({listed(map(names.term, terms.index))})"
        )
