"""Loads every sound table into SQLite or Postgres, in one transaction.

Rows are replaced and tables are kept, so a user's views, grants and indexes outlast a load. No
error quotes the URL's password, or a row.
"""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import sqlalchemy as sql

from rt_platform.base.schema.frames import columns_of, to_arrow, with_plain_text
from rt_platform.base.schema.table import Column, Table
from rt_platform.engine.export_tables import MANIFEST, SoundTables
from rt_platform.engine.exporting import giving_out, prepare_folder
from rt_platform.errors import PlatformError
from rt_platform.workspace import Workspace

OURS = "rt_platform_tables"  # the names of the tables that loads have made, and so may empty
_DRIVERS = {"sqlite": "sqlite", **dict.fromkeys(("postgresql", "postgres"), "postgresql+psycopg2")}
_TYPES = {
    "text": sql.Text,
    "integer": sql.BigInteger,
    "number": sql.Double,
    "boolean": sql.Boolean,
    "date": sql.Date,
}
_BATCH_ROWS = 100_000


def database_url(text: str, workspace: Workspace) -> sql.URL:
    """Also makes a SQLite file, which its owner alone can read."""
    try:
        url = sql.make_url(text)
        url = url.set(drivername=_DRIVERS[url.get_backend_name()])
    except (sql.exc.ArgumentError, ValueError, KeyError):
        raise PlatformError(
            "--to takes sqlite:///FILE or postgresql://USER@HOST:PORT/DATABASE."
        ) from None
    if url.drivername != "sqlite":
        # Otherwise the end of a password would be taken for a host's name, and shown as one.
        if text.partition("?")[0].count("@") > 1 or "@" in f"{url.host}{url.database}":
            raise PlatformError("In the URL, write an @ within a name or password as %40.")
        return url
    if url.database in (None, "", ":memory:"):
        raise PlatformError("Name SQLite's file, as in sqlite:///../warehouse.db.")
    path = Path(str(url.database)).expanduser().resolve()
    for folder in (workspace.restricted, workspace.reports):
        if path.is_relative_to(folder.resolve()):
            raise PlatformError(
                f"{path} is inside {folder.name}/, which must never hold a withdrawn child, and a "
                "database does until its next load. Choose another place."
            )
    prepare_folder(path.parent, workspace)
    if not path.exists():
        path.touch(mode=0o600)
    return url.set(database=str(path))


def load_into(url: sql.URL, tables: SoundTables) -> int:
    """Give the number of tables that were filled. Those of earlier loads are emptied first."""
    try:
        engine = sql.create_engine(url, poolclass=sql.NullPool, hide_parameters=True)
    except ImportError:
        raise PlatformError("Postgres needs its driver: install rt-platform[postgres].") from None
    try:
        with engine.connect() as connection:
            _replace(connection, tables)
            with giving_out(tables.resolver, f"every table to {url.get_backend_name()}"):
                connection.commit()
    except (sql.exc.DBAPIError, engine.dialect.loaded_dbapi.Error) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]  # later lines quote rows
        raise PlatformError(f"Nothing was loaded. The database said: {cause}") from None
    return len(tables.names)


def _replace(connection: sql.Connection, tables: SoundTables) -> None:
    ours = sql.Table(OURS, sql.MetaData(), sql.Column("name", sql.Text, primary_key=True))
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA secure_delete = ON")
        connection.exec_driver_sql("BEGIN IMMEDIATE")  # the driver leaves CREATE outside its own
        ours.create(connection, checkfirst=True)
    else:
        ours.create(connection, checkfirst=True)
        connection.exec_driver_sql(f"LOCK TABLE {OURS} IN EXCLUSIVE MODE")  # one load at a time
    present = set(sql.inspect(connection).get_table_names())
    made = set(connection.scalars(ours.select()))
    for name in sorted(made & present):
        # Not TRUNCATE or DROP, under which a reader's earlier snapshot would find no rows.
        connection.execute(sql.table(name).delete())
    for name, declared, frame in _contents(tables):
        columns = columns_of(declared, list(frame.columns))
        if name in present - made:
            raise PlatformError(
                f"Nothing was loaded: the database has a table of its own named {name}. Rename "
                "it, or load into a schema or database for rt-platform alone."
            )
        if name not in made:
            connection.execute(ours.insert().values(name=name))
        target = _table(connection, name, declared.grain, columns, exists=name in present)
        _insert(connection, target, to_arrow(declared, frame))


def _contents(tables: SoundTables) -> Iterator[tuple[str, Table, pd.DataFrame]]:
    """One at a time. A dot in a name would be read as a schema's."""
    for name in tables.names:
        yield name.replace(".", "__"), tables.resolver.catalogue.tables[name], tables.read(name)
    manifest = tables.manifest
    columns = tuple(Column(name, "text", "") for name in manifest)
    yield MANIFEST, Table(MANIFEST, "a table's partition, held or not", (), columns), manifest


def _table(
    connection: sql.Connection, name: str, grain: str, columns: Sequence[Column], *, exists: bool
) -> sql.Table:
    """Made if need be, or given the columns that a new release or subgroup has added."""
    table = sql.Table(name, sql.MetaData(), comment=f"A row is {grain}.")
    for each in columns:
        table.append_column(sql.Column(each.name, _TYPES[each.kind], comment=each.meaning or None))
    if not exists:
        table.create(connection)
        return table
    held = {column["name"] for column in sql.inspect(connection).get_columns(name)}
    for column in (column for column in table.columns if column.name not in held):
        added = sql.schema.CreateColumn(column).compile(connection)
        connection.execute(sql.DDL(f"ALTER TABLE %(table)s ADD COLUMN {added}").against(table))
    return table


def _as_day(field: pa.Field) -> pa.Field:
    return field.with_type(pa.date32()) if pa.types.is_timestamp(field.type) else field


def _insert(connection: sql.Connection, table: sql.Table, rows: pa.Table) -> None:
    quoted = connection.dialect.identifier_preparer.quote_identifier
    target = f"{quoted(table.name)} ({', '.join(map(quoted, rows.column_names))})"
    cursor = connection.connection.cursor()
    plain = pa.schema(map(_as_day, with_plain_text(rows.schema)))
    for batch in (coded.cast(plain) for coded in rows.to_batches(_BATCH_ROWS)):
        if connection.dialect.name == "sqlite":
            cells = (c.cast(pa.string()) if c.type == pa.date32() else c for c in batch.columns)
            cursor.executemany(
                f"INSERT INTO {target} VALUES ({', '.join('?' * rows.num_columns)})",
                list(zip(*(column.to_pylist() for column in cells), strict=True)),
            )
        else:
            text = io.BytesIO()
            pyarrow.csv.write_csv(batch, text, pyarrow.csv.WriteOptions(include_header=False))
            text.seek(0)
            cursor.copy_expert(f"COPY {target} FROM STDIN (FORMAT csv)", text)
