"""Options that several commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from rt_platform.graph.resolver import Resolver

HERE = Path()
WorkspaceOption = Annotated[
    Path,
    typer.Option(
        "--workspace",
        "-w",
        envvar="RT_PLATFORM_WORKSPACE",
        show_default="the current folder",
        help="The workspace's folder.",
    ),
]
PartitionOption = Annotated[
    str | None,
    typer.Option("--partition", metavar="KEY", help="Only this year, term or cohort."),
]


def resolve(root: Path, partition: str | None = None) -> "Resolver":
    """The state of the workspace that the user named."""
    from rt_platform.graph.resolver import Resolver
    from rt_platform.workspace import Workspace

    resolver = Resolver(Workspace.open(root))
    resolver.periods.require(partition)
    return resolver
