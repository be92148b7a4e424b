"""Commands that answer an auditor."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rt_platform.cli.options import (
    HERE,
    JsonOption,
    PartitionOption,
    StaleOkOption,
    TableArgument,
    TableFileOption,
    WorkspaceOption,
    known_asset,
    resolve,
    time_option,
)
from rt_platform.errors import ConsentError, DamagedError, PlatformError

if TYPE_CHECKING:
    from rt_platform.engine.audit.releases import Released


def explain(
    student_id: str, workspace: WorkspaceOption = HERE, stale_ok: StaleOkOption = False
) -> None:
    """Show one child's source rows, exclusions, estimates, and the rule behind each label."""
    from rt_platform.engine.audit import explanation
    from rt_platform.engine.audit.child import open_dossier

    typer.echo(explanation.explain(open_dossier(resolve(workspace), student_id, stale_ok=stale_ok)))


def _echo_releases(heading: str, releases: "Sequence[Released]") -> None:
    for release in releases:
        typer.echo("\n    ".join([f"  {heading}: {release.decision}", *release.gates]))


def history(
    table: TableArgument,
    workspace: WorkspaceOption = HERE,
    partition: PartitionOption = None,
    as_json: JsonOption = False,
) -> None:
    """List a table's versions: when each was current, why it changed, and when it was exported."""
    from rt_platform.engine.audit.history import history

    resolver = resolve(workspace, partition)
    entries = list(history(resolver, resolver.catalogue.declaration(table), partition))

    def local(at: datetime) -> str:
        # Rounded up, so that a version's first moment can be given to --as-of.
        at = at.replace(microsecond=0) + timedelta(seconds=1)
        return at.astimezone(resolver.periods.policy.calendar.timezone).isoformat()

    if as_json:
        typer.echo(json.dumps(list(map(asdict, entries)), indent=1, default=datetime.isoformat))
        return
    for entry in entries:
        size = f"{entry.rows:,} rows, " if entry.rows is not None else ""
        typer.echo(f"{table} {entry.partition} {entry.version} ({size}{entry.stored})")
        until = f" until {local(entry.until)}" if entry.until else ", and is the latest"
        typer.echo(f"  current from {local(entry.since)}{until}")
        typer.echo(f"  why: {entry.why}")
        typer.echo(f"  exported: {', '.join(map(local, entry.exported)) or 'never'}")
        _echo_releases("release", entry.releases)
    if not entries:
        typer.echo(f"{table} has had no version yet.")


def diff(
    table: TableArgument,
    workspace: WorkspaceOption = HERE,
    partition: PartitionOption = None,
    out: TableFileOption = None,
    start: Annotated[
        str | None, time_option("--from", "Start from the table at this ISO date or time.")
    ] = None,
    end: Annotated[str | None, time_option("--to", "End at this one, not at today's.")] = None,
) -> None:
    """Compare a table with its last version, and trace each child's change to its cause."""
    import pandas as pd

    from rt_platform.engine.audit.changes import differences
    from rt_platform.engine.audit.explanation import grid
    from rt_platform.engine.exporting import export_file
    from rt_platform.engine.graph.timeline import moment

    resolver = resolve(workspace, partition)
    zone = resolver.periods.policy.calendar.timezone
    times = [moment(text, zone) if text is not None else None for text in (start, end)]
    found = list(differences(resolver, resolver.catalogue.declaration(table), partition, *times))
    for difference in found:
        typer.echo(f"{table} {difference.partition.key}: {difference.summary}")
        _echo_releases("now", difference.began)
        _echo_releases("no longer", difference.ended)
        for lines in () if out else grid(difference.cells, list(difference.cells.columns)):
            typer.echo(lines)
    if not found:
        typer.echo(f"{table} has no version to compare.")
    if out:
        cells = [d.cells.assign(partition=d.partition.key) for d in found]
        changes = pd.concat(cells) if cells else pd.DataFrame()
        export_file(resolver, changes, out, f"the changes in {table}")


def audit(
    asset: Annotated[str, typer.Argument(callback=known_asset, help="The result to trace.")],
    workspace: WorkspaceOption = HERE,
    partition: PartitionOption = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", show_default="restricted/audit", help="The folder."),
    ] = None,
    stale_ok: StaleOkOption = False,
) -> None:
    """Write a self-contained record of a result: a page, and OpenLineage events."""
    from rt_platform.engine.audit import record
    from rt_platform.engine.exporting import writing

    resolver = resolve(workspace, partition)
    written = record.audit(resolver, asset, partition, stale_ok=stale_ok)
    folder = out or resolver.workspace.restricted / "audit"
    name = f"{asset}-{partition}" if partition else asset
    for suffix, text in [("html", written.page), ("openlineage.jsonl", written.events)]:
        with writing(folder / f"{name}.{suffix}", resolver.workspace) as stream:
            stream.write(text.encode())
        typer.echo(folder / f"{name}.{suffix}")


def locate(
    name: Annotated[str, typer.Argument(help="A name as it is shown, or the alias in it.")],
    workspace: WorkspaceOption = HERE,
) -> None:
    """Give the path of a file that is named for a child, and so is shown under an alias."""
    from rt_platform.base.naming.hiding import located
    from rt_platform.workspace import Workspace

    opened = Workspace.open(workspace)
    if not (paths := list(located(opened.inbox, opened.store, name))):
        raise PlatformError(
            "No file in the inbox has that alias. Give a name with one, such as child-kqzmwbtxrd. "
            "An archived file is found by its SHA-256, which `rt-platform audit` gives."
        )
    typer.echo("\n".join(paths))


def verify(workspace: WorkspaceOption = HERE) -> None:
    """Re-hash the store against its receipts, and search it and restricted/ for the withdrawn."""
    from rt_platform.engine.audit import verifying
    from rt_platform.workspace import Workspace

    opened = Workspace.open(workspace)
    store = opened.store
    if faults := verifying.verify(store):
        typer.echo("\n".join(faults))
        raise DamagedError(
            "The store is damaged. Restore those files from a backup. Or `rt-platform run`, which "
            "builds a damaged version anew if it is current and its term or year is open."
        )
    if holding := verifying.holding_withdrawn(opened):
        typer.echo("\n".join(f"{folder} holds a withdrawn child." for folder in holding))
        raise ConsentError(
            "No command gives those rows out. `rt-platform run` erases them, but for any file that "
            "you made or edited yourself. An archive that cannot be opened is named too."
        )
    typer.echo(f"All {len(store.version_folders())} versions match their receipts.")
