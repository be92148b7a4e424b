"""The command that tries the policy on one file."""

from pathlib import Path
from typing import Annotated

import typer

from rt_platform.cli.options import HERE, WorkspaceOption


def check(
    file: Annotated[Path, typer.Argument(help="An export, in the inbox or not yet.")],
    workspace: WorkspaceOption = HERE,
    folder: Annotated[
        str | None,
        typer.Option(
            "--as",
            metavar="FOLDER",
            show_default="from its path, else responses",
            help="The inbox folder that it is for, such as pat/2025.",
        ),
    ] = None,
) -> None:
    """Show what the policy makes of one file: its layout, columns, rows and faults."""
    from rt_platform.expectations.one_file import try_file
    from rt_platform.workspace import Workspace

    findings = try_file(Workspace.open(workspace), file.expanduser(), folder)
    typer.echo("\n".join(findings.lines))
    if not findings.passed:
        raise typer.Exit(1)
