"""A rule is one asset check: expectations on one frame, and the words for a row that fails."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rt_platform.base.policy.model import Policy

LOCATED = "{source_file}, row {source_row}, column {column}"


@dataclass(frozen=True)
class Expect:
    """A row-level GX expectation by class name, so that declaring it need not import GX."""

    kind: str
    arguments: dict[str, Any]


def expect(kind: str, **arguments: Any) -> Expect:
    return Expect(kind, arguments)


def true(column: str) -> Expect:
    """Every value of a boolean column is true."""
    return expect("ExpectColumnValuesToBeInSet", column=column, value_set=[True])


def not_null(column: str) -> Expect:
    return expect("ExpectColumnValuesToNotBeNull", column=column)


@dataclass(frozen=True)
class Rule:
    """One check on one asset.

    `frame` names a table or an evidence frame of the build's result. `problem` is a format
    string for each failing row. Only the fields that it names leave the frame, and it may name
    neither `student_id` nor a cell as it was delivered, since a shifted column can hold ids.
    `{column}` stands for `column`, with the export's own header if the policy maps one.

    A rule about a whole frame, such as "it has rows", judges a small evidence frame of totals.
    """

    name: str
    assets: tuple[str, ...]
    description: str
    frame: str  # "{asset}" stands for the asset's name
    expectations: Callable[[Policy], Sequence[Expect]] | Expect
    problem: str
    remedy: str
    column: str = ""
    layout: str = ""  # the policy table whose `columns` maps `column`, such as "responses"
    blocking: bool = True
