"""The command that gives the report pages."""

from typing import Annotated

import typer

from rt_platform.cli.options import HERE, PartitionOption, WorkspaceOption, resolve


def report(
    workspace: WorkspaceOption = HERE,
    partition: PartitionOption = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="List those with exact counts, under restricted/.")
    ] = False,
) -> None:
    """Refresh the index of reports, and list the pages. `run` builds them."""
    from rt_platform.reports.exact import keep_exact_pages
    from rt_platform.reports.folder import INDEX, page_name
    from rt_platform.reports.mirror import mirror_pages
    from rt_platform.reports.tables import HEADINGS

    resolver = resolve(workspace, partition)
    states = resolver.overlapping(HEADINGS, partition)
    mirror_pages(resolver)
    if exact:
        index, *pages = keep_exact_pages(resolver, unbuilt_too=True)
        years = {state.partition.key for state in states}
        paths = [index, *(page for page in pages if page.parent.name in years)]
    else:
        links = [INDEX, *(page_name(state.asset, state.partition.key) for state in states)]
        paths = [resolver.workspace.reports / link for link in links]
    for state in states:
        if state.pending:
            typer.echo(
                f"Warning: {state.label} is {state.status}. Run `rt-platform run`.", err=True
            )
    for path in paths:
        if path.is_file():
            typer.echo(path)
