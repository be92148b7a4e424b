"""Reading .csv and .tsv files."""

import codecs
import csv
import io
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from typing import TextIO

from rt_platform.base.inputs import limits
from rt_platform.base.inputs.batch import Source
from rt_platform.base.inputs.grid import batches
from rt_platform.base.inputs.header import Header, accept, best_header, under_first_layout
from rt_platform.base.inputs.unpacking import Part
from rt_platform.base.inputs.wanted import Wanted
from rt_platform.errors import InputError

SEPARATORS = ",;\t|"
# A longer line is past one limit or the other, so no more of it need be read.
_MAX_LINE = limits.MAX_COLUMNS * (limits.MAX_CELL_CHARACTERS + 4)


def read_delimited(part: Part, wanted: Wanted) -> list[Source]:
    n_lines, is_ended = part.lines
    header = under_first_layout(wanted.candidates(part.name), partial(_header, part))
    accept(header, part.name)
    limits.hold_rows(part.name, n_lines - header.row, len(header.items))
    with closing(_rows(part, header.wanted, header.separator, strict=True)) as rows:
        return [Source(part.name, header, list(batches(rows, header, part.name)), is_ended)]


def _header(part: Part, wanted: Wanted) -> Header:
    """The separator is the one under which the header has our columns."""
    headers, refusals = [], []
    for separator in SEPARATORS:
        try:
            with closing(_rows(part, wanted, separator, strict=False)) as rows:
                headers.append(best_header(wanted, islice(rows, limits.MAX_HEADER_ROW), separator))
        except InputError as refusal:
            refusals.append(refusal)
    if refusals and not any(header.places for header in headers):
        raise max(refusals, key=lambda refusal: isinstance(refusal, limits.TooWide))
    return max(headers, key=lambda header: (header.fit, len(header.cells)))


def _rows(
    part: Part, wanted: Wanted, separator: str, *, strict: bool
) -> Generator[list[str], None, None]:
    encoding = wanted.layout.encoding
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    row, most = 0, limits.MAX_COLUMNS
    try:
        with io.TextIOWrapper(part.open(), encoding=codec, newline="") as text:
            lines = _lines(text, part.name, wanted)
            for cells in csv.reader(
                lines, delimiter=separator, skipinitialspace=True, strict=strict
            ):
                row += 1
                if len(cells) > most:
                    raise limits.too_wide(f"{part.name}, row {row}")
                yield cells
    except UnicodeError:
        raise InputError(
            f"{part.name}: it is not {encoding} text. Save it as CSV UTF-8, or set `encoding` "
            f'{wanted.where} in policy.toml, such as encoding = "cp1252" or "utf-16".'
        ) from None
    except csv.Error as error:
        place = f"{part.name}, row {row + 1}"
        if "field limit" in str(error):
            raise limits.too_long(place) from None
        raise InputError(
            f"{place}: a quotation mark is out of place or never closed. If the file was cut "
            'short, copy it again; a quotation mark within a cell must be doubled ("").'
        ) from None


def _lines(text: TextIO, name: str, wanted: Wanted) -> Iterator[str]:
    for line in iter(partial(text.readline, _MAX_LINE), ""):
        if "\0" in line:
            raise InputError(
                f"{name}: it holds zero bytes, so it is half-copied, or not "
                f"{wanted.layout.encoding} text. Copy it again, or set `encoding` "
                f'{wanted.where} in policy.toml, such as encoding = "utf-16-le".'
            )
        yield line
