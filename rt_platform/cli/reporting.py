"""The command that gives the report pages."""

from typing import Annotated

import typer

from rt_platform.cli.options import HERE, PartitionOption, WorkspaceOption, resolve


def report(
    workspace: WorkspaceOption = HERE,
    partition: PartitionOption = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="Write them with exact counts, under restricted/.")
    ] = False,
) -> None:
    """Refresh the index of reports, and list the pages. `run` builds them."""
    from rt_platform.reports.exact import write_exact_pages
    from rt_platform.reports.mirror import INDEX, mirror_pages, page_name
    from rt_platform.reports.tables import HEADINGS

    resolver = resolve(workspace, partition)
    if exact:
        paths = write_exact_pages(resolver, partition)
    else:
        mirror_pages(resolver)
        states = resolver.overlapping(HEADINGS, partition)
        pages = [INDEX, *(page_name(state.asset, state.partition.key) for state in states)]
        paths = [resolver.workspace.reports / name for name in pages]
    for state in resolver.overlapping(HEADINGS, partition):
        if state.pending and not exact:
            typer.echo(
                f"Warning: {state.label} is {state.status}. Run `rt-platform run`.", err=True
            )
    for path in paths:
        if path.is_file():
            typer.echo(path)
