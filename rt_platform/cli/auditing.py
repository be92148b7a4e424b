"""Commands that answer an auditor."""

from pathlib import Path
from typing import Annotated

import typer

from rt_platform.cli.options import (
    HERE,
    PartitionOption,
    StaleOkOption,
    TableArgument,
    TableFileOption,
    WorkspaceOption,
    known_asset,
    resolve,
)
from rt_platform.errors import DamagedError


def explain(
    student_id: str, workspace: WorkspaceOption = HERE, stale_ok: StaleOkOption = False
) -> None:
    """Show one child's source rows, exclusions, estimates, and the rule behind each label."""
    from rt_platform.engine.audit import explanation
    from rt_platform.engine.audit.child import open_dossier

    typer.echo(explanation.explain(open_dossier(resolve(workspace), student_id, stale_ok=stale_ok)))


def diff(
    table: TableArgument,
    workspace: WorkspaceOption = HERE,
    partition: PartitionOption = None,
    out: TableFileOption = None,
) -> None:
    """Compare a table with its last version, and trace each child's change to its cause."""
    import pandas as pd

    from rt_platform.engine.audit.changes import differences
    from rt_platform.engine.audit.explanation import grid
    from rt_platform.engine.exporting import save

    resolver = resolve(workspace, partition)
    found = list(differences(resolver, resolver.catalogue.declaration(table), partition))
    for difference in found:
        typer.echo(f"{table} {difference.partition.key}: {difference.summary}")
        for lines in () if out else grid(difference.cells, list(difference.cells.columns)):
            typer.echo(lines)
    if out:
        cells = [d.cells.assign(partition=d.partition.key) for d in found]
        save(pd.concat(cells) if cells else pd.DataFrame(), out, resolver.workspace)


def audit(
    asset: Annotated[str, typer.Argument(callback=known_asset, help="The result to trace.")],
    workspace: WorkspaceOption = HERE,
    partition: PartitionOption = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", show_default="reports/audit", help="The folder.")
    ] = None,
    stale_ok: StaleOkOption = False,
) -> None:
    """Write a self-contained record of a result: a page, and OpenLineage events."""
    from rt_platform.engine.audit import record
    from rt_platform.engine.exporting import writing

    resolver = resolve(workspace, partition)
    written = record.audit(resolver, asset, partition, stale_ok=stale_ok)
    folder = out or resolver.workspace.reports / "audit"
    name = f"{asset}-{partition}" if partition else asset
    for suffix, text in [("html", written.page), ("openlineage.jsonl", written.events)]:
        with writing(folder / f"{name}.{suffix}", resolver.workspace) as stream:
            stream.write(text.encode())
        typer.echo(folder / f"{name}.{suffix}")


def verify(workspace: WorkspaceOption = HERE) -> None:
    """Re-hash the store against its receipts, and name whatever differs."""
    from rt_platform.engine.audit import verifying
    from rt_platform.workspace import Workspace

    store = Workspace.open(workspace).store
    if faults := verifying.verify(store):
        typer.echo("\n".join(faults))
        raise DamagedError(
            "The store is damaged. Restore those files from a backup. Or `rt-platform run`, which "
            "builds a damaged version anew if it is current and its term or year is open."
        )
    typer.echo(f"All {len(store.version_folders())} versions match their receipts.")
