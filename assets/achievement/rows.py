"""What an achievement asset reads of the responses."""

from rt_platform.engine.graph.recipe import Read

# What `assessed` and `scorable` look at. No time is among them.
_COLUMNS = (
    "student_id",
    "year_level",
    "probe",
    "score",
    "is_attempted",
    "is_practice",
    "skipped_as",
)


def read_responses(*further_columns: str) -> Read:
    return Read("responses", (*_COLUMNS, *further_columns))
