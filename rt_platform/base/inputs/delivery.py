"""One reader for every kind of input. Columns that were not asked for are never kept."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd
import pyarrow as pa

from rt_platform.base.inputs import limits
from rt_platform.base.inputs.batch import SOURCE_COLUMN, Source
from rt_platform.base.inputs.cells import tidy, tidy_ids
from rt_platform.base.inputs.coded import in_use, matches, recode
from rt_platform.base.inputs.delimited import read_delimited
from rt_platform.base.inputs.header import Header
from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.inputs.parquet import read_parquet
from rt_platform.base.inputs.unpacking import Part, opening, unpacked
from rt_platform.base.inputs.wanted import Wanted
from rt_platform.base.inputs.workbook import read_workbook
from rt_platform.base.policy.layouts import Layout
from rt_platform.base.schema.columns import ORIGIN
from rt_platform.errors import InputError

READERS: dict[str, Callable[[Part, Wanted], list[Source]]] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".xlsx": read_workbook,
    ".parquet": read_parquet,
}
_REFUSALS_SHOWN = 10
_CODED = pa.dictionary(pa.int32(), pa.string())

# What no id looks like, with the cause and the remedy.
_NO_ID = {
    r"\d([.,]\d+)?[eE]\+\d+": "the id has become a rounded number, so digits may be lost. "
    "Export it again, with the column formatted as text.",
    r"#[A-Z/0]+[!?]|#+|`+": "the cell holds no id, but a spreadsheet's error or stray marks. "
    "Put the id in its place, or remove the row.",
}
_NO_ID_IN = {
    # A withdrawal list has no other column to give these away.
    "student_id": {
        r"[\w.-]+( *[\t\r\n;|,] *[\w.-]*)+": "the cell holds a separator or a line break, so it "
        "is several ids, a name or a formatted number. Give each id its own row, as plain text.",
        r"(?i:(grand |sub-?)?totals?|sum|average):?": "the row is a total, not a student. "
        "Remove it.",
    },
    # A school's name may have a comma too, but then with a space, and between words.
    "school_id": {
        r"[\w.-]+([;|,][\w.-]+)+|[\w.-]*\d[\w.-]*([;|,] *[\w.-]*\d[\w.-]*)+": "the cell lists "
        "several schools. Give the one that the child attends, or if the row is not a child's, "
        "leave it out with `keep` in policy.toml.",
    },
}


@dataclass(frozen=True)
class Delivery:
    """The wanted columns as categorical text, with `source_file` and `source_row`.

    Rows are in the order of files and then of rows. Blank cells, and optional columns that a
    file lacks, are null. Responses also have `source_column`, null unless the file is wide.
    """

    rows: pd.DataFrame
    headers: dict[str, Header]  # by `source_file`, for those with no rows too
    unended: list[str]  # text files that stop without a line end
    not_kept: pd.DataFrame  # the places of the rows that a layout's `keep` leaves out

    @property
    def layouts(self) -> dict[str, Layout]:
        return {name: header.wanted.layout for name, header in self.headers.items()}

    @property
    def unfound(self) -> pd.DataFrame:
        """For each file, the optional columns that lack the header which the policy gives."""
        lacking = (
            header.wanted.layout.columns.keys()
            - {*header.held, *header.values, *header.wanted.lenient}
            for header in self.headers.values()
        )
        listed = [", ".join(sorted(names)) or None for names in lacking]
        return pd.DataFrame({"source_file": list(self.headers), "unfound": listed}, dtype="str")

    def lacking(self, column: str) -> list[str]:
        """The files that have neither the column nor a value for it."""
        return [name for name, h in self.headers.items() if column not in {*h.held, *h.values}]


class Refusals(InputError):
    """All that cannot be read in a delivery, so that one run names all that needs mending."""

    def __init__(self, each: Sequence[InputError]) -> None:
        more = len(each) - _REFUSALS_SHOWN
        lines = [*map(str, each[:_REFUSALS_SHOWN]), *([f"And {more} more files."] * (more > 0))]
        super().__init__("\n".join(lines))
        self.each = each


def read_delivery(
    files: Sequence[SourceFile],
    layout: Layout,
    kind: str,
    required: Sequence[str],
    optional: Sequence[str] = (),
) -> pd.DataFrame:
    """The rows alone. `kind` is the layout's table in the policy, for the text of errors."""
    return read_files(files, Wanted(layout, kind, tuple(required), tuple(optional))).rows


