"""One immutable version: a folder of Parquet files and a receipt."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rt_platform.base.schema.frames import column_digest, to_arrow
from rt_platform.base.schema.table import Table
from rt_platform.base.store.hashing import hash_file, remembered_hash
from rt_platform.base.store.receipt import Receipt, Slice
from rt_platform.base.store.records import flush
from rt_platform.base.store.trail import Address
from rt_platform.errors import DamagedError

RECEIPT = "receipt.json"
Only = Mapping[str, Collection[object]]  # by column, the values that a row may have


@dataclass(frozen=True)
class Version:
    folder: Path
    receipt: Receipt

    @classmethod
    def open(cls, folder: Path) -> Self:
        if not (folder / RECEIPT).is_file():
            raise DamagedError(f"{folder / RECEIPT} is missing.")
        receipt = Receipt.read(folder / RECEIPT)
        if (receipt.basis.asset, receipt.basis.partition, receipt.key) != folder.parts[-3:]:
            raise DamagedError(f"{folder / RECEIPT} is the receipt of another version.")
        return cls(folder, receipt)

    @property
    def key(self) -> str:
        return self.receipt.key

    @property
    def address(self) -> Address:
        return self.receipt.basis.asset, self.receipt.basis.partition, self.key

    def _fault(self, name: str, hasher: Callable[[Path], str]) -> str | None:
        path = self.folder / name
        if not path.is_file():
            return f"{path} is missing."
        if hasher(path) != self.receipt.files[name]:
            return f"{path} differs from its receipt."
        return None

    def faults(self, hasher: Callable[[Path], str] = remembered_hash) -> list[str]:
        """How the files differ from the receipt."""
        return [fault for name in self.receipt.files if (fault := self._fault(name, hasher))]

    def file(self, name: str) -> Path:
        if fault := self._fault(name, remembered_hash):
            raise DamagedError(fault)
        return self.folder / name

    def column_names(self, table: str) -> list[str]:
        return pq.read_schema(self.file(f"{table}.parquet")).names

    def tables_with(self, *columns: str) -> list[str]:
        """The tables that have rows and these columns."""
        return [
            table
            for table, slices in self.receipt.tables.items()
            if any(part.rows and part.columns.keys() >= set(columns) for part in slices.values())
        ]

    def read(self, table: str, columns: Iterable[str] = (), only: Only | None = None) -> pa.Table:
        """Some columns (all, if none is named) of the rows that have the values in `only`."""
        wanted, only = set(columns), only or {}
        with pq.ParquetFile(self.file(f"{table}.parquet")) as file:
            stored = file.schema_arrow.names
            names = [name for name in stored if not wanted or name in wanted] or stored[:1]
            read = [*dict.fromkeys([*names, *only])]
            groups = (file.read_row_group(n, read) for n in range(file.num_row_groups))
            return pa.concat_tables(_having(rows, only).select(names) for rows in groups)


def _having(rows: pa.Table, only: Only) -> pa.Table:
    for name, values in only.items():
        rows = rows.filter(pc.is_in(rows[name], pa.array(values)))
    return rows


def slices_of(frame: pd.DataFrame, by_year_level: bool) -> dict[str, Slice]:
    """Digests by year level and column, so that a reader depends on what it reads alone."""
    rows: dict[str, slice | np.ndarray] = {"": slice(None)}
    if by_year_level:
        levels = frame["year_level"]
        rows = {str(each): _span(levels == each) for each in sorted(levels.dropna().unique())}
        if levels.hasnans:
            rows[""] = _span(levels.isna())
    return {
        level: Slice(
            rows=len(frame.index[chosen]),
            columns={
                name: column_digest(pd.Series(values.array[chosen], copy=False))
                for name, values in frame.items()
            },
        )
        for level, chosen in rows.items()
    }


def _span(is_chosen: pd.Series) -> slice | np.ndarray:
    """Most tables are sorted by year level, and a slice of a column needs no copy."""
    at = np.flatnonzero(is_chosen)
    return slice(at[0], at[-1] + 1) if at[-1] - at[0] + 1 == len(at) else at


def write_contents(
    folder: Path, frames: Mapping[Table, pd.DataFrame], files: Mapping[str, bytes]
) -> dict[str, str]:
    """Write conformed frames and other files into a new folder, and give their hashes."""
    folder.mkdir(parents=True)
    for table, frame in frames.items():
        write_table(to_arrow(table, frame), folder / f"{table.name}.parquet")
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return hash_contents(folder)


def write_table(rows: pa.Table, path: Path) -> None:
    pq.write_table(rows, path, compression="zstd", write_statistics=False)


def hash_contents(folder: Path) -> dict[str, str]:
    """The hash of each file in a staged folder, once it is on disk."""
    for path in folder.iterdir():
        flush(path)
    return {path.name: hash_file(path) for path in sorted(folder.iterdir())}
