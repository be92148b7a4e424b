"""How delivered files are laid out."""

import io
import re
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from rt_platform.base.policy.names import label_key
from rt_platform.base.policy.section import Section, Text


def _is_a_text_encoding(encoding: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    except LookupError:
        raise ValueError("must be a text encoding, such as utf-8, cp1252 or utf-16") from None
    return encoding


def _students_differ(constants: dict[str, object]) -> dict[str, object]:
    if "student_id" in constants:
        raise ValueError("student_id cannot be a constant; name its header under columns")
    return constants


def _is_a_pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"it is not a regular expression: {error}") from None
    return pattern


def _as_texts(values: object) -> object:
    """One value or several, each as a cell would hold it."""
    several = values if isinstance(values, list) else [values]
    return [str(each).lower() if isinstance(each, int | float) else each for each in several]


Cells = Annotated[list[str], BeforeValidator(_as_texts)]
Keep = dict[Text, Annotated[Cells, Field(min_length=1)]]
Blanks = Cells | dict[str, Cells]
Encoding = Annotated[str, AfterValidator(_is_a_text_encoding)]
Decimal = Literal["auto", "point", "comma"]
TimeUnit = Literal["s", "ms"]
Pattern = Annotated[str, Field(min_length=1), AfterValidator(_is_a_pattern)]
Texts = Annotated[list[Text], Field(min_length=1)]
Constants = Annotated[dict[str, str | int | float | bool], AfterValidator(_students_differ)]
# The columns in which a wide file's items can differ from one another.
ItemColumn = Literal["score", "rt", "position", "is_attempted", "is_practice"]
ITEM_COLUMNS = get_args(ItemColumn)


def captured_by(pattern: object) -> list[str]:
    """The columns to which a pattern's named groups give values."""
    return list(re.compile(pattern).groupindex) if isinstance(pattern, str) else []


class Layout(Section):
    """How one kind of file is read."""

    encoding: Encoding = "utf-8"
    """The text encoding of .csv and .tsv files, such as utf-8, cp1252 or utf-16."""
    decimal: Decimal = "auto"
    """The decimal mark: point, comma, or auto, which refuses a column that could be either."""
    sheets: Texts | Pattern | None = None
    """The sheets of a workbook to read, as a list of names or a pattern; else all with data."""
    columns: dict[str, Text | Texts] = {}
    """Our column name = the export's header, or a list of them: student_id = "Identifier"."""
    constants: Constants = {}
    """A fixed value to stand in for an absent column, such as year_level = "foundation"."""
    keep: Keep = {}
    """A header = its values in the rows to read, such as role = "student". Others are left out."""
    blanks: Blanks = []
    """Codes that mean an empty cell, such as ["-99", "-98"], or by column: {score = ["9"]}."""

    def blanks_in(self, column: str) -> list[str]:
        return self.blanks.get(column, []) if isinstance(self.blanks, dict) else self.blanks

    def headers(self, column: str) -> list[str]:
        """The headers that stand for one of our columns."""
        headers = self.columns.get(column, column)
        return [headers] if isinstance(headers, str) else headers


class FileLayout(Section):
    """The keys of the files that its patterns match. They apply over the input's own."""

    files: Pattern | None = None
    """A pattern to find in FOLDER/NAME. A named group is a column's value."""
    title: Pattern | None = None
    """The same, in the rows above the header."""
    sheets: Texts | Pattern | None = None
    """The sheets to read, as a list of names or a pattern."""
    encoding: Encoding | None = None
    """These files' text encoding."""
    decimal: Decimal | None = None
    """Their decimal mark."""
    columns: dict[str, Text | Texts] = {}
    """Their headers, where those differ from the input's."""
    constants: Constants = {}
    """Their fixed values."""
    keep: Keep = {}
    """A header = its values in their rows to read."""
    blanks: Blanks | None = None
    """Their codes for an empty cell, in place of the input's."""


class ResponseLayout(FileLayout):
    rt_unit: TimeUnit | None = None
    """The unit of their times."""
    wide: dict[ItemColumn, Pattern] = {}
    """Where a row is a child: patterns for the items' headers, score = '(?P<item_id>.+) score'."""

    @field_validator("wide")
    @classmethod
    def _patterns_name_the_item(cls, wide: dict[ItemColumn, str]) -> dict[ItemColumn, str]:
        if wide and "score" not in wide:
            raise ValueError("it needs a pattern for score")
        for column, pattern in wide.items():
            if "item_id" not in captured_by(pattern):
                raise ValueError(f"the pattern for {column} needs a group (?P<item_id>...)")
            if extra := set(captured_by(pattern)) - set(captured_by(wide["score"])):
                raise ValueError(f"the pattern for score must capture {min(extra)} too")
        return wide


class Layouts(Layout):
    """An input whose files need not all be laid out alike."""

    layouts: list[FileLayout] = []
    """Layouts of their own for some files. The first that matches a file applies."""


class Ratings(Layouts):
    labels: dict[Text, int] = {}
    """A rating as it is typed = its number, where 1 is the lowest, such as "Well below" = 1."""

    @model_validator(mode="after")
    def _labels_differ(self) -> Self:
        if len({(label_key(label), n) for label, n in self.labels.items()}) != len(
            set(map(label_key, self.labels))
        ):
            raise ValueError("two labels differ only in case or spacing, and have two numbers")
        return self


class Enrolments(Layouts):
    in_order_of_enrolment: bool = False
    """Whether a child's later row is their later enrolment, where enrolled_on does not say."""
    names: list[Text] = []
    """Headers to print in workbooks, such as ["Given name", "Family name"]. No name is stored."""
