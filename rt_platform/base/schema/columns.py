"""Columns that several subjects share. A subject declares the rest in its own tables.py."""

from rt_platform.base.schema.table import Column

SHADOW_ONLY = "shadow_only_not_for_live_bands"
PERSON = ["student_id", "term"]  # the key of a person-administration
CHILD = ["year_level", "student_id"]  # the same, within one term
ITEM = ["probe", "item_id"]
ORIGIN = ["source_file", "source_row"]  # where a row was delivered

STUDENT_ID = Column("student_id", "text", "The student's id, as text.")
SCHOOL_ID = Column("school_id", "text", "The school's id, as text.")
YEAR_LEVEL = Column("year_level", "text", "The year level, by its name in the policy.")
TERM = Column("term", "text", "The school term, such as 2025-T3.")
PROBE = Column("probe", "text", "The probe, by its name in the policy.")
FAMILY = Column("family", "text", "The probe's task family.")
ITEM_ID = Column("item_id", "text", "The item's id within its probe.")
SCORE = Column("score", "number", "The item score, from 0 to 1.", minimum=0, maximum=1)
RT_SEC = Column("rt_sec", "number", "The recorded response time, in seconds.")
SOURCE_FILE = Column("source_file", "text", "The delivered file, such as 2025-T3/export.csv.")
SOURCE_ROW = Column(
    "source_row", "integer", "The row of that file, as a spreadsheet numbers it.", minimum=1
)
SOURCE_COLUMN = Column(
    "source_column", "text", "In a wide file, the letters of the score's column.", nullable=True
)
MODEL = Column("model", "text", "The model's short name, such as j2b.")
USE = Column("use", "text", "Marks a result that rests on response times.", allowed=(SHADOW_ONLY,))
FIT_STATUS = Column(
    "fit_status",
    "text",
    "The diagnostics status of the fit behind this row.",
    allowed=("pass", "warn"),
)


def count(name: str, meaning: str) -> Column:
    """A number of rows or children."""
    return Column(name, "integer", meaning, minimum=0)


def share(name: str, meaning: str) -> Column:
    """A proportion or probability, blank where nothing was observed."""
    return Column(name, "number", meaning, nullable=True, minimum=0, maximum=1)


def statistic(name: str, meaning: str) -> Column:
    """A number that is blank where the data are too few to give one."""
    return Column(name, "number", meaning, nullable=True)


def rate(name: str, meaning: str, interval: str = "95% Wilson interval") -> tuple[Column, ...]:
    """A proportion and its interval."""
    return (
        share(name, meaning),
        share(f"{name}_lower", f"The lower end of its {interval}."),
        share(f"{name}_upper", "The upper end of that interval."),
    )
