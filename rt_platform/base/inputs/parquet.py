"""Reading .parquet files. Rows are numbered as in a spreadsheet, where the header is row 1."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rt_platform.base.inputs import limits
from rt_platform.base.inputs.grid import Batch
from rt_platform.base.inputs.header import Wanted
from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.inputs.typed import as_text
from rt_platform.errors import InputError

_BATCH_ROWS = 262_144
_NO_TEXT = "#VALUE!"
_SINGLE_PRECISION_EXACT_BELOW = 2**24


def read_parquet(file: SourceFile, wanted: Wanted) -> Iterator[Batch]:
    try:
        with pq.ParquetFile(file.path) as parquet:
            if parquet.metadata.num_rows > limits.MAX_ROWS:
                raise limits.too_large(file.name, f"{limits.MAX_ROWS:,} rows")
            header = wanted.accept(wanted.best_header([parquet.schema_arrow.names]), file.name)
            fields = {name: header.cells[place] for name, place in header.columns.items()}
            next_row = 2
            for batch in parquet.iter_batches(_BATCH_ROWS, columns=sorted(set(fields.values()))):
                rows = np.arange(next_row, next_row + len(batch), dtype=np.int32)
                next_row += len(batch)
                columns = {name: _texts(batch[field], name) for name, field in fields.items()}
                yield _checked(Batch(rows, columns), wanted, file)
    except (pa.ArrowException, OSError, ValueError):
        raise InputError(
            f"{file.name}: it is not a whole Parquet file. If it was cut short, copy it again."
        ) from None


def _texts(cells: pa.Array, name: str) -> pa.DictionaryArray:
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    try:
        coded = cells.dictionary_encode()
        distinct = _distinct_texts(coded.dictionary, name)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid, OverflowError):
        return pa.repeat(_NO_TEXT, len(cells)).dictionary_encode()
    return distinct.dictionary_encode().take(coded.indices)


def _distinct_texts(values: pa.Array, name: str) -> pa.Array:
    if pa.types.is_float32(values.type) and name.endswith("_id"):
        texts = [
            f"{value:.6E}" if abs(value) > _SINGLE_PRECISION_EXACT_BELOW else as_text(value)
            for value in values.to_pylist()
        ]
    elif pa.types.is_decimal(values.type):
        return pc.replace_substring_regex(values.cast(pa.string()), r"\.0+$", "")
    elif pa.types.is_duration(values.type) or (
        pa.types.is_floating(values.type) and name.endswith("_id")
    ):
        texts = [as_text(value) for value in values.to_pylist()]
    else:
        return values.cast(pa.string())
    return pa.array(texts, pa.string())


def _checked(batch: Batch, wanted: Wanted, file: SourceFile) -> Batch:
    for name, cells in batch.columns.items():
        too_long = pc.greater(pc.utf8_length(cells.dictionary), limits.MAX_CELL_CHARACTERS)
        if name not in wanted.forgiven and pc.any(too_long).as_py():
            row = batch.rows[pc.index(too_long.take(cells.indices), True).as_py()]
            raise limits.too_long(f"{file.name}, row {row}, column {wanted.label(name)}")
    return batch