def read_files(
    files: Sequence[SourceFile], wanted: Wanted, passed_over: Collection[str] = ()
) -> Delivery:
    """Read the files, less any file or archive's member whose name is to be passed over."""
    sources: list[Source] = []
    refusals: list[InputError] = []
    for file in (file for file in files if file.name not in passed_over):
        try:
            with unpacked(file) as parts:
                used = [part for part in parts if part.name not in passed_over]
                _hold_lines(file, used)
                for part in used:
                    try:
                        sources += read_part(part, wanted)
                    except InputError as refusal:
                        refusals.append(refusal)
        except InputError as refusal:
            refusals.append(refusal)
    if refusals:
        raise Refusals(refusals)
    rows = _stack(sources, wanted)
    is_kept = np.concatenate([np.ones(0, bool), *(b.is_kept for s in sources for b in s.batches)])
    delivery = Delivery(
        rows if is_kept.all() else _in_use(rows[is_kept]),
        {source.name: source.header for source in sources},
        [source.name for source in sources if not source.is_ended],
        _in_use(rows.loc[~is_kept, rows.columns.intersection([*ORIGIN, SOURCE_COLUMN])]),
    )
    _refuse_damaged_ids(delivery, wanted)
    return delivery


def _in_use(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.reset_index(drop=True)
    return rows.assign(**{name: in_use(rows[name]) for name in rows.select_dtypes("category")})


def _hold_lines(file: SourceFile, parts: list[Part]) -> None:
    """An archive's text files share one limit. A member's own fault is named as it is read."""
    n_lines = 0
    for part in (part for part in parts if part.is_text and len(parts) > 1):
        with suppress(InputError), opening(part.name):
            n_lines += max(part.lines[0] - limits.MAX_HEADER_ROW, 0)
        limits.hold_rows(file.name, n_lines)


def read_part(part: Part, wanted: Wanted) -> list[Source]:
    if part.suffix not in READERS:
        raise InputError(
            f"{part.name}: only {', '.join(READERS)} files can be read, as they are or in one "
            ".gz or .zip. Save it as one of those, or take it out of the inbox."
        )
    with opening(part.name):
        return READERS[part.suffix](part, wanted)


def _stack(sources: list[Source], wanted: Wanted) -> pd.DataFrame:
    columns = {
        name: recode(_column(sources, name), tidy_ids if name.endswith("_id") else tidy)
        for name in wanted.names
        if name not in wanted.verbatim
    }
    columns |= {name: _column(sources, name) for name in wanted.verbatim}
    files = _joined([_repeated([s.name for s in sources], [s.n_rows for s in sources])])
    numbers = [batch.rows for source in sources for batch in source.batches]
    columns["source_file"] = recode(files, lambda names: names)
    columns["source_row"] = pd.Series(np.concatenate([np.empty(0, dtype=np.int64), *numbers]))
    if "item_id" in wanted.names:
        letters = _column(sources, SOURCE_COLUMN)
        columns[SOURCE_COLUMN] = recode(letters, lambda texts: texts.mask(texts == ""))
    return pd.DataFrame(columns, copy=False)


def _column(sources: list[Source], name: str) -> pd.Series:
    parts = []
    for has_it, run in groupby(sources, lambda s: bool(s.batches) and name in s.batches[0].columns):
        some = list(run)
        if has_it:
            parts += [batch.columns[name] for source in some for batch in source.batches]
        else:
            texts = [source.header.values.get(name, "") for source in some]
            parts.append(_repeated(texts, [source.n_rows for source in some]))
    return _joined(parts)


def _repeated(texts: list[str], lengths: list[int]) -> pa.DictionaryArray:
    coded = pa.array(texts, pa.string()).dictionary_encode()
    indices = np.repeat(coded.indices.to_numpy(), lengths)
    return pa.DictionaryArray.from_arrays(indices, coded.dictionary, safe=False)


def _joined(parts: list[pa.DictionaryArray]) -> pd.Series:
    return pa.chunked_array([part for part in parts if len(part)], _CODED).to_pandas()


def _refuse_damaged_ids(delivery: Delivery, wanted: Wanted) -> None:
    for name in (name for name in wanted.names if name.endswith("_id")):
        patterns = _NO_ID | _NO_ID_IN.get(name, {})
        for pattern, problem in patterns.items():
            damaged = matches(delivery.rows[name], pattern)
            if damaged.any():
                first = delivery.rows.iloc[damaged.argmax()]
                label = delivery.headers[first.source_file].wanted.label(name)
                raise InputError(
                    f"{first.source_file}, row {first.source_row}, column {label}: "
                    f"{problem} Rows like it: {damaged.sum():,}."
                )
