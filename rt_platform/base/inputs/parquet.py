"""Reading .parquet files. Rows are numbered as in a spreadsheet, where the header is row 1."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rt_platform.base.inputs import limits
from rt_platform.base.inputs.batch import Batch, Source, gathered
from rt_platform.base.inputs.header import Header, accept, best_header, under_first_layout
from rt_platform.base.inputs.typed import as_text
from rt_platform.base.inputs.unpacking import Part
from rt_platform.base.inputs.wanted import Wanted
from rt_platform.errors import InputError

_BATCH_CELLS = 2**21
_NO_TEXT = "#VALUE!"
_SINGLE_PRECISION_EXACT_BELOW = 2**24
# The longest list in a file's footer, of columns or of row groups, that is worth loading.
_MAX_LISTED = 20_000


def read_parquet(part: Part, wanted: Wanted) -> list[Source]:
    with part.seekable() as stream:
        try:
            parquet = pq.ParquetFile(stream, thrift_container_size_limit=_MAX_LISTED)
            names = parquet.schema_arrow.names
            if len(names) > limits.MAX_COLUMNS:
                raise limits.too_wide(part.name)
            limits.hold_rows(part.name, parquet.metadata.num_rows)
            find = partial(best_header, rows=[names])
            header = accept(under_first_layout(wanted.candidates(part.delivered), find), part.name)
            limits.hold_rows(part.name, parquet.metadata.num_rows, len(header.items))
            return [Source(part.name, header, list(_batches(parquet, header, part.name)))]
        except (pa.ArrowException, OSError, ValueError) as error:
            if "size limit" in str(error):
                limit = f"{limits.MAX_COLUMNS:,} columns, or of {_MAX_LISTED:,} row groups"
                raise limits.too_large(part.name, limit) from None
            raise InputError(
                f"{part.name}: it is not a whole Parquet file. If it was cut short, copy it again."
            ) from None


def _batches(parquet: pq.ParquetFile, header: Header, file: str) -> Iterator[Batch]:
    tables = [header.columns, *(item.columns for item in header.items)]
    ours = {found[0]: name for name, found in header.sifting.items()}
    ours |= {place: name for table in tables for name, place in table.items()}
    fields = sorted({header.cells[place] for place in ours})

    def cells_at(batch: pa.RecordBatch, places: list[int]) -> pa.DictionaryArray:
        texts = [_texts(batch[header.cells[place]], ours[place]) for place in places]
        return pa.chunked_array(texts).combine_chunks()

    next_row = 2
    for batch in parquet.iter_batches(_BATCH_CELLS // max(len(fields), 8), columns=fields):
        rows = np.arange(next_row, next_row + len(batch), dtype=np.int32)
        next_row += len(batch)
        yield _checked(gathered(rows, partial(cells_at, batch), header), header.wanted, file)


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


def _checked(batch: Batch, wanted: Wanted, file: str) -> Batch:
    for name, cells in batch.columns.items():
        too_long = pc.greater(pc.utf8_length(cells.dictionary), limits.MAX_CELL_CHARACTERS)
        if name not in wanted.lenient and pc.any(too_long).as_py():
            row = batch.rows[pc.index(too_long.take(cells.indices), True).as_py()]
            raise limits.too_long(f"{file}, row {row}, column {wanted.label(name)}")
    return batch
