"""Runs what is due from the command line, through Dagster, in the instance that the UI shows."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg

from rt_platform.assets.due import DueRun, due_runs
from rt_platform.assets.graph import graph_definitions
from rt_platform.assets.instance import OWNER_TAG, fail_orphaned_runs, open_instance
from rt_platform.assets.partitions import register_partitions
from rt_platform.assets.sqlite import deferred_checkpoints
from rt_platform.graph import catalogue
from rt_platform.graph.resolver import Resolver
from rt_platform.graph.state import State
from rt_platform.workspace import Workspace


def run_config(workspace: Workspace) -> dict[str, Any]:
    """The command line prints its own progress and errors; Dagster's go to its database."""
    return {
        "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
        "resources": {"workspace": {"config": {"root": str(workspace.root)}}},
    }


def wanted_states(resolver: Resolver, assets: Sequence[str], within: str | None) -> list[State]:
    """The chosen assets' partitions, with every partition that those read, in building order."""
    wanted = {(s.asset, s.partition): s for s in resolver.states(assets, within)}
    for recipe in reversed(catalogue.recipes().values()):
        for partition in [p for asset, p in wanted if asset == recipe.name]:
            inputs = resolver.inputs(recipe, partition)
            wanted |= {(s.asset, s.partition): s for read, s in inputs if not read.previous_term}
    order = list(catalogue.recipes())
    return sorted(wanted.values(), key=lambda state: (order.index(state.asset), state.partition))


def forget_crashes(resolver: Resolver, states: Sequence[State]) -> None:
    """A crash may have had a passing cause, such as a full disk, so a new run tries again."""
    for state in states:
        if state.basis and not state.version:
            resolver.store.update_pointer(state.asset, state.partition.key, crashed=None)


@contextmanager
def _owning(workspace: Workspace) -> Iterator[str]:
    name = f"run-{uuid.uuid4().hex}"
    with workspace.store.lock(name) as lock:
        yield name
    Path(lock.lock_file).unlink(missing_ok=True)


def run_until_settled(workspace: Workspace, assets: Sequence[str], within: str | None) -> list[str]:
    """Launch due runs until none is left, and give the ids of those that failed."""
    tried, failed = set(), []
    resolver = Resolver(workspace)
    forget_crashes(resolver, wanted_states(resolver, assets, within))
    with open_instance(workspace) as instance, _owning(workspace) as owner:
        while True:
            fail_orphaned_runs(instance, workspace.store)
            resolver = Resolver(workspace)
            register_partitions(instance, resolver.periods)
            due = due_runs(instance, wanted_states(resolver, assets, within))
            run = next((run for run in due if run.signature not in tried), None)
            if run is None:
                return failed
            tried.add(run.signature)
            with deferred_checkpoints():
                result = _execute(run, workspace, instance, owner)
            if not result.success:
                failed.append(result.run_id)


def _execute(
    run: DueRun, workspace: Workspace, instance: dg.DagsterInstance, owner: str
) -> dg.ExecuteInProcessResult:
    return (
        graph_definitions()
        .resolve_job_def(run.job)
        .execute_in_process(
            instance=instance,
            partition_key=run.partition.key,
            asset_selection=run.asset_keys,
            run_config=run_config(workspace),
            tags={OWNER_TAG: owner},
            raise_on_error=False,
        )
    )
