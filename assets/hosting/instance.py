"""A workspace's Dagster instance, which the command line and the UI share."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import dagster as dg
import yaml
from sqlalchemy.exc import OperationalError

from rt_platform.assets.hosting.cluster import read_cluster
from rt_platform.base.store.records import write_durably
from rt_platform.base.store.store import Store
from rt_platform.engine.graph.state import State
from rt_platform.errors import PlatformError
from rt_platform.workspace import Workspace

# The tag that names the lock which a run's process holds. Runs without it are the UI's.
OWNER_TAG = "rt-platform/owner"
UI_LOCK = "ui"
_EXECUTING = [
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]
_WAITING = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.QUEUED]


def dagster_home(workspace: Workspace) -> Path:
    return workspace.store.root / "dagster"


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
        return dg.DagsterInstance.from_config(str(home))


@contextmanager
def database_errors() -> Iterator[None]:
    try:
        yield
    except (OperationalError, sqlite3.OperationalError) as error:
        raise PlatformError(
            f"Dagster's database failed: {getattr(error, 'orig', error)}. Check the free disk "
            "space, and run again. No result is lost."
        ) from None


def unfinished_runs(instance: dg.DagsterInstance) -> list[dg.DagsterRun]:
    return list(instance.get_runs(dg.RunsFilter(statuses=[*_EXECUTING, *_WAITING])))


def fail_orphaned_runs(instance: dg.DagsterInstance, store: Store) -> None:
    """A killed run would look busy, and hold the sampler's slot, for ever."""
    for run in unfinished_runs(instance):
        owner = run.tags.get(OWNER_TAG)
        if (owner or run.status in _EXECUTING) and not store.is_locked(owner or UI_LOCK):
            instance.report_run_failed(run, "Its process ended before the run did.")
    events = instance.event_log_storage
    for run_id in events.get_concurrency_run_ids():
        holder = instance.get_run_by_id(run_id)
        if holder is None or holder.is_finished:
            events.free_concurrency_slots_for_run(run_id)


def _slot(state: State) -> str:
    return f"rt-platform/shown/{state.asset}/{state.partition.key}"


def _as_shown(state: State) -> str:
    return state.version.key if state.version else state.status.value


def note_shown(instance: dg.DagsterInstance, state: State) -> None:
    """Record, beside Dagster's own events, what they now show of an asset partition."""
    instance.daemon_cursor_storage.set_cursor_values({_slot(state): _as_shown(state)})


def not_shown(instance: dg.DagsterInstance, states: Iterable[State]) -> list[State]:
    """Stored versions whose events Dagster lacks, after a kill or after a file was put back."""
    stored = [state for state in states if state.version]
    shown = instance.daemon_cursor_storage.get_cursor_values({_slot(state) for state in stored})
    return [state for state in stored if shown.get(_slot(state)) != _as_shown(state)]
