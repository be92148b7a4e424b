"""The rows of a file that the policy sets aside, which may well be unreadable."""

import numpy as np
import pandas as pd

from rt_platform.base.inputs.delimited import SUFFIXES
from rt_platform.base.inputs.delivery import read_file
from rt_platform.base.inputs.header import Wanted
from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.inputs.limits import MAX_FILE_BYTES
from rt_platform.errors import InputError


def rows_set_aside(file: SourceFile, wanted: Wanted) -> pd.DataFrame:
    """The file and number of each row, as far as they can be told."""
    numbers = _row_numbers(file, wanted)
    return pd.DataFrame({"source_file": file.name, "source_row": numbers.astype(np.int64)})


def _row_numbers(file: SourceFile, wanted: Wanted) -> np.ndarray:
    any_column = Wanted(wanted.layout, wanted.kind, (), wanted.names, forgiven=wanted.names)
    try:
        return np.concatenate([[], *(batch.rows for batch in read_file(file, any_column))])
    except InputError:
        return _lines_after_the_first(file)


def _lines_after_the_first(file: SourceFile) -> np.ndarray:
    is_text = file.path.suffix.lower() in SUFFIXES and file.path.is_file()
    if not is_text or file.path.stat().st_size > MAX_FILE_BYTES:
        return np.empty(0)
    # Latin-1 decodes any bytes, and only the line ends matter here.
    with file.path.open(encoding="latin-1") as lines:
        filled = (n for n, line in enumerate(lines, start=1) if line.strip("\0\r\n\t ,;"))
        return np.fromiter(filled, dtype=np.int64)[1:]
