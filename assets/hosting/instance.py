"""A workspace's Dagster instance, which the command line and the UI share."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path

import dagster as dg
import yaml
from sqlalchemy.exc import OperationalError

from rt_platform.assets.hosting import storage
from rt_platform.assets.hosting.cluster import read_cluster
from rt_platform.base.conda import cache_root, prepare_cache
from rt_platform.base.store.hashing import digest
from rt_platform.base.store.records import write_durably
from rt_platform.errors import PlatformError
from rt_platform.workspace import Workspace

_URL_SYNTAX = re.compile(r"[?%]")


def dagster_home(workspace: Workspace) -> Path:
    """The store's dagster/ folder, by a path that can stand in a database's URL.

    Dagster does not escape it, so SQLite would cut it at `?` and read `%20` as a space. Such a
    path is reached through a link in the cache.
    """
    home = workspace.store.root / "dagster"
    if not _URL_SYNTAX.search(str(home)):
        return home
    link = cache_root() / "links" / digest(str(home))
    if _URL_SYNTAX.search(str(link)):
        raise PlatformError(
            f"Dagster cannot keep its database under a path with ? or %, as {home} is. Move the "
            "workspace, or set RT_PLATFORM_CACHE to a path with neither."
        )
    workspace.store.prepare()
    home.mkdir(exist_ok=True)
    prepare_cache(link.parent)
    with suppress(FileExistsError):
        link.symlink_to(home)
    return link


def open_instance(workspace: Workspace) -> dg.DagsterInstance:
    home = dagster_home(workspace)
    settings, cluster = (
        (files("rt_platform.assets") / "dagster.yaml").read_bytes(),
        read_cluster(workspace),
    )
    if cluster:
        settings = yaml.safe_dump(cluster.instance_settings(yaml.safe_load(settings))).encode()
    with workspace.store.lock():  # two first runs must not both create the databases
        path = home / "dagster.yaml"
        if not path.exists() or path.read_bytes() != settings:
            write_durably(path, settings)
        return dg.DagsterInstance.local_temp(str(home), None if cluster else storage.settings(home))


@contextmanager
def database_errors() -> Iterator[None]:
    try:
        yield
    except (OperationalError, sqlite3.OperationalError) as error:
        raise PlatformError(
            f"Dagster's database failed: {getattr(error, 'orig', error)}. Check the free disk "
            "space, and run again. No result is lost."
        ) from None
