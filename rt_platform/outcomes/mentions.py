"""Where the inputs of one year say different things about a child."""

from collections.abc import Mapping

import pandas as pd

from rt_platform.base.inputs.cells import loose_ids


def place(rows: pd.DataFrame) -> pd.Series:
    """Where each row was delivered, in the words of an error message."""
    return rows["source_file"].astype("str") + ", row " + rows["source_row"].astype("str")


def stacked(delivered: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The students that each input names, stacked, with the `input` and `place` of each."""
    named = [
        rows.assign(input=name, place=rows["place"] if "place" in rows else place(rows))
        for name, rows in delivered.items()
    ]
    columns = ["student_id", "school_id", "year_level", "input", "place"]
    return pd.concat([rows[columns].astype("str") for rows in named], ignore_index=True)


def latest_sittings(students: pd.DataFrame) -> pd.DataFrame:
    """Each child as the last term that they sat names them: a child may move up in mid-year."""
    latest = students.sort_values("term", kind="stable").drop_duplicates("student_id", keep="last")
    return latest.assign(place="the responses of " + latest["term"].astype("str"))


def year_level_agreement(named: pd.DataFrame) -> pd.DataFrame:
    """Each mention beside the child's first."""
    first = named.groupby("student_id")[["year_level", "place"]].transform("first")
    return named[["place", "year_level"]].assign(
        other_place=first["place"],
        other_year_level=first["year_level"],
    )


def id_agreement(named: pd.DataFrame) -> pd.DataFrame:
    """Mentions of an id that one input spells `007` and another `7`, as after a pass through Excel.

    An input that holds both spellings shows that they are two children.
    """
    by_input = named.assign(loose=loose_ids(named["student_id"]))
    spellings = by_input.groupby(["loose", "input"])["student_id"].transform("nunique")
    first = by_input.groupby("loose")[["student_id", "place"]].transform("first")
    return named[["place", "student_id"]].assign(
        other_place=first["place"],
        other_id=first["student_id"],
        most_spellings=spellings.groupby(by_input["loose"]).transform("max"),
    )
