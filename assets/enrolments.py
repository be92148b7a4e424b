"""How other assets read the year's roster. A blocked roster holds back no other delivery."""

from collections.abc import Iterable

import pandas as pd

from rt_platform.base.inputs.enrolments import COMPARED, Roster, enrolled_in
from rt_platform.engine.graph.recipe import Inputs, Need, Read

_NAMED = ("student_id", *COMPARED)
ROSTER_READS = tuple(Read(table, _NAMED, Need.LAST_GOOD) for table in ("roster", "roster.students"))
ENROLMENT_POLICY = ("calendar.terms",)
_PLACED = (*_NAMED, "class_id", "region", "enrolled_on", "left_on")


def read_roster(inputs: Inputs) -> Roster:
    return Roster(*(inputs.table(read.table) for read in ROSTER_READS))


def enrolment_reads(*columns: str, need: Need = Need.LAST_GOOD) -> tuple[Read, ...]:
    """What `read_enrolled` needs beside ENROLMENT_POLICY, with any further columns."""
    return (
        Read("roster", (*_PLACED, *columns), need),
        Read("roster.enrolments", (*_PLACED, *columns, "enrolment"), need),
    )


def read_enrolled(inputs: Inputs, terms: Iterable[str]) -> pd.DataFrame:
    """Where each child on the roster was in each of these terms, and whether enrolled then."""
    enrolments = inputs.table("roster.enrolments")
    if enrolments.empty:  # a year that was closed without this table has each child's latest
        enrolments = inputs.table("roster").assign(enrolment=1)
    return enrolled_in(enrolments, terms, inputs.policy.calendar)


def read_term_roster(inputs: Inputs) -> Roster:
    """For a term's asset that declares `enrolment_reads()`: each child as they were that term."""
    placed = read_enrolled(inputs, [inputs.partition.key])
    enrolments = inputs.table("roster.enrolments")
    return Roster(placed, enrolments if len(enrolments) else placed)
