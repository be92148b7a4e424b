"""The slices of a workspace that assets are built for."""

from dataclasses import dataclass
from enum import StrEnum

TERM_PATTERN = r"\d{4}-T\d"
YEAR_PATTERN = r"\d{4}"


class Scope(StrEnum):
    """A partition set. An asset reads only its own scope and those listed before it."""

    TERM = "term"
    YEAR = "year"
    COHORT = "cohort"
    REPORT = "report"


@dataclass(frozen=True, order=True)
class Partition:
    """A term (`2025-T3`), a year (`2025`), or a cohort and year level (`2025.foundation`)."""

    scope: Scope
    key: str
    year: str

    @property
    def cohort(self) -> str:
        return self.key.partition(".")[0]

    @property
    def year_level(self) -> str | None:
        return self.key.partition(".")[2] or None

    @property
    def columns(self) -> dict[str, str]:
        """The columns that name this partition in a loaded table."""
        if self.year_level:
            return {"cohort": self.cohort, "year_level": self.year_level}
        return {"term" if self.scope is Scope.TERM else "year": self.key}
