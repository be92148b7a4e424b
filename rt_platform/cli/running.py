"""The command that brings a workspace up to date."""

from contextlib import suppress
from typing import Annotated

import typer

from rt_platform.base.process import importing
from rt_platform.cli.options import HERE, PartitionOption, WorkspaceOption, known_asset, resolve
from rt_platform.cli.serving import DefinitionsOption
from rt_platform.errors import DamagedError, PlatformError, PolicyError


def run(
    workspace: WorkspaceOption = HERE,
    select: Annotated[
        list[str] | None,
        typer.Option(metavar="ASSET", help="Only this asset and its upstream. May be repeated."),
    ] = None,
    partition: PartitionOption = None,
    definitions: DefinitionsOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say what would be erased and built.")
    ] = False,
) -> None:
    """Bring assets up to date. What is current is not redone."""
    with importing():
        from rt_platform.assets.catalogue import CATALOGUE
    from rt_platform.cli.catching_up import catch_up
    from rt_platform.cli.run_summary import error_lines, tally, warning_lines, where_to_read
    from rt_platform.engine.graph.overview import reminders, unread_files
    from rt_platform.engine.graph.preview import preview
    from rt_platform.engine.graph.upkeep import after_run, before_run
    from rt_platform.engine.notices import notify_stopped
    from rt_platform.reports.mirror import mirror_pages
    from rt_platform.workspace import Workspace

    assets = [known_asset(name) for name in select or ()] or CATALOGUE.default_assets()
    if dry_run:
        for line in preview(resolve(workspace, partition), assets, partition):
            typer.echo(line)
        return
    opened = Workspace.open(workspace)
    with suppress(PolicyError, DamagedError):  # these must not hold up an erasure; a typo may
        resolve(workspace, partition)
    try:
        before_run(opened, CATALOGUE)
        resolver = resolve(workspace)
    except PlatformError as error:
        notify_stopped(opened, error)
        raise
    before = resolver.with_upstream(assets, partition)
    catch_up(resolver, assets, partition)
    own_built = True
    if definitions and not select:
        from rt_platform.assets.wiring.own_assets import materialize_own

        own_built = materialize_own(opened, definitions, partition)
    resolver = resolve(workspace)
    mirror_pages(resolver)
    after_run(resolver)
    for reminder in reminders(resolver):
        typer.echo(f"Warning: {reminder}", err=True)
    # A term is compared with the one before, whose faults are not its own.
    states = resolver.with_upstream(assets, partition, earlier_terms=False)
    for name in sorted({*(select or ())} - {state.asset for state in states}):
        typer.echo(f"Warning: {name} has no partition in {partition or 'the inbox'}.", err=True)
    warnings, errors = warning_lines(states), [*unread_files(resolver), *error_lines(states)]
    for line in [*(f"Warning: {w}" for w in warnings), *(f"Error: {e}" for e in errors)]:
        typer.echo(line, err=True)
    typer.echo(tally(before, states))
    if states:
        typer.echo(where_to_read(opened))
    if errors or not own_built:
        raise typer.Exit(1)
