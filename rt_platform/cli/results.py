"""Commands that read results."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from rt_platform.cli.options import (
    HERE,
    FileFormat,
    JsonOption,
    PartitionOption,
    StaleOkOption,
    WorkspaceOption,
    export_folder,
    resolve,
    table_file,
    time_option,
)


def status(
    workspace: WorkspaceOption = HERE,
    as_json: JsonOption = False,
    partition: PartitionOption = None,
) -> None:
    """Show each asset and partition: current, missing, stale, blocked or skipped, and why."""
    from rt_platform.engine.graph.overview import overview, reminders, unread_files

    resolver = resolve(workspace, partition)
    rows = overview(resolver, partition)
    for problem in [*resolver.withdrawals.faults, *unread_files(resolver), *reminders(resolver)]:
        typer.echo(f"Warning: {problem}", err=True)
    if as_json:
        typer.echo(json.dumps([asdict(row) for row in rows], indent=1))
        return
    colours = {"current": "green", "blocked": "red", "stale": "yellow", "missing": "yellow"}
    labels = [(row.asset, row.partition or "-") for row in rows]
    widths = [max(map(len, column)) for column in zip(*labels, strict=True)]
    for row, label in zip(rows, labels, strict=True):
        remarks = ["closed" * row.closed, row.reason, "has warnings" * bool(row.warnings)]
        line = [
            *(text.ljust(width) for text, width in zip(label, widths, strict=True)),
            typer.style(row.status, fg=colours.get(row.status)),
            "; ".join(filter(None, remarks)),
        ]
        typer.echo("  ".join(line).rstrip())
        for warning in row.warnings:
            typer.echo(f"    {warning}")


def tables() -> None:
    """List the tables that can be exported, with what a row is."""
    from rt_platform.assets.catalogue import CATALOGUE

    width = max(map(len, CATALOGUE.tables))
    for name, table in CATALOGUE.tables.items():
        typer.echo(f"{name.ljust(width)}  {table.grain}")


def export(
    table: Annotated[str | None, typer.Argument(help="An asset's name, or ASSET.PART.")] = None,
    workspace: WorkspaceOption = HERE,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH",
            help="A .csv, .parquet or .xlsx file. With --by or --all it is a folder, "
            "by default under restricted/.",
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="One file for each value. It may be repeated."),
    ] = None,
    file_format: Annotated[
        FileFormat | None,
        typer.Option("--format", help="For --by: csv, or xlsx for schools' lists, by default."),
    ] = None,
    every_table: Annotated[
        bool, typer.Option("--all", help="Every table's current partitions, as Parquet.")
    ] = False,
    to: Annotated[
        str | None,
        typer.Option(metavar="URL", help="With --all: load a SQLite or Postgres database instead."),
    ] = None,
    stale_ok: StaleOkOption = False,
    partition: PartitionOption = None,
    as_of: Annotated[
        str | None, time_option("--as-of", "The table as it stood at this ISO date or time.")
    ] = None,
) -> None:
    """Write all partitions of a table, as CSV on standard output or to files."""
    from rt_platform.cli.export_folder import export_all, export_by, report_faults
    from rt_platform.engine.export_tables import sound_tables
    from rt_platform.engine.exporting import export_file, giving_out, write_csv
    from rt_platform.engine.graph.results import read_table, read_table_as_of
    from rt_platform.engine.graph.timeline import moment

    if every_table == (table is not None):
        raise typer.BadParameter("Name one table, or give --all.")
    if every_table and (by or stale_ok or as_of is not None):
        raise typer.BadParameter("--all writes whole, current tables. Name a table for the rest.")
    if to is not None and (not every_table or out or partition):
        raise typer.BadParameter("--to replaces the whole of the last load, so give only --all.")
    if file_format and not by:
        raise typer.BadParameter("--format goes with --by. A single file's name gives its format.")
    if by and as_of is not None and out is None:
        raise typer.BadParameter("Give --out, so that past files do not replace today's.")
    out = export_folder(out) if by or every_table else table_file(out)
    resolver = resolve(workspace, partition)
    restricted = resolver.workspace.restricted
    for unread in resolver.workspace.inbox.misplaced():
        typer.echo(f"Warning: {unread}", err=True)
    if table is None:
        sound = sound_tables(resolver, partition)
        if to is None:
            export_all(sound, out or restricted / "tables")
        else:
            from rt_platform.engine.warehouse import database_url, load_into

            n_loaded = load_into(database_url(to, resolver.workspace), sound)
            typer.echo(f"Loaded {n_loaded} tables and their manifest.")
        report_faults(sound)
        return
    at = None if as_of is None else moment(as_of, resolver.periods.policy.calendar.timezone)
    if at is None:
        frame = read_table(resolver, table, partition, stale_ok=stale_ok)
    else:
        frame = read_table_as_of(resolver, table, partition, at)
    if by:
        export_by(resolver, table, frame, by, out or restricted / table, file_format, at)
    elif out:
        export_file(resolver, frame, out)
    else:
        with giving_out(resolver):
            pass  # first, and with the lock let go: a reader may stop early, or never read
        write_csv(frame, sys.stdout.buffer)
