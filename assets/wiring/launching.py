"""Launches what is due from the command line, as Dagster runs that the UI lists with its own."""

import logging
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import dagster as dg

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting import runs
from rt_platform.assets.hosting.cluster import read_cluster
from rt_platform.assets.hosting.instance import database_errors, open_instance
from rt_platform.assets.wiring.graph import graph_definitions
from rt_platform.assets.wiring.mirror import Mirror
from rt_platform.assets.wiring.partitions import register_partitions
from rt_platform.engine.graph.planning import Work, due
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import Status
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
    name, done = f"run-{uuid.uuid4().hex}", threading.Event()

    def fail_orphans() -> None:
        """Another run may be killed while it holds the sampler's slot that ours waits for."""
        while not done.wait(ORPHAN_POLL_SEC):
            runs.fail_orphaned_runs(instance, workspace)

    with database_errors(), open_instance(workspace) as instance, workspace.store.lock(name):
        runs.fail_orphaned_runs(instance, workspace)
        watcher = threading.Thread(target=fail_orphans, daemon=True)
        watcher.start()
        try:
            yield instance, {runs.OWNER_TAG: name}
        finally:
            done.set()
            watcher.join()


def run_what_is_due(
    workspace: Workspace, assets: Sequence[str], within: str | None
) -> Resolver | None:
    """Launch due runs until none is left. Gives the state that Dagster shows, if it is at rest."""
    with session(workspace) as (instance, tags):
        mirror = Mirror(instance, workspace)
        while True:
            resolver = Resolver(workspace, CATALOGUE)
            register_partitions(instance, resolver.periods)
            states = resolver.states(CATALOGUE.recipes)
            asked = {state.label for state in resolver.with_upstream(assets, within)}
            # Beside what was asked for, whatever needs no build but shows with another status.
            unshown = {
                state.label
                for state, shown in mirror.misshown([s for s in states if not s.unusable])
                if state.label in asked or shown.status not in (state.status, Status.MISSING)
            }
            wanted = [state for state in states if state.label in asked | unshown]
            own = runs.attempts(instance, resolver, dg.RunsFilter(tags=tags))
            if not (plan := due(CATALOGUE, wanted, unshown, own, resolver.footing, tries=1)):
                break
            result = _execute(
                instance, workspace, plan[0], tags | runs.planned_tags(resolver, plan[0])
            )
            if not result.success:
                attend_to_errors(result)
                runs.notify_of_run(instance, workspace, result.dagster_run)
        if runs.unfinished_runs(instance, workspace):
            return None  # whoever launched them will show what is left
        mirror.show(resolver, states)
        mirror.show_overall(resolver, states)
        return None if unshown else resolver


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


def _execute(
    instance: dg.DagsterInstance, workspace: Workspace, work: Work, tags: dict[str, str]
) -> Finished:
    launch: dict[str, Any] = {
        "instance": instance,
        "asset_selection": [*map(dg.AssetKey, work.assets)],
        "run_config": run_config(workspace),
        "tags": {runs.PARTITION_TAG: work.partition.key, **tags},
        "raise_on_error": False,
    }
    if not read_cluster(workspace):
        job = graph_definitions().resolve_job_def(work.job)
        return job.execute_in_process(partition_key=work.partition.key, **launch)
    log.info("Sending %s %s to the workers", work.job, work.partition.key)
    remote = dg.build_reconstructable_job(
        "rt_platform.assets.definitions",
        "job_for_workers",
        reconstructable_kwargs={"root": str(workspace.root), "name": work.job},
    )
    with dg.execute_job(remote, **launch) as result:
        return result
