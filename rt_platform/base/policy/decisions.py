"""Approved decisions about some of a term's responses: to go on without them, or to trust them."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import StringConstraints, model_validator

from rt_platform.base.policy.section import Name, Section, Term, Text
from rt_platform.base.schema.partition import TERM_PATTERN

if TYPE_CHECKING:
    import pandas as pd

PARTS = ("school_id", "class_id", "year_level", "probe", "item_id")
AcceptableCheck = Literal[
    "scores_are_alive",
    "sittings_are_new",
    "probe_keys_look_right",
    "answer_keys_look_right",
    "one_id_for_each_child",
]


def is_in(source_file: str, name: str) -> bool:
    """Whether a row's source is this file of the inbox, or a member or sheet of it."""
    return source_file == name or source_file.startswith((f"{name}/", f"{name}["))


class SetAside(Section):
    file: Annotated[str, StringConstraints(pattern=f"^{TERM_PATTERN}/.+")] | None = None
    """The file with its folder, such as "2025-T3/school-17.csv" or "2025-T3/a.zip/b.csv"."""
    term: Term | None = None
    """The term; without it or a file, every term. All the keys that are given must match."""
    school_id: Text | None = None
    """The school."""
    class_id: Text | None = None
    """The class, as the roster names it. Give its school too, if others use the name."""
    year_level: Name | None = None
    """The year level."""
    probe: Text | None = None
    """The probe."""
    item_id: Text | None = None
    """The item."""
    reason: Text
    """Why."""
    approved_by: Text
    """Who decided so."""

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.file or self.term or self.parts):
            raise ValueError(f"give one or more of file, term, {', '.join(PARTS)}")
        if self.file and not self.is_for(self.file.partition("/")[0]):
            raise ValueError("its file is not in its term's folder")
        return self

    @property
    def parts(self) -> dict[str, str]:
        """What it names within its file or term."""
        return {name: value for name in PARTS if (value := getattr(self, name))}

    def is_for(self, term: str) -> bool:
        return self.term in (None, term) and is_in(self.file or term, term)

    def covers(self, rows: "pd.DataFrame", term: str) -> "pd.Series":
        """Which of a term's rows, or groups of rows, it names. A column that they lack fails."""
        found = rows.assign(found=self.is_for(term))["found"]
        for name, value in self.parts.items():
            found &= name in rows and rows[name].isin([value])
        if self.file:
            files = rows["source_file"].dropna().unique() if "source_file" in rows else ()
            named = [name for name in files if is_in(name, self.file)]
            found &= bool(named) and rows["source_file"].isin(named)
        return found


class Acceptance(SetAside):
    check: AcceptableCheck
    """The check whose finding is no fault, as its message names it."""
