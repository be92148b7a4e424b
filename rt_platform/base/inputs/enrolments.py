"""Who was enrolled where in a term, and delivered rows beside the year's roster."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from rt_platform.base.inputs.coded import is_among, recode, run_starts
from rt_platform.base.inputs.schools import one_spelling
from rt_platform.base.policy.operations import Calendar
from rt_platform.base.schema.frames import decoded

COMPARED = ("year_level", "school_id")
_NOBODY = pd.DataFrame(columns=["student_id", *COMPARED, "class_id"], dtype="str")


class Roster(NamedTuple):
    """Both are empty where the year has never had a sound roster."""

    current: pd.DataFrame = _NOBODY  # a row for each child
    enrolments: pd.DataFrame = _NOBODY  # with those that a child has left

    @property
    def enrolled(self) -> pd.DataFrame:
        """A term's roster without the children who had left, or had yet to come."""
        return self.current[self.current["is_enrolled"]] if len(self.current) else self.current

    @property
    def notes(self) -> dict[str, str]:
        return {
            "compared with the roster": "yes" if len(self.enrolments) else "no: none is current"
        }


NO_ROSTER = Roster()


def enrolled_in(enrolments: pd.DataFrame, terms: Iterable[str], calendar: Calendar) -> pd.DataFrame:
    """A row for each term and each child on that year's roster, with `term` and `is_enrolled`.

    A child is enrolled if an enrolment has a day in the term, and is placed by the latest such.
    Any other child is placed by the enrolment that they last left, or else their first.
    """
    kept = enrolments.columns.drop("enrolment")
    if enrolments.empty:
        return enrolments.assign(term="", is_enrolled=False)[["term", *kept, "is_enrolled"]]
    rows = enrolments if "year" in enrolments else enrolments.assign(year=None)
    rows = rows.sort_values(["year", "student_id", "enrolment"], ignore_index=True)
    # An undated enrolment began when the one before it was left.
    left_before = rows.groupby(["year", "student_id"], dropna=False)["left_on"].shift()
    rows["began"] = rows["enrolled_on"].fillna(left_before + pd.Timedelta(days=1))
    days = [(term, *calendar.days_of(term)) for term in terms]
    types = {"term": "str", "first": "<M8[us]", "last": "<M8[us]"}
    rows = rows.merge(pd.DataFrame(days, columns=list(types)).astype(types), how="cross")
    rows = rows[rows["year"].isna() | (rows["year"] == rows["term"].str[:4])]
    has_begun = ~(rows["began"] > rows["last"])
    rows = rows.assign(
        is_enrolled=has_begun & ~(rows["left_on"] < rows["first"]),
        recency=rows["enrolment"].where(has_begun, -rows["enrolment"]),
    ).sort_values(["term", "student_id", "is_enrolled", "recency"])
    placed = rows.drop_duplicates(["term", "student_id"], keep="last", ignore_index=True)
    return placed[["term", *kept, "is_enrolled"]]


def beside_roster(rows: pd.DataFrame, roster: Roster) -> pd.DataFrame:
    """For each file and column, its children whom the roster bears out, and the others.

    Any of a child's enrolments will do, since an earlier term was sat before they moved.
    """
    names = ["source_file", "student_id", *COMPARED]
    if roster.enrolments.empty:
        return rows[:0]
    named = decoded(rows[names].iloc[run_starts(rows, names)].drop_duplicates()).astype("str")
    named["school_id"] = one_spelling(named["school_id"], roster.enrolments["school_id"])
    named = named[is_among(named["student_id"], roster.enrolments["student_id"])]
    counts = []
    for column in COMPARED:
        pair = ["student_id", column]
        stated = named[["source_file", *pair]].dropna().drop_duplicates()
        enrolled = roster.enrolments[pair].drop_duplicates().assign(n_alike=1)
        is_alike = stated.merge(enrolled, how="left", on=pair).fillna({"n_alike": 0})
        files = is_alike.groupby("source_file")["n_alike"].agg(n_alike="sum", n_children="size")
        counts.append(files.astype(int).reset_index().assign(column=column))
    both = pd.concat(counts, ignore_index=True)
    return both.assign(n_other=both["n_children"] - both["n_alike"])


def with_schools(rows: pd.DataFrame, roster: Roster) -> pd.DataFrame:
    """Spell each school one way, and give the roster's to each child for whom no row gives one."""
    own = one_spelling(rows["school_id"], roster.enrolments["school_id"])
    if roster.current.empty or not own.hasnans:
        return rows.assign(school_id=own)
    is_placed = is_among(roster.current["student_id"], rows.loc[own.notna(), "student_id"])
    schools = roster.current[~is_placed].set_index("student_id")["school_id"]
    given = recode(rows["student_id"], lambda ids: ids.map(schools).astype("string"))
    both = pd.CategoricalDtype(own.cat.categories.union(given.cat.categories))
    return rows.assign(school_id=own.astype(both).fillna(given.astype(both)))
