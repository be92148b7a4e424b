"""A simulated year level of six schools, taken from files to bands without a store."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from rt_platform.base.schema.frames import conform
from rt_platform.simulation.school_days import TIDY
from rt_platform.simulation.workspace import simulate_workspace
from support.contract import CATALOGUE, TERM, given

BEFORE, FIRST_SCHOOL, FIRST_CLASS = "2025-T1", "SCH-001", "SCH-001-year1-a"
APPROVED = {"reason": "Checked with the school", "approved_by": "Assessment office"}


@cache
def simulated(days=TIDY):
    """The exports of two terms by name, and the roster."""
    with TemporaryDirectory() as folder:
        root, terms = Path(folder), (BEFORE, TERM)
        simulate_workspace(root, 150, year_levels=["year1"], terms=terms, outcomes=False, days=days)
        found = {
            term: pd.concat(
                map(pd.read_csv, sorted(root.glob(f"inbox/responses/{term}/*"))), ignore_index=True
            )
            for term in terms
        }
        roster = pd.read_csv(root / "truth/students.csv")
    return found, roster[["student_id", "school_id", "year_level", "class_id"]]


def exported(term=TERM, days=TIDY):
    return simulated(days)[0][term]


def roster():
    return simulated(TIDY)[1]


def in_class(rows, name=FIRST_CLASS):
    return rows["student_id"].isin(roster().query("class_id == @name")["student_id"])


def term_of(folder, rows, policy=None, *, enrolled=None, term=TERM, **options):
    """The first school has a file to itself. `enrolled` is the roster, by default everyone."""
    files = rows
    if isinstance(rows, pd.DataFrame):
        own = rows["school_id"] == FIRST_SCHOOL
        files = {"first.csv": rows[own], "rest.csv": rows[~own]}
    texts = {name: each.to_csv(index=False) for name, each in files.items() if len(each)}
    enrolments = CATALOGUE.tables["roster.enrolments"]
    listed = (roster() if enrolled is None else enrolled).assign(enrolment=1, source_row=1)
    listed = conform(enrolments, listed.reindex(columns=list(enrolments.column_names)))
    return given(folder, texts, policy, tables={enrolments.name: listed}, term=term, **options)


def bands_of(term):
    return term.build("responses", "score_m0", "live_bands")["live_bands"].set_index("student_id")


def blocking(term):
    """The first message of each check that blocks the term's responses."""
    failed = term.failures("responses")
    return {name: check.messages[0] for name, check in failed.items() if check.blocking}
