"""How a delivery reads the year's roster. A blocked roster holds back no other delivery."""

from rt_platform.base.inputs.enrolments import COMPARED, Roster
from rt_platform.engine.graph.recipe import Inputs, Need, Read

ROSTER_READS = tuple(
    Read(table, ("student_id", *COMPARED), Need.TOLERANT) for table in ("roster", "roster.students")
)


def read_roster(inputs: Inputs) -> Roster:
    return Roster(*(inputs.table(read.table) for read in ROSTER_READS))
