"""A table is declared once; its Arrow schema, metadata, basic checks and docs follow from that."""

from dataclasses import dataclass, replace
from typing import Literal, Self

Kind = Literal["text", "integer", "number", "boolean", "date"]


@dataclass(frozen=True)
class Column:
    """One column. A missing number is stored as null, never as NaN."""

    name: str
    kind: Kind
    meaning: str
    nullable: bool = False
    minimum: float | None = None
    maximum: float | None = None
    allowed: tuple[str, ...] = ()
    may_be_infinite: bool = False
    # Column lineage, as (table, column). A column that an input has by the same name needs none.
    derived_from: tuple[tuple[str, str], ...] = ()

    def optional(self) -> Self:
        """The same column in a table where it may be blank."""
        return replace(self, nullable=True)

    def using(self, table: str, *columns: str) -> Self:
        """The same column, marked as computed from these columns of an input."""
        return replace(self, derived_from=(*self.derived_from, *((table, c) for c in columns)))


@dataclass(frozen=True)
class Table:
    """A stored table, named `ASSET` or `ASSET.PART`.

    Rows are stored sorted by `key`, which is unique, so equal content gives equal digests.
    The partition's own columns (`term`, `cohort` and `year_level`, or `year`) need no
    declaration: the loader adds those that the table lacks.
    """

    name: str
    grain: str
    key: tuple[str, ...]
    columns: tuple[Column, ...]
    # For tables with a row per response: text columns load as sorted pandas categoricals.
    dictionary_encoded: bool = False
    # Undeclared columns, which the policy names as subgroups, are kept as text.
    unjudged: bool = False  # its ids are from rows that failed a gate, or were set aside
    has_subgroups: bool = False
    # Stored even when a gate rejects the asset, to show why. Never for a table with ids.
    kept_when_rejected: bool = False

    @property
    def asset(self) -> str:
        return self.name.partition(".")[0]

    @property
    def column_names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)
