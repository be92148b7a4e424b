"""Spares a run of many small steps the cost of syncing Dagster's SQLite files after each event.

Dagster connects anew for every statement, and SQLite folds its write-ahead log into the database
whenever the last connection closes. An idle connection to each file defers that to the end.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from sqlalchemy import Engine, event


@contextmanager
def deferred_checkpoints() -> Iterator[None]:
    held: set[str] = set()

    def hold_open(connection: Any, _record: Any) -> None:
        if not isinstance(connection, sqlite3.Connection):
            return
        if connection.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
            return
        # A power cut may then lose the last events, but cannot corrupt the database.
        connection.execute("PRAGMA synchronous = NORMAL")
        path = connection.execute("PRAGMA database_list").fetchone()[2]
        if path not in held:
            held.add(path)
            idle = stack.enter_context(closing(sqlite3.connect(path, check_same_thread=False)))
            idle.execute("PRAGMA schema_version").fetchall()

    with ExitStack() as stack:
        event.listen(Engine, "connect", hold_open)
        stack.callback(event.remove, Engine, "connect", hold_open)
        yield
