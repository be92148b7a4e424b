"""Launches what is due from the command line, as Dagster runs that the UI lists with its own."""

import logging
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting.cluster import read_cluster
from rt_platform.assets.hosting.instance import (
    OWNER_TAG,
    database_errors,
    fail_orphaned_runs,
    open_instance,
)
from rt_platform.assets.hosting.sqlite import kept_connections
from rt_platform.assets.wiring.due import DueRun, due_runs, forget_crashes
from rt_platform.assets.wiring.graph import graph_definitions
from rt_platform.assets.wiring.notices import notify_failure
from rt_platform.assets.wiring.partitions import register_partitions
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.workspace import Workspace

ORPHAN_POLL_SEC = 10
Finished = dg.ExecuteInProcessResult | dg.JobExecutionResult

log = logging.getLogger(__name__)


def run_config(workspace: Workspace) -> dict[str, Any]:
    """The command line prints its own progress and errors; Dagster's go to its database."""
    return {
        "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
        "resources": {"workspace": {"config": {"root": str(workspace.root)}}},
    }


@contextmanager
def _owning(workspace: Workspace) -> Iterator[str]:
    name = f"run-{uuid.uuid4().hex}"
    with workspace.store.lock(name) as lock:
        yield name
    Path(lock.lock_file).unlink(missing_ok=True)


@contextmanager
def _minding_orphans(instance: dg.DagsterInstance, workspace: Workspace) -> Iterator[None]:
    """Another run may be killed while it holds the sampler's slot that ours is waiting for."""
    done = threading.Event()

    def mind() -> None:
        while not done.wait(ORPHAN_POLL_SEC):
            fail_orphaned_runs(instance, workspace.store)

    minder = threading.Thread(target=mind, daemon=True)
    minder.start()
    try:
        yield
    finally:
        done.set()
        minder.join()


def run_until_settled(workspace: Workspace, assets: Sequence[str], within: str | None) -> None:
    """Launch due runs until none is left."""
    tried = set()
    resolver = Resolver(workspace, CATALOGUE)
    forget_crashes(resolver, resolver.with_upstream(assets, within))
    execute = _on_workers if read_cluster(workspace) else _in_process
    with (
        database_errors(),
        kept_connections(),
        open_instance(workspace) as instance,
        _owning(workspace) as owner,
    ):
        while True:
            fail_orphaned_runs(instance, workspace.store)
            resolver = Resolver(workspace, CATALOGUE)
            register_partitions(instance, resolver.periods)
            due = due_runs(instance, resolver.with_upstream(assets, within))
            run = next((run for run in due if run.signature not in tried), None)
            if run is None:
                return
            tried.add(run.signature)
            with _minding_orphans(instance, workspace):
                result = execute(run, workspace, instance, {OWNER_TAG: owner})
            if not result.success:
                _attend_to_errors(result)
                notify_failure(workspace, instance, result.run_id)


def _attend_to_errors(result: Finished) -> None:
    """A refusal is in the store, to be reported with the rest. Any other error is only here."""
    for event in result.all_events:
        error = getattr(event.event_specific_data, "error", None)
        if error is None or error.cls_name in ("Failure", "RetryRequested"):
            continue
        # Dagster turns Ctrl-C into a failed step, which must not be followed by the next run.
        if error.cls_name in ("DagsterExecutionInterruptedError", "KeyboardInterrupt"):
            raise KeyboardInterrupt
        cause = (error.cause or error).message.partition("\n")[0]
        log.error("Error: %s stopped: %s", event.step_key or event.job_name, cause)


def _in_process(
    run: DueRun, workspace: Workspace, instance: dg.DagsterInstance, tags: dict[str, str]
) -> Finished:
    job = graph_definitions().resolve_job_def(run.job)
    return job.execute_in_process(
        instance=instance,
        partition_key=run.partition.key,
        asset_selection=run.asset_keys,
        run_config=run_config(workspace),
        tags=tags,
        raise_on_error=False,
    )


def _on_workers(
    run: DueRun, workspace: Workspace, instance: dg.DagsterInstance, tags: dict[str, str]
) -> Finished:
    log.info("Sending %s %s to the workers", run.job, run.partition.key)
    job = dg.build_reconstructable_job(
        "rt_platform.assets.definitions",
        "job_for_workers",
        reconstructable_kwargs={"root": str(workspace.root), "name": run.job},
    )
    with dg.execute_job(
        job,
        instance,
        run_config=run_config(workspace),
        tags={"dagster/partition": run.partition.key, **tags},
        asset_selection=run.asset_keys,
    ) as result:
        return result
