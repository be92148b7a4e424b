"""The table of each school's counts."""

from rt_platform.base.schema.columns import SCHOOL_ID, YEAR_LEVEL, count
from rt_platform.base.schema.table import Column, Table

# The receipt's notes, from which the index counts the schools.
N_SCHOOLS, N_INCOMPLETE = "schools", "incomplete schools"


def _of_lists(name: str, meaning: str, *columns: str) -> Column:
    return count(name, meaning).using("school_lists", *columns)


SCHOOL_SUMMARY = Table(
    "school_summary",
    "a school and year level",
    ("school_id", "year_level"),
    (
        SCHOOL_ID,
        YEAR_LEVEL,
        Column("region", "text", "The school's region on the roster.", nullable=True),
        _of_lists("enrolled", "Children on the school's list for the term.", "status"),
        _of_lists("screened", "Those who have a band.", "status"),
        _of_lists("sit_again", "Those who must sit again.", "status"),
        _of_lists("held", "Those whose results are blocked or set aside.", "status"),
        _of_lists("provisional", "The screened whose band is provisional.", "provisional"),
        _of_lists("at_risk", "The screened who are at high or moderate risk.", "band"),
        _of_lists(
            "at_risk_before",
            "The screened who were at risk at their last sitting, in any school or year.",
            *("band", "band_before"),
        ),
        _of_lists("still_at_risk", "Those of them who are at risk now.", "band", "band_before"),
        _of_lists(
            "newly_at_risk",
            "Children at risk who were low risk at their last sitting.",
            *("band", "band_before"),
        ),
    ),
)
