"""The command that prepares for a server with no internet."""

from pathlib import Path
from typing import Annotated

import typer


def fetch(out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to fill.")]) -> None:
    """Download CmdStan and its compiler, for a server that cannot reach conda-forge."""
    from rt_platform.base.conda import CHANNEL_VARIABLE, write_channel
    from rt_platform.sampling.toolchain import PACKAGES

    n_packages = write_channel(out.expanduser(), PACKAGES)
    typer.echo(
        f"{out} has {n_packages} packages. Copy it to the server, and there set "
        f"{CHANNEL_VARIABLE} to its path."
    )
