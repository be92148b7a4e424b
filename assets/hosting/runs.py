"""Which of an instance's runs are this workspace's, and whether their processes still live."""

import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

import dagster as dg

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting.instance import dagster_home
from rt_platform.assets.inbox import DELIVERIES
from rt_platform.base.store.hashing import digest
from rt_platform.engine import notices
from rt_platform.engine.graph.planning import Attempt, Work
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.errors import PlatformError
from rt_platform.workspace import Workspace

SAMPLER_POOL = "sampler"
UI_LOCK = "ui"
HIDDEN = ".dagster/rt-platform-"  # the UI lists no tag that starts so
JOB_TAG = f"{HIDDEN}job"  # on the runs of our jobs, whoever launched them
WORKSPACE_TAG = f"{HIDDEN}workspace"
OWNER_TAG = "rt-platform/owner"  # names the lock that its `rt-platform run` holds
_CLAIMED_TAG = f"{HIDDEN}claimed"  # the run's id, once a process holds the lock of that name
_SIGNATURE_TAG = f"{HIDDEN}signature"
UNATTENDED_TAG = f"{HIDDEN}unattended"  # on the runs that a sensor asked for
STOOD_DOWN_TAG = "rt-platform/stood-down"
PARTITION_TAG = "dagster/partition"
_ASSET_KEYS = {dg.AssetKey(name) for name in (DELIVERIES, *CATALOGUE.recipes)}
_EXECUTING = [
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]
_WAITING = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.QUEUED]
ENDED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
_until_exit = ExitStack()


def _is_own(instance: dg.DagsterInstance, workspace: Workspace) -> bool:
    return Path(instance.root_directory).resolve() == dagster_home(workspace).resolve()


def launch_tags(run: dg.DagsterRun) -> Mapping[str, str]:
    """A re-executed run inherits tags that tell of another launch."""
    return {} if run.parent_run_id else run.tags


def owner(run: dg.DagsterRun) -> str | None:
    """The lock that is held for as long as the run's process lives."""
    claimed = run.tags.get(_CLAIMED_TAG) == run.run_id
    return f"run-{run.run_id}" if claimed else launch_tags(run).get(OWNER_TAG)


def is_ours(instance: dg.DagsterInstance, workspace: Workspace, run: dg.DagsterRun) -> bool:
    """Whether a run builds this workspace's assets. Its own instance moves with it."""
    root = str(workspace.root)
    if run.tags.get(WORKSPACE_TAG, root) != root and not _is_own(instance, workspace):
        return False
    checked = {key.asset_key for key in run.asset_check_selection or ()}
    selected = {*(run.asset_selection or ()), *checked}
    return bool(run.tags.keys() & {JOB_TAG, OWNER_TAG} or selected & _ASSET_KEYS)


def recent(
    instance: dg.DagsterInstance, workspace: Workspace, which: dg.RunsFilter, most: int | None = 200
) -> list[dg.DagsterRun]:
    """Ours among the latest such runs, newest first."""
    return [r for r in instance.get_runs(which, limit=most) if is_ours(instance, workspace, r)]


def unfinished_runs(instance: dg.DagsterInstance, workspace: Workspace) -> list[dg.DagsterRun]:
    return recent(instance, workspace, dg.RunsFilter(statuses=[*_EXECUTING, *_WAITING]), None)


def assets_of(run: dg.DagsterRun) -> frozenset[str]:
    """A run of a whole job names none."""
    keys = run.asset_selection or [key.asset_key for key in run.asset_check_selection or ()]
    named = {key.to_user_string() for key in keys}
    recipes = CATALOGUE.recipes.values()
    return frozenset(
        r.name for r in recipes if (r.name in named if named else r.job == run.job_name)
    )


def _footing_tag(assets: Iterable[str], parent_run_id: str | None = None) -> str:
    """A run that is copied from another has that one's tags too, under other names."""
    return f"{HIDDEN}footing-{digest([sorted(assets), parent_run_id])[:8]}"


