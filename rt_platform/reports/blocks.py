"""What a section is made of. A plain string is a paragraph."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

from markupsafe import Markup

from rt_platform.reports import canvas
from rt_platform.reports.cells import Cell
from rt_platform.reports.charts import Chart

# A longer word may be broken, so that no name of a user's can push a table off the paper.
LONGEST_WORD = 24
LONGEST_UNWRAPPED = 14
VALUE_WIDTH, CHARACTERS_ACROSS = 8, 112  # of a value, and of a table on paper
MOST_COLUMNS_ON_A_PHONE = 3
_ANSWER_NOTES = ("answer", "answer_grounds", "answer_actions", "answer_status")


Entries = list[Cell | str]  # one row of a table


class Row(NamedTuple):
    labels: list[Cell]
    values: list[Cell]
    remarks: list[Cell]
    repeats: int  # leading labels that the row above has too
    starts_group: bool


@dataclass(frozen=True)
class Table:
    """Each row holds its labels, then right-aligned values, then remarks."""

    kind: ClassVar = "table"
    caption: str
    labels: Sequence[str]
    values: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    remarks: Sequence[str] = ()
    note: str = ""
    export: str = ""  # the stored tables that have its figures, with spaces between
    number: int = 0
    commands: Sequence[str] = ()  # that export them

    @property
    def aside_lengths(self) -> list[int]:
        """The longest aside in each column of values. Room for it keeps the values in line."""
        columns = range(len(self.labels), len(self.labels) + len(self.values))
        return [max(len(_as_cell(row[at]).aside) for row in self.rows) for at in columns]

    @property
    def is_crowded(self) -> bool:
        """Whether asides must go under their values for the table to fit the paper."""
        room = LONGEST_UNWRAPPED * len(self.labels) + VALUE_WIDTH * len(self.values)
        return sum(self.aside_lengths) + room > CHARACTERS_ACROSS

    @property
    def is_wide(self) -> bool:
        """Whether a phone must set out each row as a block."""
        return bool(self.remarks) or len(self.labels) + len(self.values) > MOST_COLUMNS_ON_A_PHONE

    def laid_out(self) -> Iterator[Row]:
        first, last = len(self.labels), len(self.labels) + len(self.values)
        above: list[Cell] = []
        for row in self.rows:
            cells = [_as_cell(entry) for entry in row]
            repeats = max(n for n in range(first) if cells[:n] == above[:n])
            yield Row(cells[:first], cells[first:last], cells[last:], repeats, not repeats)
            above = cells


def _as_cell(entry: Cell | str) -> Cell:
    if isinstance(entry, Cell):
        return entry
    if len(entry) <= LONGEST_UNWRAPPED:
        return Cell(entry, tone="whole")
    long = any(len(word) > LONGEST_WORD for word in entry.split())
    return Cell(entry, tone="breakable" if long else "")


@dataclass(frozen=True)
class Figure:
    kind: ClassVar = "figure"
    title: str
    reading: str  # how to read it
    chart: Chart
    number: int = 0

    @property
    def caption(self) -> str:
        return f"{self.title}. {self.reading}"

    @property
    def is_empty(self) -> bool:
        return self.chart.data.empty or bool(self.chart.data["value"].isna().all())

    @property
    def alternative(self) -> str:
        return f"{self.title}. {self.chart.describe()}"

    def svg(self) -> Markup:
        return canvas.svg(self.chart, f"figure-{self.number}")


@dataclass(frozen=True)
class Notice:
    kind: ClassVar = "notice"
    title: str
    text: str
    tone: str = "caution"


@dataclass(frozen=True)
class Subheading:
    kind: ClassVar = "subheading"
    text: str


@dataclass(frozen=True)
class Finding:
    """A line of the page's opening, which links to the section that gave it."""

    claim: str
    grounds: str
    established: bool = True
    leads: bool = False  # it answers the page's main question, and goes first
    of_all: bool = False  # it speaks of every term or fit, so a blocked one leaves it open


@dataclass(frozen=True)
class Answer:
    """The answer to a page's one question, which stands above its findings."""

    headline: str
    grounds: str
    actions: Sequence[str]
    status: str  # met, not_met or no_evidence

    def as_notes(self) -> dict[str, str]:
        """For the receipt, from which the index reads it."""
        fields = self.headline, self.grounds, "\n".join(self.actions), self.status
        return dict(zip(_ANSWER_NOTES, fields, strict=True))

    @classmethod
    def from_notes(cls, notes: Mapping[str, object]) -> Self | None:
        if not notes.keys() >= set(_ANSWER_NOTES):
            return None
        headline, grounds, actions, status = (str(notes[name]) for name in _ANSWER_NOTES)
        return cls(headline, grounds, actions.splitlines(), status)


@dataclass(frozen=True)
class Code:
    """Lines to copy, under a title."""

    kind: ClassVar = "code"
    title: str
    text: str


def open_question(claim: str, grounds: str, *, leads: bool = False) -> Finding:
    return Finding(claim, grounds, established=False, leads=leads)


Block = str | Table | Figure | Notice | Subheading | Code | Finding
Blocks = Iterator[Block | None]  # None stands for a figure whose table is absent
