"""A stored version without its withdrawn children. Nothing is recomputed, so nobody else moves.

It works on any table with a student_id column, whatever release stored it.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rt_platform.base.schema.columns import ORIGIN
from rt_platform.base.schema.frames import decoded
from rt_platform.base.store.records import now
from rt_platform.base.store.store import Store
from rt_platform.base.store.version import Version, hash_contents, slices_of, write_table
from rt_platform.engine.graph.consent import Withdrawals
from rt_platform.engine.graph.stored_names import TEXT_FILES, Renaming
from rt_platform.errors import DamagedError

WITHDRAWN = "withdrawn"


def redacted(store: Store, version: Version, withdrawals: Withdrawals) -> Version:
    """Store a copy that lacks the children's rows, and keeps every cut, count and draw."""
    renaming = Renaming(store, withdrawals)
    receipt = renaming.record(version.receipt)
    changes = {"withdrawals": withdrawals.digest, "redacted_from": version.key}
    basis = receipt.basis.model_copy(update=changes)
    with store.scratch("redaction", basis.key) as scratch:
        folder, tables = scratch / "out", dict(receipt.tables)
        folder.mkdir()
        changed = dict(_changed_tables(store, version, withdrawals))
        for name in {*changed, *renaming.tables_of(version)}:
            rows = renaming.table(changed[name] if name in changed else version.read(name))
            write_table(_recoded(rows), folder / f"{name}.parquet")
            tables[name] = slices_of(rows.to_pandas(), by_year_level=set(tables[name]) != {""})
        _copy_the_rest(version, folder, renaming)
        made = {"key": basis.key, "basis": basis, "created_at": now(), "tables": tables}
        made |= {"files": hash_contents(folder), "built_as": store.as_built(*version.address)}
        return store.add(folder, receipt.model_copy(update=made))


def _changed_tables(
    store: Store, version: Version, withdrawals: Withdrawals
) -> Iterator[tuple[str, pa.Table]]:
    for name in version.tables_with("student_id"):
        rows = version.read(name)
        gone = _is_withdrawn(rows, withdrawals)
        if pc.any(gone).as_py():
            kept = rows.filter(pc.invert(gone))
            if "skipped_as" in rows.column_names:  # a table that accounts for every delivered row
                kept = _with_places(kept, _places(rows.filter(gone)), "skipped_as")
            yield name, kept
    ledger = f"{version.receipt.basis.asset}.excluded"
    if ledger in version.receipt.tables and {*ORIGIN, "reason"} <= {*version.column_names(ledger)}:
        places, rows = _withdrawn_places(store, version, withdrawals), version.read(ledger)
        listed = pd.MultiIndex.from_frame(_places(rows)[ORIGIN])
        kept = rows.filter(
            pa.array(~listed.isin(pd.MultiIndex.from_frame(places[ORIGIN])), pa.bool_())
        )
        entries = _with_places(kept, places, "reason")
        yield ledger, entries.take(_places(entries).sort_values(ORIGIN).index.to_numpy())


def _is_withdrawn(rows: pa.Table, withdrawals: Withdrawals) -> pa.Array:
    return pa.array(withdrawals.among(rows["student_id"].to_pandas()), pa.bool_())


def _places(rows: pa.Table) -> pd.DataFrame:
    """Where each row was delivered."""
    names = [name for name in rows.column_names if name.startswith("source_")]
    return decoded(rows.select(names).to_pandas())


def _withdrawn_places(store: Store, version: Version, withdrawals: Withdrawals) -> pd.DataFrame:
    """Where the children's rows were delivered: as this version has it, or else its inputs."""
    basis, found = version.receipt.basis, []
    inputs = (store.surviving(i.asset, i.partition, i.version) for i in basis.inputs)
    for source in [version] if basis.sources else filter(None, inputs):
        try:
            for name in source.tables_with("student_id", *ORIGIN):
                rows = source.read(name, ["student_id", "skipped_as", "source_column", *ORIGIN])
                gone = _is_withdrawn(rows, withdrawals)
                if "skipped_as" in rows.column_names:
                    gone = pc.or_(gone, pc.is_in(rows["skipped_as"], pa.array([WITHDRAWN])))
                found.append(_places(rows.filter(gone)))
        except DamagedError:
            continue  # a ledger names nobody, so it must not hold up an erasure
    return pd.concat(found or [pd.DataFrame(columns=ORIGIN)]).drop_duplicates()


def _with_places(rows: pa.Table, places: pd.DataFrame, reason: str) -> pa.Table:
    """Add rows that have only where they were delivered, and `withdrawn` as their reason."""
    added = places.sort_values(ORIGIN).assign(**{reason: WITHDRAWN})
    columns = [
        pa.array(added[field.name], from_pandas=True).cast(field.type)
        if field.name in added and len(added)
        else pa.nulls(len(added), field.type)
        for field in rows.schema
    ]
    return pa.concat_tables([rows, pa.table(columns, schema=rows.schema)])


def _recoded(rows: pa.Table) -> pa.Table:
    """A filtered text column still has the child's id in its dictionary."""
    columns = [
        column.cast(pa.string()).dictionary_encode()
        if pa.types.is_dictionary(column.type)
        else column
        for column in rows.columns
    ]
    return pa.table(columns, schema=rows.schema)


def _copy_the_rest(version: Version, folder: Path, renaming: Renaming) -> None:
    for name in version.receipt.files:
        if name.endswith(TEXT_FILES):
            (folder / name).write_bytes(
                renaming.text(version.file(name).read_bytes().decode()).encode()
            )
        elif not (folder / name).exists():
            shutil.copyfile(version.file(name), folder / name)
