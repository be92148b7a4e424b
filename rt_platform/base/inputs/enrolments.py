"""Delivered rows beside the year's roster."""

from typing import NamedTuple

import pandas as pd

from rt_platform.base.inputs.coded import recode

COMPARED = ("year_level", "school_id")
_NOBODY = pd.DataFrame(columns=["student_id", *COMPARED], dtype="str")


class Roster(NamedTuple):
    """Both are empty where the year has no roster, or its roster is blocked."""

    current: pd.DataFrame = _NOBODY  # a row for each child
    enrolments: pd.DataFrame = _NOBODY  # with those that a child has left

    @property
    def notes(self) -> dict[str, str]:
        return {
            "compared with the roster": "yes" if len(self.enrolments) else "no: none is current"
        }


NO_ROSTER = Roster()


def beside_roster(rows: pd.DataFrame, roster: Roster) -> pd.DataFrame:
    """For each file and column, its children whom the roster bears out, and the others.

    Any of a child's enrolments will do, since an earlier term was sat before they moved.
    """
    names = ["source_file", "student_id", *COMPARED]
    named = rows[names].iloc[: len(rows) if len(roster.enrolments) else 0]
    named = named.drop_duplicates().astype("str")
    named = named[named["student_id"].isin(roster.enrolments["student_id"])]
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
    """Give the roster's school to each child for whom no row gives one."""
    own = rows["school_id"]
    if roster.current.empty or not own.hasnans:
        return rows
    placed = rows.loc[own.notna(), "student_id"].unique()
    schools = roster.current.set_index("student_id")["school_id"].drop(placed, errors="ignore")
    given = recode(rows["student_id"], lambda ids: ids.map(schools).astype("string"))
    both = pd.CategoricalDtype(own.cat.categories.union(given.cat.categories))
    return rows.assign(school_id=own.astype(both).fillna(given.astype(both)))
