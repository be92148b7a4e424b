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
from rt_platform.assets.hosting.instance import database_errors, open_instance
from rt_platform.assets.hosting.runs import (
    OWNER_TAG,
    PARTITION_TAG,
    fail_orphaned_runs,
    notify_of_run,
    unfinished_runs,
)
from rt_platform.assets.hosting.sqlite import kept_connections
from rt_platform.assets.inbox import show_stock
from rt_platform.assets.wiring.agreement import review_ended_runs, show_unusable
from rt_platform.assets.wiring.due import PLANNED_AT_TAG, DueRun, due_runs, last_change
from rt_platform.assets.wiring.graph import graph_definitions
from rt_platform.assets.wiring.partitions import register_partitions
from rt_platform.assets.wiring.shown import Shown, place_of
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State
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
def session(workspace: Workspace) -> Iterator[tuple[dg.DagsterInstance, dict[str, str]]]:
    """The workspace's instance, and the tags that tie a run to this process."""
    name = f"run-{uuid.uuid4().hex}"
    with (
        database_errors(),
        kept_connections(),
        open_instance(workspace) as instance,
        workspace.store.lock(name) as lock,
    ):
        yield instance, {OWNER_TAG: name}
    Path(lock.lock_file).unlink(missing_ok=True)


@contextmanager
def _failing_orphans(instance: dg.DagsterInstance, workspace: Workspace) -> Iterator[None]:
    """Another run may be killed while it holds the sampler's slot that ours is waiting for."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(ORPHAN_POLL_SEC):
            fail_orphaned_runs(instance, workspace)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def run_until_settled(
    workspace: Workspace, assets: Sequence[str], within: str | None
) -> Resolver | None:
    """Launch due runs until none is left. Gives the state that Dagster shows, if it is at rest."""
    tried = set()
    execute = _on_workers if read_cluster(workspace) else _in_process
    with session(workspace) as (instance, tags):
        while True:
            fail_orphaned_runs(instance, workspace)
            review_ended_runs(instance, workspace)
            tags[PLANNED_AT_TAG] = str(last_change(workspace))
            resolver = Resolver(workspace, CATALOGUE)
            register_partitions(instance, resolver.periods)
            due = due_runs(instance, _with_misshown(instance, resolver, assets, within))
            if (run := next((run for run in due if run.signature not in tried), None)) is None:
                break
            tried.add(run.signature)
            with _failing_orphans(instance, workspace):
                result = execute(run, workspace, instance, tags)
            if not result.success:
                attend_to_errors(result)
                notify_of_run(instance, workspace, result.dagster_run)
        if unfinished_runs(instance, workspace):
            return None  # whoever launched them will show what is left
        states = resolver.states(CATALOGUE.recipes)
        show_unusable(instance, resolver, states)
        show_stock(instance, resolver, states)
        return None if due else resolver


def _with_misshown(
    instance: dg.DagsterInstance, resolver: Resolver, assets: Sequence[str], within: str | None
) -> list[State]:
    """What was asked for, and whatever else needs no build but shows with another status."""
    asked = set(map(place_of, resolver.with_upstream(assets, within)))
    states = resolver.states(CATALOGUE.recipes)
    shown = Shown(instance).of(map(place_of, states))
    return [
        state
        for state in states
        if place_of(state) in asked
        or not (state.pending or shown.get(place_of(state), state.status).startswith(state.status))
    ]


def attend_to_errors(
    result: Finished, in_the_store: Sequence[str] = ("Failure", "RetryRequested")
) -> None:
    """A refusal is in the store, to be reported with the rest. Any other error is only here."""
    for event in result.all_events:
        error = getattr(event.event_specific_data, "error", None)
        if error is None or error.cls_name in in_the_store:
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
        tags=dict(tags),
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
        tags={PARTITION_TAG: run.partition.key, **tags},
        asset_selection=run.asset_keys,
    ) as result:
        return result
