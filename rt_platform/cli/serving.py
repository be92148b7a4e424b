"""Commands that keep Dagster running: the UI, a worker and the cluster."""

import signal
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from rt_platform.cli.options import HERE, WorkspaceOption, resolve
from rt_platform.errors import PlatformError

if TYPE_CHECKING:
    pass


def ui(
    workspace: WorkspaceOption = HERE,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 3000,
) -> None:
    """Start the Dagster UI and daemon, which then build each delivery as it arrives."""
    from rt_platform.assets.hosting.serving import serve

    raise typer.Exit(serve(resolve(workspace).workspace, port))


def worker(workspace: WorkspaceOption = HERE) -> None:
    """Run a Celery worker for a workspace that has a cluster.toml."""
    from rt_platform.assets.hosting.cluster import FILE_NAME, read_cluster

    opened = resolve(workspace).workspace
    if (cluster := read_cluster(opened)) is None:
        raise PlatformError(f"{opened.root} has no {FILE_NAME}, so its runs need no worker.")

    from rt_platform.assets.hosting.worker import work

    work(opened, cluster)


def cluster(
    workspace: WorkspaceOption = HERE,
    workers: Annotated[int, typer.Option(min=1, help="Celery workers to start.")] = 2,
) -> None:
    """Run Postgres, Redis and workers on 127.0.0.1. Until Ctrl-C, the workspace's runs use them."""
    from rt_platform.assets.hosting.local_cluster import local_cluster
    from rt_platform.assets.hosting.serving import STOP_SIGNALS

    for stop in STOP_SIGNALS:
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), local_cluster(resolve(workspace).workspace, workers):
        typer.echo(f"The cluster is up, with {workers} workers. Ctrl-C stops it.")
        signal.pause()
    typer.echo("The cluster has stopped; runs are embedded again.")
