"""Commands that keep Dagster running: the UI, a worker and the cluster."""

import os
import signal
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rt_platform.cli.options import HERE, WorkspaceOption
from rt_platform.errors import PlatformError, PolicyError

if TYPE_CHECKING:
    from rt_platform.workspace import Workspace

DefinitionsOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        envvar="RT_PLATFORM_DEFINITIONS",
        help="A Python file of your own Dagster definitions, to load beside the platform's.",
    ),
]


def _open(root: Path, definitions: Path | None) -> "Workspace":
    """A broken policy stops no service: it is reported, and may be mended while they run."""
    from rt_platform.assets.wiring.own_assets import DEFINITIONS_VARIABLE, beside_ours
    from rt_platform.workspace import Workspace

    workspace = Workspace.open(root)
    try:
        workspace.read_policy()
    except PolicyError as error:
        typer.echo(f"Warning: nothing will be built until this is mended. {error}", err=True)
    if definitions:
        beside_ours(workspace, definitions)
        os.environ[DEFINITIONS_VARIABLE] = str(definitions.resolve())
    return workspace


def ui(
    workspace: WorkspaceOption = HERE,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 3000,
    definitions: DefinitionsOption = None,
) -> None:
    """Start the Dagster UI and daemon, which then build each delivery as it arrives."""
    from rt_platform.assets.hosting.serving import serve

    serve(_open(workspace, definitions), port)


def worker(workspace: WorkspaceOption = HERE, definitions: DefinitionsOption = None) -> None:
    """Run a Celery worker for a workspace that has a cluster.toml."""
    from rt_platform.assets.hosting import CLUSTER_FILE
    from rt_platform.assets.hosting.cluster import read_cluster

    opened = _open(workspace, definitions)
    if (cluster := read_cluster(opened)) is None:
        raise PlatformError(f"{opened.root} has no {CLUSTER_FILE}, so its runs need no worker.")

    from rt_platform.assets.hosting.worker import work

    work(opened, cluster)


def cluster(
    workspace: WorkspaceOption = HERE,
    workers: Annotated[int, typer.Option(min=1, help="Celery workers to start.")] = 2,
    definitions: DefinitionsOption = None,
) -> None:
    """Run Postgres, Redis and workers on 127.0.0.1. Until Ctrl-C, the workspace's runs use them."""
    from rt_platform.assets.hosting.local_cluster import local_cluster
    from rt_platform.assets.hosting.serving import STOP_SIGNALS

    for stop in STOP_SIGNALS:
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), local_cluster(_open(workspace, definitions), workers):
        typer.echo(f"The cluster is up, with {workers} workers. Ctrl-C stops it.")
        signal.pause()
    typer.echo("The cluster has stopped; runs are embedded again.")
