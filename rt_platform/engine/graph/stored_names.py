"""Takes withdrawn children's ids out of the names of files and sheets that are already stored.

An earlier release kept every name whole, as this one does until a word is known to be an id.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import IO, Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rt_platform.base.naming.aliases import FOLDER, Word, with_aliases
from rt_platform.base.store.records import Record
from rt_platform.base.store.store import Store
from rt_platform.base.store.version import Version
from rt_platform.engine.graph.consent import Withdrawals

TEXT_FILES = (".html", ".jsonl", ".json", ".csv")
# A name within a message or a page: from its folder to the last suffix or sheet before other words.
_NAME = re.compile(rf'{FOLDER.pattern}(?:(?!, row |, column |: )[^"<\n])*(?:\.[a-zA-Z]+|\])')
_Record = TypeVar("_Record", bound=Record)


@dataclass(frozen=True)
class Renaming:
    """Finds such ids, and gives a name, text, record or table with their aliases instead."""

    store: Store
    withdrawals: Withdrawals

    @cached_property
    def name(self) -> Callable[[str], str]:
        return cache(lambda name: with_aliases(name, partial(self._is_id, name), self.store))

    def _is_id(self, name: str, word: Word) -> bool:
        """Only what no new build would store, or each build would be erased in its turn."""
        is_sheet = ".xlsx[" in name[: word.start].lower() and re.search(r"\d{3}", word.text)
        register, hashes = self.withdrawals.register, self.withdrawals.hashes
        return bool(word.is_distinctive or is_sheet) and register.is_among(word.text, hashes)

    def text(self, text: str) -> str:
        return _NAME.sub(lambda found: self.name(found[0]), text)

    def record(self, record: _Record) -> _Record:
        fields = record.model_dump()
        renamed = self._fields(fields)
        return record if renamed == fields else record.model_validate(renamed)

    def _fields(self, value: Any) -> Any:
        if isinstance(value, dict):  # a layout's `files` is a pattern, and no name
            return {k: v if k == "files" else self._fields(v) for k, v in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self._fields, value))
        return self.text(value) if isinstance(value, str) and "/" in value else value

    def table(self, rows: pa.Table) -> pa.Table:
        for column in _name_columns(rows.schema):
            rename = self.name if column == "source_file" else self.text
            old = rows[column].unique().cast(pa.string()).drop_null()
            new = pa.array([rename(text) for text in old.to_pylist()], pa.string())
            if new != old:
                cells = new.take(pc.index_in(rows[column].cast(pa.string()), old))
                place = rows.column_names.index(column)
                rows = rows.set_column(place, rows.field(place), cells.cast(rows[column].type))
        return rows

    def tables_of(self, version: Version) -> list[str]:
        """Those that have such a name."""
        return [t for t in version.receipt.tables if self.is_in_file(version.file(f"{t}.parquet"))]

    def is_in_version(self, version: Version) -> bool:
        receipt = version.receipt
        files = (version.folder / name for name in receipt.files)
        return self.record(receipt) is not receipt or any(map(self.is_in_file, files))

    def is_in_file(self, path: Path) -> bool:
        with path.open("rb") as stream:
            return self.is_in(path.name, stream)

    def is_in(self, name: str, stream: IO[bytes]) -> bool:
        """Whether a table or a page has such a name."""
        if name.endswith(".parquet"):
            with suppress(pa.ArrowException, OSError):  # a user's own may be no table at all
                file = pq.ParquetFile(stream)
                rows = file.read(_name_columns(file.schema_arrow))
                return self.table(rows) is not rows
        text = stream.read().decode(errors="replace") if name.endswith(TEXT_FILES) else ""
        return self.text(text) != text


def _name_columns(schema: pa.Schema) -> list[str]:
    """Those that may name a file. A table of children names one only as a row's origin."""
    texts = [f.name for f in schema if "string" in str(f.type)]
    return [name for name in texts if name == "source_file" or "student_id" not in texts]
