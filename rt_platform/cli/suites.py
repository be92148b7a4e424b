"""The command that shows what the gates check."""

from pathlib import Path
from typing import Annotated

import typer

from rt_platform.cli.options import HERE, WorkspaceOption
from rt_platform.errors import PlatformError


def suites(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    workspace: WorkspaceOption = HERE,
) -> None:
    """Write every built-in Great Expectations suite, under this policy, with its Data Docs."""
    from rt_platform.assets.catalogue import CATALOGUE
    from rt_platform.expectations.publishing import DATA_DOCS, write_suites
    from rt_platform.workspace import Workspace

    opened = Workspace.open(workspace)
    if out.resolve() == opened.suites.resolve():
        raise PlatformError(
            f"{out} is for your own suites, which this would replace. Name another."
        )
    written = write_suites(CATALOGUE, opened.read_policy(), out)
    typer.echo(f"Wrote {written} suites. To read them, open {out / DATA_DOCS / 'index.html'}.")
