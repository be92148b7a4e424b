"""The columns to read from one kind of input, and the layouts that a file of it may have."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from rt_platform.base.policy.deliveries import INPUT_COLUMNS, REQUIRED_COLUMNS
from rt_platform.base.policy.layouts import FileLayout, Layout
from rt_platform.base.policy.model import Policy

# The columns that hold numbers, dates or truths. The rest hold ids and labels.
MEASURES = (
    *("score", "rt", "position", "attempt", "is_attempted", "is_practice", "rating", "rated_on"),
    *("scale_score", "percentile", "se", "tested_on", "enrolled_on", "left_on"),
)
_CONDITIONS = {"files", "title", "wide"}


def captures(found: re.Match[str] | None) -> dict[str, str]:
    """The columns' values in a match. A group that matched nothing gives none."""
    groups = found.groupdict() if found else {}
    return {name: text.strip() for name, text in groups.items() if text and text.strip()}


def search(pattern: str, text: str) -> re.Match[str] | None:
    # macOS writes an accent in a file's name as a character of its own.
    return re.search(pattern, unicodedata.normalize("NFC", text), re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Wanted:
    """`kind` is the input's table in the policy, and `layout` holds that table's keys."""

    layout: Layout
    kind: str
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    # Optional columns whose faults the caller reports, since they must not refuse the file.
    lenient: tuple[str, ...] = ()
    # Columns in which no word means a blank: Na and Nan are children's names.
    verbatim: tuple[str, ...] = ()
    # Under one of the input's `layouts`: which, from 1, and what it took from names.
    number: int = 0
    entry: FileLayout = field(default_factory=FileLayout)
    captured: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, kind: str, policy: Policy) -> Self:
        """All the columns of one kind of input. No fault in a time may refuse a file."""
        subgroups = policy.responses.subgroups if kind in ("responses", "roster") else []
        optional = (*INPUT_COLUMNS[kind], *subgroups)
        return cls(getattr(policy, kind), kind, REQUIRED_COLUMNS[kind], optional, lenient=("rt",))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.required, *self.optional)))

    @property
    def wide(self) -> Mapping[str, str]:
        return getattr(self.entry, "wide", {})

    @property
    def where(self) -> str:
        """Where the policy describes the file, in the words of a message."""
        if self.number:
            return f"in layout {self.number} of [[{self.kind}.layouts]]"
        return f"under [{self.kind}]"

    def label(self, name: str) -> str:
        headers = self.layout.headers(name)
        quoted = " or ".join(f'"{header}"' for header in headers)
        return name if headers == [name] else f"{name} ({quoted})"

    def candidates(self, file: str) -> Iterator[Self]:
        """Each layout whose `files` a name matches, in order, and last the input's own keys."""
        for number, entry in enumerate(getattr(self.layout, "layouts", []), start=1):
            if found := search(entry.files or "", file):
                keys = entry.model_dump(exclude=_CONDITIONS, exclude_none=True)
                for table in ("columns", "constants", "keep"):
                    keys[table] = getattr(self.layout, table) | keys[table]
                layout = self.layout.model_copy(update=keys)
                yield replace(
                    self, layout=layout, number=number, entry=entry, captured=captures(found)
                )
        yield self
