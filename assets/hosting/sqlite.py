"""Spares a run of many small steps most of the cost of Dagster's SQLite storage.

For each statement Dagster makes an engine, compiles the SQL anew, connects, and on closing syncs
the file. For each run it loads every one of its migration scripts, twice. It has no setting for
either, so while `kept_connections` is open its storage modules get these stand-ins.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, Self
from unittest.mock import patch

import sqlalchemy
from alembic.script import ScriptDirectory
from dagster._core.storage.event_log.sqlite import sqlite_event_log
from dagster._core.storage.runs.sqlite import sqlite_run_storage
from dagster._core.storage.sqlite import SQLITE_BUSY_TIMEOUT_SECONDS

_scripts = cache(ScriptDirectory.from_config)


class _KeptPool(sqlalchemy.QueuePool):
    """Outlives the `dispose` that follows each statement."""

    _sqla_logger_namespace = "sqlalchemy.pool"  # or it would log under our name, to the terminal

    def dispose(self) -> None:
        pass

    def recreate(self) -> Self:
        return self


def _sync_at_checkpoints(connection: Any, _record: Any) -> None:
    """A power cut may lose the last events, but cannot corrupt a write-ahead log."""
    connection.execute("PRAGMA synchronous = NORMAL")


@contextmanager
def kept_connections() -> Iterator[None]:
    with ExitStack() as stack:

        @cache
        def engine(url: str) -> sqlalchemy.Engine:
            options = {"timeout": SQLITE_BUSY_TIMEOUT_SECONDS, "check_same_thread": False}
            made = sqlalchemy.create_engine(url, poolclass=_KeptPool, connect_args=options)
            sqlalchemy.event.listen(made, "connect", _sync_at_checkpoints)
            stack.callback(sqlalchemy.QueuePool.dispose, made.pool)  # type: ignore[arg-type]
            return made

        for module in (sqlite_event_log, sqlite_run_storage):
            stack.enter_context(patch.object(module, "create_engine", lambda url, **_: engine(url)))
        stack.enter_context(patch.object(ScriptDirectory, "from_config", _scripts))
        yield
