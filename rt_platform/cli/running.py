"""Commands that start Dagster."""

from collections import Counter
from difflib import get_close_matches
from typing import TYPE_CHECKING, Annotated

import typer

from rt_platform.cli.options import HERE, PartitionOption, WorkspaceOption, resolve

if TYPE_CHECKING:
    from rt_platform.graph.state import State


def _known_assets(names: list[str]) -> list[str]:
    from rt_platform.graph import catalogue

    for name in set(names) - catalogue.recipes().keys():
        nearest = " or ".join(get_close_matches(name, catalogue.recipes()))
        hint = f"Did you mean {nearest}?" if nearest else "`rt-platform status` lists them."
        raise typer.BadParameter(f"No asset is named {name}. {hint}", param_hint="--select")
    return names or catalogue.default_assets()


def run(
    workspace: WorkspaceOption = HERE,
    select: Annotated[
        list[str] | None,
        typer.Option(metavar="ASSET", help="Only this asset and its upstream. May be repeated."),
    ] = None,
    partition: PartitionOption = None,
) -> None:
    """Bring assets up to date. What is current is not redone."""
    from rt_platform.assets.launching import run_until_settled, wanted_states
    from rt_platform.graph.erasure import erase_withdrawn
    from rt_platform.workspace import Workspace

    assets = _known_assets(select or [])
    opened = Workspace.open(workspace)
    opened.store.prepare()
    erase_withdrawn(opened)
    opened.store.sweep()
    resolve(workspace, partition)
    run_until_settled(opened, assets, partition)
    states = wanted_states(resolve(workspace), assets, partition)
    if not _report(states, opened.inbox.misplaced()):
        raise typer.Exit(1)


def _report(states: "list[State]", misplaced: list[str]) -> bool:
    """Say how the run left things, and whether all is well."""
    from rt_platform.graph.state import Status

    unwell = [state for state in states if state.pending or state.status is Status.BLOCKED]
    for state in states:
        if state.version and state.status is Status.CURRENT:
            for warning in state.version.receipt.warnings:
                typer.echo(f"Warning: {state.label}: {warning}", err=True)
    causes = [state for state in unwell if not state.inherited and not state.waits_for]
    for problem in [*misplaced, *(state.describe() for state in causes or unwell)]:
        typer.echo(f"Error: {problem}", err=True)
    tally = Counter(state.status for state in states)
    summary = ", ".join(f"{tally[status]} {status}" for status in Status if tally[status])
    typer.echo(f"{summary}." if states else "Skipped: the inbox has nothing to build from.")
    return not unwell and not misplaced


def ui(
    workspace: WorkspaceOption = HERE,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 3000,
) -> None:
    """Start the Dagster UI and daemon, which then build each delivery as it arrives."""
    from rt_platform.assets.serving import serve

    raise typer.Exit(serve(resolve(workspace).workspace, port))
