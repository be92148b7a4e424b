"""Commands that read results."""

import json
import sys
from typing import TYPE_CHECKING, Annotated, Any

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

if TYPE_CHECKING:
    from rt_platform.graph.resolver import Resolver


def _status_rows(resolver: "Resolver", partition: str | None) -> list[dict[str, Any]]:
    from rt_platform.graph import catalogue
    from rt_platform.graph.state import Status

    rows: list[dict[str, Any]] = []
    for asset, recipe in catalogue.recipes().items():
        if partition is None and not resolver.periods.partitions(recipe.scope):
            blank = {"partition": None, "version": None, "closed": False, "warnings": []}
            reason = "the inbox has nothing for it."
            rows.append({"asset": asset, "status": Status.SKIPPED, "reason": reason, **blank})
        for state in resolver.states([asset], partition):
            current = state.version if state.status is Status.CURRENT else None
            unasked = recipe.on_request and state.status is Status.MISSING
            rows.append(
                {
                    "asset": asset,
                    "partition": state.partition.key,
                    "status": Status.SKIPPED if unasked else state.status,
                    "reason": f"it is built on request: run --select {asset}."
                    if unasked
                    else state.reason,
                    "version": current and current.key,
                    "closed": resolver.periods.closure(state.partition) is not None,
                    "warnings": current.receipt.warnings if current else [],
                }
            )
    return rows


def status(
    workspace: WorkspaceOption = HERE,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
    partition: PartitionOption = None,
) -> None:
    """Show each asset and partition: current, missing, stale, blocked or skipped, and why."""
    resolver = resolve(workspace, partition)
    rows = _status_rows(resolver, partition)
    for problem in [*resolver.workspace.inbox.misplaced(), *resolver.periods.overdue()]:
        typer.echo(f"Warning: {problem}", err=True)
    if as_json:
        typer.echo(json.dumps(rows, indent=1))
        return
    colours = {"current": "green", "blocked": "red", "stale": "yellow", "missing": "yellow"}
    widths = [max((len(row[f] or "-") for row in rows), default=0) for f in ("asset", "partition")]
    for row in rows:
        remarks = ["closed" * row["closed"], row["reason"], "has warnings" * bool(row["warnings"])]
        line = [
            row["asset"].ljust(widths[0]),
            (row["partition"] or "-").ljust(widths[1]),
            typer.style(row["status"], fg=colours.get(row["status"])),
            "; ".join(filter(None, remarks)),
        ]
        typer.echo("  ".join(line).rstrip())


def tables() -> None:
    """List the tables that can be exported, with what a row is."""
    from rt_platform.graph import catalogue

    width = max(map(len, catalogue.tables()))
    for name, table in catalogue.tables().items():
        typer.echo(f"{name.ljust(width)}  {table.grain}")


def export(
    table: TableArgument,
    workspace: WorkspaceOption = HERE,
    out: TableFileOption = None,
    stale_ok: StaleOkOption = False,
    partition: PartitionOption = None,
) -> None:
    """Write all partitions of a table, as CSV on standard output or to a file."""
    from rt_platform.exporting import save, write_csv
    from rt_platform.graph.results import read_table

    resolver = resolve(workspace, partition)
    frame = read_table(resolver, table, partition, stale_ok=stale_ok)
    if out:
        save(frame, out, resolver.workspace)
    else:
        write_csv(frame, sys.stdout.buffer)
