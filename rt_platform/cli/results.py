"""Commands that read results."""

import json
import sys
from dataclasses import asdict
from typing import Annotated

import typer

from rt_platform.cli.options import (
    HERE,
    PartitionOption,
    StaleOkOption,
    TableArgument,
    TableFileOption,
    WorkspaceOption,
    resolve,
)


def status(
    workspace: WorkspaceOption = HERE,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
    partition: PartitionOption = None,
) -> None:
    """Show each asset and partition: current, missing, stale, blocked or skipped, and why."""
    from rt_platform.engine.graph.overview import overview

    resolver = resolve(workspace, partition)
    rows = overview(resolver, partition)
    for problem in [*resolver.workspace.inbox.misplaced(), *resolver.periods.overdue()]:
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


def tables() -> None:
    """List the tables that can be exported, with what a row is."""
    from rt_platform.assets.catalogue import CATALOGUE

    width = max(map(len, CATALOGUE.tables))
    for name, table in CATALOGUE.tables.items():
        typer.echo(f"{name.ljust(width)}  {table.grain}")


def export(
    table: TableArgument,
    workspace: WorkspaceOption = HERE,
    out: TableFileOption = None,
    stale_ok: StaleOkOption = False,
    partition: PartitionOption = None,
) -> None:
    """Write all partitions of a table, as CSV on standard output or to a file."""
    from rt_platform.engine.exporting import save, write_csv
    from rt_platform.engine.graph.results import read_table

    resolver = resolve(workspace, partition)
    frame = read_table(resolver, table, partition, stale_ok=stale_ok)
    if out:
        save(frame, out, resolver.workspace)
    else:
        write_csv(frame, sys.stdout.buffer)
