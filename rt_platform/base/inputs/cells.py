"""What delivered cells mean. Each parser reads a column's distinct values, not its rows."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from rt_platform.base.inputs import days, decimals
from rt_platform.base.inputs.blanks import BLANKS, NO_VALUE, PADDING
from rt_platform.base.inputs.coded import distinct, holds, matches, recode, spread
from rt_platform.base.policy.layouts import Layout
from rt_platform.base.policy.names import label_key, plain

NUMBER_ADVICE = (
    "Write a plain number or leave the cell blank. In this input's table of policy.toml, `blanks` "
    'lists codes for a missing value, and `decimal`, "point" or "comma", settles what 1,234 is.'
)
DATE_ADVICE = "Write the day first (31/10/2025) or the year first (2025-10-31)."

_TRUTH = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), 1.0),
    **dict.fromkeys(("false", "f", "no", "n", "0"), 0.0),
}
_MARKS = {**_TRUTH, "correct": 1.0, "incorrect": 0.0}
_UNITS_PER_SECOND = {"s": 1, "ms": 1000}
_ISO_DURATION = "^P(?:0+Y)?(?:0+M)?(?:#D)?(?:T(?:#H)?(?:#M)?(?:#S)?)?$".replace(
    "#", r"(\d+(?:\.\d+)?)"
)

Layouts = Mapping[str, Layout]  # by `source_file`


class Parsed(NamedTuple):
    """A column's values, null where a cell is blank or unreadable, and which were unreadable."""

    values: pd.Series
    unreadable: pd.Series


def beside_cells(cells: pd.DataFrame, **parsed: Parsed) -> dict[str, pd.Series]:
    """For the rules: each column as it was read, and as COLUMN_cell the text that it came from."""
    columns: dict[str, pd.Series] = {}
    for name, (values, unreadable) in parsed.items():
        columns |= {name: values, f"{name}_cell": cells[name].where(values.notna() | unreadable)}
    return columns


def tidy(texts: pd.Series) -> pd.Series:
    """Text without padding or Excel's guards (`'007`, `="007"`); null where it means blank."""
    if texts.str.contains(r"[^ -~]|^[ '=]| $|_x000").any():  # most columns are clean
        # A workbook's code for a line break survives its conversion to text by some libraries.
        texts = texts.str.replace("_x000[9ADad]_", " ", regex=True)
        texts = texts.str.strip(PADDING).str.replace(r'^="(.*)"$|^\'(\d+)$', r"\1\2", regex=True)
        if texts.str.contains(r"[^\x00-\x7f]").any():
            texts = texts.str.normalize("NFC")
    return texts.mask(texts.str.lower().isin(BLANKS))


def tidy_ids(texts: pd.Series) -> pd.Series:
    """An id that passed through a float, 12345.0, is 12345. Leading zeros stay."""
    return _without_zero_fraction(tidy(texts))


def loose_ids(ids: pd.Series) -> pd.Series:
    """Ids without what retyping changes: case, width, and the zeros before a number."""
    return (
        ids.astype("string")
        .str.normalize("NFKC")
        .str.lower()
        .str.replace(r"^0+(\d+)$", r"\1", regex=True)
    )


def spelt_as(ids: pd.Series, known: pd.Series) -> pd.Series:
    """For each id, the `known` one that differs from it only by retyping, if there is one."""
    known = known.drop_duplicates()
    return loose_ids(ids).map(dict(zip(loose_ids(known), known, strict=True)))


def numbers(frame: pd.DataFrame, column: str, layouts: Layouts) -> Parsed:
    """Finite numbers. The decimal mark is settled for each `source_file` on its own."""
    marks = {file: layout.decimal for file, layout in layouts.items()}
    return _parsed(decimals.read(frame[column], frame["source_file"], marks), frame[column])


def scores(frame: pd.DataFrame, column: str, layouts: Layouts) -> Parsed:
    """Numbers, with TRUE, Yes, Correct and 100% as 1 and their opposites as 0."""
    marks = distinct(frame[column]).astype("string").str.lower().map(_MARKS).astype(float)
    values, is_percent = _numbers_less(r"\s*%$", frame, column, layouts)
    if is_percent.any():
        values = values.mask(is_percent, (values / 100).round(12))  # 0.7 / 100 is not 0.007
    return _parsed(np.fmax(values, spread(marks, frame[column], np.nan)), frame[column])


