"""The rows of a file that the policy sets aside, which may well be unreadable."""

import io
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from rt_platform.base.inputs import limits
from rt_platform.base.inputs.batch import SOURCE_COLUMN
from rt_platform.base.inputs.delivery import read_part
from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.inputs.unpacking import Part, opening, unpacked
from rt_platform.base.inputs.wanted import Wanted
from rt_platform.errors import InputError


def rows_set_aside(
    files: Sequence[SourceFile], names: Collection[str], wanted: Wanted
) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each table that is set aside: the policy's name for it, its own, and its rows' places."""
    any_column = replace(wanted, required=(), optional=wanted.names, lenient=wanted.names)
    for file in files:
        if not any(f"{name}/".startswith(f"{file.name}/") for name in names):
            continue
        try:
            with unpacked(file) as parts:
                for part in parts:
                    if listed := [name for name in (part.name, file.name) if name in names]:
                        yield from ((listed[0], *each) for each in _places(part, any_column))
        except InputError:
            yield file.name, file.name, pd.DataFrame({"source_row": np.empty(0, np.int64)})


def _places(part: Part, wanted: Wanted) -> Iterator[tuple[str, pd.DataFrame]]:
    try:
        sources = read_part(part, wanted)
    except InputError:
        yield part.name, pd.DataFrame({"source_row": _lines_after_the_first(part)})
        return
    for source in sources:
        rows = np.concatenate([np.empty(0, np.int64), *(batch.rows for batch in source.batches)])
        places = pd.DataFrame({"source_row": rows})
        if source.header.items and len(rows):
            letters = [batch.columns[SOURCE_COLUMN].to_pandas() for batch in source.batches]
            places[SOURCE_COLUMN] = pd.concat(letters, ignore_index=True)
        yield source.name, places


def _lines_after_the_first(part: Part) -> np.ndarray:
    if part.is_text:
        with suppress(InputError), opening(part.name):
            limits.hold_rows(part.name, part.lines[0])
            # Latin-1 decodes any bytes, and only the line ends matter here.
            with io.TextIOWrapper(part.open(), encoding="latin-1") as lines:
                filled = (n for n, line in enumerate(lines, start=1) if line.strip("\0\r\n\t ,;"))
                return np.fromiter(filled, dtype=np.int64)[1:]
    return np.empty(0, np.int64)
