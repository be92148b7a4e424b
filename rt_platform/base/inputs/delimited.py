"""Reading .csv and .tsv files.

Arrow splits text several times faster than Python's csv module, but passes over a quotation mark
that is out of place. So it gets each stretch in which a line is plainly a row, and the module
gets the rest of a file from the first stretch that is not so.
"""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, islice
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from rt_platform.base.inputs import limits
from rt_platform.base.inputs.batch import Batch, Source
from rt_platform.base.inputs.grid import batch_of, batches
from rt_platform.base.inputs.header import Header, accept, best_header, under_first_layout
from rt_platform.base.inputs.unpacking import Part
from rt_platform.base.inputs.wanted import Wanted
from rt_platform.errors import InputError

SEPARATORS = ",;\t|"
STRETCH_CHARACTERS = 2**22
_MAX_LINE = 2**25


def read_delimited(part: Part, wanted: Wanted) -> list[Source]:
    n_lines, is_ended = part.lines
    header = under_first_layout(wanted.candidates(part.delivered), partial(_header, part))
    accept(header, part.name)
    limits.hold_rows(part.name, n_lines - header.row, len(header.items))
    with _text(part, header.wanted) as text:
        return [Source(part.name, header, list(_batches(text, header, part.name)), is_ended)]


def _header(part: Part, wanted: Wanted) -> Header:
    """The separator is the one under which the header has our columns."""
    headers, refusals = [], []
    for separator in SEPARATORS:
        try:
            with _text(part, wanted) as text:
                rows = _rows(_lines(text), 1, separator, part.name, wanted, strict=False)
                headers.append(best_header(wanted, islice(rows, limits.MAX_HEADER_ROW), separator))
        except InputError as refusal:
            refusals.append(refusal)
            continue
        if headers[-1].is_complete and len(headers[-1].places) > 1:
            return headers[-1]
    if refusals and not any(header.places for header in headers):
        raise max(refusals, key=lambda refusal: isinstance(refusal, limits.TooWide))
    return max(headers, key=lambda header: (header.fit, len(header.cells)))


def _batches(text: TextIO, header: Header, file: str) -> Iterator[Batch]:
    rows = partial(_rows, separator=header.separator, file=file, wanted=header.wanted, strict=True)
    row = 1 + len(list(islice(rows(_lines(text), 1), header.row)))
    while stretch := text.read(STRETCH_CHARACTERS) + text.readline(_MAX_LINE):
        if not (columns := _split(stretch, header)):
            rest = chain(io.StringIO(stretch, newline=""), _lines(text))
            yield from batches(rows(rest, row), row, header, file)
            return
        yield batch_of(columns, row, header, file)
        row += len(columns[0])


def _split(stretch: str, header: Header) -> list[pa.Array]:
    """Its columns, if each line is a row as wide as the header, and only whole cells are quoted."""
    separator = re.escape(header.separator)
    cell = rf'(?:"(?:[^"\r\n]|"")*"|[^"\r\n{separator}]*)'
    is_plain = "\0" not in stretch and len(stretch) < _MAX_LINE
    if is_plain and '"' in stretch:
        whole = rf"\A{cell}(?:[{separator}\r\n]{cell})*\z"
        is_plain = pc.match_substring_regex(pa.scalar(stretch, pa.string()), whole).as_py()
    if is_plain:
        names, content = [str(place) for place in range(len(header.cells))], stretch.encode()
        with suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                pa.BufferReader(content),
                pyarrow.csv.ReadOptions(
                    column_names=names, use_threads=False, block_size=len(content) + 1
                ),
                pyarrow.csv.ParseOptions(delimiter=header.separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), check_utf8=False
                ),
            )
            return [column.chunk(0) for column in table.combine_chunks().columns]
    return []


@contextmanager
def _text(part: Part, wanted: Wanted) -> Iterator[TextIO]:
    encoding = wanted.layout.encoding
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    try:
        with io.TextIOWrapper(part.open(), encoding=codec, newline="") as text:
            yield text
    except UnicodeError:
        raise InputError(
            f"{part.name}: it is not {encoding} text. Save it as CSV UTF-8, or set `encoding` "
            f'{wanted.where} in policy.toml, such as encoding = "cp1252" or "utf-16".'
        ) from None


def _lines(text: TextIO) -> Iterator[str]:
    return iter(partial(text.readline, _MAX_LINE), "")


def _rows(
    lines: Iterable[str], row: int, separator: str, file: str, wanted: Wanted, *, strict: bool
) -> Iterator[list[str]]:
    """`row` is the number of the first."""

    def sound(line: str) -> str:
        if "\0" in line:
            raise InputError(
                f"{file}: it holds zero bytes, so it is half-copied, or not "
                f"{wanted.layout.encoding} text. Copy it again, or set `encoding` "
                f'{wanted.where} in policy.toml, such as encoding = "utf-16-le".'
            )
        if len(line) >= _MAX_LINE:
            raise limits.too_large(f"{file}, row {row}", f"{_MAX_LINE:,} characters in a line")
        return line

    reader = csv.reader(
        map(sound, lines), delimiter=separator, skipinitialspace=True, strict=strict
    )
    try:
        for cells in reader:
            if len(cells) > limits.MAX_COLUMNS:
                raise limits.too_wide(f"{file}, row {row}")
            yield cells
            row += 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise limits.too_long(f"{file}, row {row}") from None
        raise InputError(
            f"{file}, row {row}: a quotation mark is out of place or never closed. If the file was "
            'cut short, copy it again; a quotation mark within a cell must be doubled ("").'
        ) from None