def percentiles(frame: pd.DataFrame, column: str, layouts: Layouts) -> Parsed:
    """43, 43% or 43rd. `>99` and `<1` are read as the middle of what they allow."""
    values, _ = _numbers_less(r"^[<>≤≥]=?\s*|\s*(%|\+|st|nd|rd|th)$", frame, column, layouts)
    over, under = matches(frame[column], r"[>≥].*|.*\+"), matches(frame[column], "[<≤].*")
    values = values.mask(over, (values.where(values >= 99) + 100) / 2)
    return _parsed(values.mask(under, values.where(values <= 1) / 2), frame[column])


def _numbers_less(
    signs: str, frame: pd.DataFrame, column: str, layouts: Layouts
) -> tuple[pd.Series, np.ndarray]:
    """Numbers without the signs that this pattern finds, and which had any."""
    is_signed = matches(frame[column], f".*(?:{signs}).*")
    if is_signed.any():
        bare = recode(frame[column], lambda texts: texts.str.replace(signs, "", regex=True))
        frame = frame.assign(**{column: bare})
    return numbers(frame, column, layouts).values, is_signed


def labelled(
    frame: pd.DataFrame, column: str, layouts: Layouts, labels: Mapping[str, int]
) -> Parsed:
    """The number of each label, even of one that is a numeral, and any other number as it is."""
    meanings = {label_key(label): number for label, number in labels.items()}
    texts = _without_zero_fraction(distinct(frame[column]).astype("string"))
    meant = spread([meanings.get(label_key(text), np.nan) for text in texts], frame[column], np.nan)
    values = numbers(frame, column, layouts).values
    return _parsed(np.where(np.isnan(meant), values, meant), frame[column])


def seconds(frame: pd.DataFrame, column: str, layouts: Layouts) -> Parsed:
    """Durations: numbers in the `rt_unit` of each file's layout, h:mm:ss, or ISO's PT1M5.5S."""
    texts = distinct(frame[column]).astype("string")
    clocks = texts[texts.str.contains(":", regex=False)]
    parts = clocks.str.extract(r"^(\d+):([0-5]\d):(\d\d+(?:\.\d+)?)$").astype(float)
    elapsed = (parts[0] * 3600 + parts[1] * 60 + parts[2]).reindex(texts.index)
    periods = texts[texts.str.match(r"[Pp].*[DHMSdhms]$")].str.replace(",", ".").str.upper()
    spans = periods.str.extract(_ISO_DURATION).astype(float) * [86400, 3600, 60, 1]
    elapsed = elapsed.fillna(spans.sum(axis="columns", min_count=1))
    files = frame["source_file"]
    units = [_UNITS_PER_SECOND[getattr(layouts[file], "rt_unit", "s")] for file in distinct(files)]
    values = numbers(frame, column, layouts).values / spread(units, files, 1)
    return _parsed(np.fmax(values, spread(elapsed, frame[column], np.nan)), frame[column])


def booleans(column: pd.Series) -> Parsed:
    """TRUE, T, Yes, Y or 1, and their opposites, in any case."""
    texts = _without_zero_fraction(distinct(column).astype("string").str.lower())
    truth = spread(texts.map(_TRUTH).astype(np.float32), column, np.float32("nan"))
    return _parsed(pd.arrays.BooleanArray(truth == 1, np.isnan(truth)), column)


def dates(column: pd.Series) -> Parsed:
    """Calendar days, written day first or year first. Any time of day is dropped."""
    found = np.array([days.read(text) for text in distinct(column)], dtype="datetime64[s]")
    return _parsed(spread(found, column, np.datetime64("NaT", "s")), column)


def names(column: pd.Series, aliases: Mapping[str, Iterable[str]], suffix: str = "") -> Parsed:
    """The policy's name for each spelling, which may end in the regular expression `suffix`."""
    meanings = {plain(each): name for name, others in aliases.items() for each in (name, *others)}

    def meaning(text: str) -> str | None:
        spellings = (text, re.sub(r"\.0+$", "", text), re.sub(f"{suffix}$", "", text))
        return next((meanings[key] for key in map(plain, spellings) if key in meanings), None)

    values = recode(column, lambda texts: texts.map(meaning).astype("string"))
    return Parsed(values, column.notna() & values.isna())


def _without_zero_fraction(texts: pd.Series) -> pd.Series:
    # Three zeros could be a group of thousands.
    return texts.str.replace(r"^(\d+)[.,]00?$", r"\1", regex=True)


def _parsed(values: object, column: pd.Series) -> Parsed:
    series = pd.Series(values, index=column.index, name=column.name, copy=False)
    is_written = holds(column, lambda texts: ~texts.str.lower().isin(NO_VALUE))
    return Parsed(series, series.isna() & is_written)
