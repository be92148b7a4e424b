"""Dagster's SQLite storage, with its connections kept open. The files are the same.

Dagster's own classes make an engine for each statement, compile the SQL anew, and sync the file.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import sqlalchemy
from dagster._core.storage.event_log.sqlite.sqlite_event_log import SqliteEventLogStorage
from dagster._core.storage.runs.sqlite.sqlite_run_storage import SqliteRunStorage


def settings(home: Path) -> dict[str, Any]:
    """What an instance's settings need to use these classes."""
    kinds = {"run_storage": (Runs, "history"), "event_log_storage": (Events, "history/runs")}
    return {
        key: {"module": __name__, "class": kind.__name__, "config": {"base_dir": f"{home / path}/"}}
        for key, (kind, path) in kinds.items()
    }


def _engine(url: sqlalchemy.URL) -> sqlalchemy.Engine:
    engine = sqlalchemy.create_engine(url, connect_args={"timeout": 30})
    # A power cut may then lose the last events, but cannot corrupt a write-ahead log.
    sqlalchemy.event.listen(engine, "connect", lambda db, _: db.execute("PRAGMA synchronous = 1"))
    return engine


class Runs(SqliteRunStorage):
    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls.from_local(inst_data=inst_data, **config_value)

    @cached_property
    def kept(self) -> sqlalchemy.Engine:
        with super().connect() as connection:
            return _engine(connection.engine.url)

    def connect(self) -> Any:
        return self.kept.begin()

    def dispose(self) -> None:
        self.kept.dispose()


class Events(SqliteEventLogStorage):
    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    @cached_property
    def kept(self) -> dict[str | None, sqlalchemy.Engine]:
        return {}

    @contextmanager
    def run_connection(self, run_id: str | None = None) -> Iterator[sqlalchemy.Connection]:
        if run_id not in self.kept:
            with super().run_connection(run_id) as connection:  # which makes a new run's file
                self.kept[run_id] = _engine(connection.engine.url)
        with self.kept[run_id].begin() as connection:
            yield connection

    def index_connection(self) -> Any:
        return self.run_connection("index")

    @cached_property
    def tables(self) -> frozenset[str]:
        with self.index_connection() as connection:
            return frozenset(sqlalchemy.inspect(connection).get_table_names())

    def has_table(self, table_name: str) -> bool:
        """Dagster asks at each event, and would open the file anew."""
        return table_name in self.tables

    def dispose(self) -> None:
        super().dispose()
        for engine in self.kept.values():
            engine.dispose()
