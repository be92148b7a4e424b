"""Reading .csv and .tsv files."""

import codecs
import csv
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from typing import TextIO

from rt_platform.base.inputs.grid import Batch, batches
from rt_platform.base.inputs.header import Header, Wanted
from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.inputs.limits import (
    MAX_CELL_CHARACTERS,
    MAX_COLUMNS,
    MAX_HEADER_ROW,
    too_long,
)
from rt_platform.errors import InputError

SUFFIXES = (".csv", ".tsv")
SEPARATORS = ",;\t|"
# A longer line is past one limit or the other, so no more of it need be read.
_MAX_LINE = MAX_COLUMNS * (MAX_CELL_CHARACTERS + 4)


def read_delimited(file: SourceFile, wanted: Wanted) -> Iterator[Batch]:
    """The separator is the one under which the header has our columns."""
    headers = {separator: _header(file, wanted, separator) for separator in SEPARATORS}
    separator = max(headers, key=lambda mark: (headers[mark].fit, len(headers[mark].cells)))
    header = wanted.accept(headers[separator], file.name)
    with closing(_rows(file, wanted, separator, strict=True)) as rows:
        yield from batches(rows, header, wanted, file.name)


def ends_in_mid_line(file: SourceFile) -> bool:
    """A text file cut within its last cell reads without a fault, and this is the only sign."""
    if file.path.suffix.lower() not in SUFFIXES:
        return False
    with file.path.open("rb") as stream:
        stream.seek(max(file.path.stat().st_size - 4, 0))
        return not stream.read().rstrip(b"\0\x1a").endswith((b"\n", b"\r"))


def _header(file: SourceFile, wanted: Wanted, separator: str) -> Header:
    with closing(_rows(file, wanted, separator, strict=False)) as rows:
        return wanted.best_header(islice(rows, MAX_HEADER_ROW))


def _rows(
    file: SourceFile, wanted: Wanted, separator: str, *, strict: bool
) -> Generator[list[str], None, None]:
    encoding = wanted.layout.encoding
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    row = 0
    try:
        with file.path.open(encoding=codec, newline="") as text:
            lines = _lines(text, file, wanted)
            for cells in csv.reader(
                lines, delimiter=separator, skipinitialspace=True, strict=strict
            ):
                row += 1
                yield cells
    except UnicodeError:
        raise InputError(
            f"{file.name}: it is not {encoding} text. Save it as CSV UTF-8, or set `encoding` "
            f'under [{wanted.kind}] in policy.toml, such as encoding = "cp1252" or "utf-16".'
        ) from None
    except csv.Error as error:
        place = f"{file.name}, row {row + 1}"
        if "field limit" in str(error):
            raise too_long(place) from None
        raise InputError(
            f"{place}: a quotation mark is out of place or never closed. If the file was cut "
            'short, copy it again; a quotation mark within a cell must be doubled ("").'
        ) from None


def _lines(text: TextIO, file: SourceFile, wanted: Wanted) -> Iterator[str]:
    for line in iter(partial(text.readline, _MAX_LINE), ""):
        if "\0" in line:
            raise InputError(
                f"{file.name}: it holds zero bytes, so it is half-copied, or not "
                f"{wanted.layout.encoding} text. Copy it again, or set `encoding` under "
                f'[{wanted.kind}] in policy.toml, such as encoding = "utf-16-le".'
            )
        yield line
