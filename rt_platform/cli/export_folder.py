"""The forms of `export` that give many files or tables."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO

import pandas as pd
import typer

from rt_platform.engine.export_folder import export_name, replace_files, write_split
from rt_platform.engine.export_records import read_ledger
from rt_platform.engine.export_tables import MANIFEST, SoundTables
from rt_platform.engine.exporting import write_parquet
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.results import read_last_good, read_table_as_of
from rt_platform.errors import NotCurrentError
from rt_platform.reports.screener import workbook_folder

_NOTHING = "There are no current rows to write. `rt-platform status` says why."


def export_by(
    resolver: Resolver,
    table: str,
    frame: pd.DataFrame,
    by: Sequence[str],
    folder: Path,
    file_format: str | None,
    at: datetime | None,
) -> None:
    if frame.empty:
        raise NotCurrentError(_NOTHING)
    for_schools = workbook_folder.is_for_schools(table, by)
    suffix = f".{file_format or ('xlsx' if for_schools else 'csv')}"
    if for_schools:
        if at:
            everyone = read_table_as_of(resolver, table, None, at)
        else:
            everyone = read_last_good(resolver, table, until=frame["term"].max())
        rows = everyone.merge(frame[["term", "student_id"]])
        with workbook_folder.standing_until_a_change(resolver):
            n_written = workbook_folder.write_lists(resolver, rows, everyone, by, suffix, folder)
    else:
        n_written = write_split(resolver, table, frame, by, suffix, folder)
    n_kept = len(read_ledger(folder)[export_name(table, by, suffix)]) - n_written
    typer.echo(_wrote(n_written, folder) + f" Already up to date there: {n_kept}." * bool(n_kept))


def export_all(tables: SoundTables, folder: Path) -> None:
    def write(name: str, stream: IO[bytes]) -> None:
        write_parquet(tables.read(name), stream)

    def write_manifest(stream: IO[bytes]) -> None:
        stream.write(tables.manifest.to_json(orient="records", indent=1).encode())

    files = {f"{name}.parquet": partial(write, name) for name in tables.names}
    n_written = replace_files(
        tables.resolver, folder, "all", {**files, f"{MANIFEST}.json": write_manifest}
    )
    typer.echo(_wrote(n_written, folder))


def report_faults(tables: SoundTables) -> None:
    """What is sound has gone out. The status tells a scheduler that it is not everything."""
    for warning in tables.warnings:
        typer.echo(warning, err=True)
    if faults := tables.faults:
        lead = "Stale or blocked partitions were left out, and the manifest lists them."
        raise NotCurrentError("\n".join([lead, *faults[:10]]))
    if not tables.names:
        raise NotCurrentError(_NOTHING)


def _wrote(n_files: int, folder: Path) -> str:
    return f"Wrote {n_files} file{'s' * (n_files != 1)} to {folder}."
