"""A rule is one asset check: expectations on one frame, and the words for a row that fails."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from rt_platform.base.policy.model import Policy

LOCATED = "{source_file}, row {source_row}, column {column}"
A_DEFECT = "No input should cause this. It is a defect in rt-platform: please report it."


@dataclass(frozen=True)
class Expect:
    """A row-level GX expectation by class name, so that declaring it need not import GX."""

    kind: str
    arguments: dict[str, Any]
    conditions: tuple[dict[str, Any], ...] = ()  # GX's row conditions, as its JSON gives them

    def where(self, column: str, operator: str, value: Any) -> Self:
        """The same expectation, on only the rows that meet a comparison: ==, !=, <, >= or IN."""
        return self._under(column, type="comparison", operator=operator, parameter=value)

    def where_filled(self, column: str) -> Self:
        return self._under(column, type="nullity", is_null=False)

    def where_blank(self, column: str) -> Self:
        return self._under(column, type="nullity", is_null=True)

    def _under(self, column: str, **condition: Any) -> Self:
        return replace(
            self, conditions=(*self.conditions, {"column": {"name": column}, **condition})
        )

    @property
    def compares_rows(self) -> bool:
        """Whether a row can pass alone, and fail beside another."""
        return self.kind.endswith("Unique")

    @property
    def columns(self) -> list[str]:
        """Every column that GX needs for it."""
        named = [self.arguments.get(key) for key in ("column", "column_A", "column_B")]
        conditioned = [condition["column"]["name"] for condition in self.conditions]
        return [*filter(None, named), *self.arguments.get("column_list", ()), *conditioned]


Expectations = Callable[[Policy], Sequence[Expect]] | Sequence[Expect] | Expect


def expect(kind: str, **arguments: Any) -> Expect:
    return Expect(kind, arguments)


def among(column: str, values: Iterable[Any]) -> Expect:
    """Like `never` and `between`, it passes over blanks."""
    return expect("ExpectColumnValuesToBeInSet", column=column, value_set=list(values))


def never(column: str, values: Iterable[Any]) -> Expect:
    return expect("ExpectColumnValuesToNotBeInSet", column=column, value_set=list(values))


def between(column: str, least: float | None, most: float | None, **strictly: bool) -> Expect:
    limits = {"min_value": least, "max_value": most, **strictly}
    return expect("ExpectColumnValuesToBeBetween", column=column, **limits)


def true(column: str) -> Expect:
    """Every value of a boolean column is true."""
    return among(column, [True])


def not_null(column: str) -> Expect:
    return expect("ExpectColumnValuesToNotBeNull", column=column)


def null(column: str) -> Expect:
    return expect("ExpectColumnValuesToBeNull", column=column)


def readable(column: str) -> Expect:
    """COLUMN has a value wherever COLUMN_cell, the text that it was read from, is filled."""
    return not_null(column).where_filled(f"{column}_cell")


def equal(a: str, b: str) -> Expect:
    """Two columns agree wherever both are filled."""
    return _pair("ExpectColumnPairValuesToBeEqual", a, b)


def at_least(a: str, b: str) -> Expect:
    return _pair("ExpectColumnPairValuesAToBeGreaterThanB", a, b, or_equal=True)


def over(a: str, b: str) -> Expect:
    return _pair("ExpectColumnPairValuesAToBeGreaterThanB", a, b)


def _pair(kind: str, a: str, b: str, **more: Any) -> Expect:
    return expect(kind, column_A=a, column_B=b, ignore_row_if="either_value_is_missing", **more)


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
    expectations: Expectations
    problem: str
    remedy: str
    column: str = ""
    layout: str = ""  # the policy table whose `columns` maps `column`, such as "responses"
    blocking: bool = True

    def under(self, policy: Policy) -> Sequence[Expect]:
        """Its expectations, with this policy's limits in them."""
        stated = self.expectations(policy) if callable(self.expectations) else self.expectations
        return [stated] if isinstance(stated, Expect) else stated


@dataclass(frozen=True)
class Delivered:
    """An asset that judges delivered rows, with their frame and their layout in the policy."""

    asset: str
    frame: str
    layout: str

    def rule(
        self,
        name: str,
        description: str,
        expectations: Expectations,
        column: str,
        problem: str,
        remedy: str,
        *,
        frame: str = "",
        blocking: bool = True,
    ) -> Rule:
        """A rule on every row, whose message names the file, row and column."""
        assets, frame, problem = (self.asset,), frame or self.frame, f"{LOCATED}: {problem}."
        return Rule(
            name,
            assets,
            description,
            frame,
            expectations,
            problem,
            remedy,
            column,
            self.layout,
            blocking,
        )

    def id_present(self, column: str, otherwise: str = "", frame: str = "") -> Rule:
        return self.rule(
            f"{column}_present",
            f"Every row has its {column}.",
            not_null(column),
            column,
            "the id is blank",
            "Fill it in, or remove the row if it is a note or a total." + otherwise,
            frame=frame,
        )