def planned_tags(resolver: Resolver, work: Work) -> dict[str, str]:
    return {
        _SIGNATURE_TAG: work.signature,
        _footing_tag(work.assets): resolver.footing(work.assets, work.partition.key),
        WORKSPACE_TAG: str(resolver.workspace.root),
    }


def footing(instance: dg.DagsterInstance, resolver: Callable[[], Resolver], run_id: str) -> str:
    """What a run's assets rested on as it began. A run by hand is tagged when it is first asked."""
    run = instance.get_run_by_id(run_id)
    assert run
    tag = _footing_tag(assets_of(run), run.parent_run_id)
    if (found := run.tags.get(tag, "")) == "":
        with suppress(PlatformError):
            found = resolver().footing(assets_of(run), run.tags[PARTITION_TAG])
            instance.add_run_tags(run_id, {tag: found})
    return found


def attempts(
    instance: dg.DagsterInstance, resolver: Resolver, which: dg.RunsFilter
) -> list[Attempt]:
    found = []
    for run in recent(instance, resolver.workspace, which):
        if key := run.tags.get(PARTITION_TAG):
            cancelled = run.status is dg.DagsterRunStatus.CANCELED
            hold = footing(instance, lambda: resolver, run.run_id) if cancelled else None
            planned = {} if STOOD_DOWN_TAG in run.tags else launch_tags(run)
            found.append(Attempt(key, assets_of(run), planned.get(_SIGNATURE_TAG), hold))
    return found


def claim(instance: dg.DagsterInstance, workspace: Workspace, run_id: str) -> None:
    """Let this process stand for a run, so that the run is known for dead once the process is."""
    lock = workspace.store.lock(f"run-{run_id}")
    if not lock.is_locked:
        _until_exit.enter_context(lock)
        instance.add_run_tags(run_id, {_CLAIMED_TAG: run_id, WORKSPACE_TAG: str(workspace.root)})


def served_mark(workspace: Workspace) -> Path:
    """There from the start of `ui` until the runs that it left behind have been failed."""
    return dagster_home(workspace) / "served"


def fail_orphaned_runs(instance: dg.DagsterInstance, workspace: Workspace) -> None:
    """A killed run would look busy, and hold the sampler's slot, for ever."""
    store, mark = workspace.store, served_mark(workspace)
    orphans = [
        run
        for run in unfinished_runs(instance, workspace)
        if (lock := owner(run)) and not store.is_locked(lock)
    ]
    if mark.exists() and _is_own(instance, workspace) and not store.is_locked(UI_LOCK):
        executing = instance.get_runs(dg.RunsFilter(statuses=_EXECUTING))
        orphans += [run for run in executing if not owner(run)]
        mark.unlink(missing_ok=True)
    for orphan in orphans:
        run = instance.get_run_by_id(orphan.run_id)  # it may have ended, and then let go
        if run and run.status is dg.DagsterRunStatus.CANCELING:
            instance.report_run_canceled(run)
        elif run and not run.is_finished:
            instance.report_run_failed(run, "Its process ended before the run did.")
    for path in store.root.glob("locks/run-*.lock"):  # a newer one may be about to be taken
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - 3600 and not store.is_locked(path.stem):
                path.unlink()
    events = instance.event_log_storage
    for run_id in events.get_concurrency_run_ids():
        holder = instance.get_run_by_id(run_id)
        ours = is_ours(instance, workspace, holder) if holder else _is_own(instance, workspace)
        if ours and (holder is None or holder.is_finished):
            events.free_concurrency_slots_for_run(run_id)


def notify_of_run(instance: dg.DagsterInstance, workspace: Workspace, run: dg.DagsterRun) -> None:
    failures = instance.all_logs(run.run_id, of_type=dg.DagsterEventType.STEP_FAILURE)
    steps = {str(event.step_key) for event in failures}
    notices.notify_failure(workspace, run.run_id, run.job_name, run.tags.get(PARTITION_TAG), steps)
