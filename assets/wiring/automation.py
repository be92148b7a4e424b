"""The sensors and the schedule that run a workspace unattended."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

import dagster as dg

from rt_platform.assets import inbox as deliveries
from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting.instance import fail_orphaned_runs, unfinished_runs
from rt_platform.assets.wiring.due import DueRun, due_runs, forget_crashes
from rt_platform.assets.wiring.notices import notify_failure
from rt_platform.assets.wiring.partitions import register_partitions
from rt_platform.assets.wiring.resources import WorkspaceResource
from rt_platform.base.policy.operations import Calendar
from rt_platform.base.store.hashing import digest
from rt_platform.engine.graph.erasure import erase_withdrawn
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.errors import PlatformError
from rt_platform.workspace import Workspace

SIGNATURE_TAG = "rt-platform/signature"
NIGHTLY_TAG = "rt-platform/nightly"
POLL_SEC = 10
Tick = Iterator[dg.RunRequest | dg.SkipReason]


def _last_run(instance: dg.DagsterInstance, **filters: Any) -> dg.DagsterRun | None:
    return next(iter(instance.get_runs(dg.RunsFilter(**filters), limit=1)), None)


def _just_tried(instance: dg.DagsterInstance, run: DueRun) -> bool:
    """A run that failed or was cancelled is not repeated until its inputs change, or tonight.

    Nor is one that has twice succeeded and is still due, as after an upgrade under a running UI.
    A run key would not do: it also refuses a file that goes back to an earlier version.
    """
    night = instance.get_run_records(dg.RunsFilter(tags={NIGHTLY_TAG: "start"}), limit=1)
    since_then = dg.RunsFilter(
        job_name=run.job,
        tags={"dagster/partition": run.partition.key},
        created_after=night[0].create_timestamp if night else None,
    )
    latest = instance.get_runs(since_then, limit=2)
    alike = list(takewhile(lambda tried: tried.tags.get(SIGNATURE_TAG) == run.signature, latest))
    return len(alike) == 2 or any(not tried.is_success for tried in alike)


def next_runs(instance: dg.DagsterInstance, workspace: Workspace, tags: dict[str, str]) -> Tick:
    """The earliest stage of due work, for the years whose deliveries have stopped changing."""
    fail_orphaned_runs(instance, workspace.store)
    if unfinished_runs(instance):
        yield dg.SkipReason("Waiting for a run to finish.")
        return
    settled_by = time.time() - workspace.read_policy().calendar.settle_sec
    if workspace.inbox.last_change_to_withdrawals() > settled_by:
        yield dg.SkipReason("Waiting for the withdrawals to stop changing.")
        return
    erase_withdrawn(workspace, CATALOGUE)
    resolver = Resolver(workspace, CATALOGUE)
    changing = {y for y in resolver.periods.years if workspace.inbox.last_change(y) > settled_by}
    if not changing:
        register_partitions(instance, resolver.periods)
    states = resolver.states(CATALOGUE.default_assets())
    due = due_runs(instance, [state for state in states if state.partition.year not in changing])
    due = [run for run in due if not _just_tried(instance, run)]
    if due:
        register_partitions(instance, resolver.periods)
    for run in due:
        if run.partition.scope is due[0].partition.scope:
            yield dg.RunRequest(
                job_name=run.job,
                partition_key=run.partition.key,
                asset_selection=run.asset_keys,
                tags={SIGNATURE_TAG: run.signature, **tags},
            )
    stock = digest([resolver.periods.terms, deliveries.faults(resolver.periods)])
    last = _last_run(instance, job_name=deliveries.deliveries_job.name)
    if not changing and (last is None or last.tags.get(SIGNATURE_TAG) != stock):
        yield dg.RunRequest(
            job_name=deliveries.deliveries_job.name, tags={SIGNATURE_TAG: stock, **tags}
        )
    elif not due:
        waiting = f"Waiting for the files of {', '.join(sorted(changing))} to stop changing."
        yield dg.SkipReason(waiting if changing else "Nothing is due.")


def make_automation(jobs: Sequence[Any], calendar: Calendar) -> dg.Definitions:
    running = dg.DefaultSensorStatus.RUNNING

    @dg.sensor(jobs=jobs, minimum_interval_seconds=POLL_SEC, default_status=running)
    def inbox_sensor(context: dg.SensorEvaluationContext, workspace: WorkspaceResource) -> Tick:
        """Builds what a delivery or a policy change touches, once the files stop changing."""
        yield from next_runs(context.instance, workspace.open(), {})

    @dg.schedule(
        job=deliveries.deliveries_job,
        cron_schedule=f"{calendar.run_at.minute} {calendar.run_at.hour} * * *",
        execution_timezone=calendar.timezone.key,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def nightly(workspace: WorkspaceResource) -> dg.RunRequest:
        """Checks the inbox against the calendar, and starts the night's builds and retries."""
        with contextlib.suppress(PlatformError):  # the run itself reports a broken policy
            resolver = Resolver(workspace.open(), CATALOGUE)
            forget_crashes(resolver, resolver.states(CATALOGUE.default_assets()))
        return dg.RunRequest(tags={NIGHTLY_TAG: "start"})

    @dg.sensor(jobs=jobs, minimum_interval_seconds=POLL_SEC, default_status=running)
    def nightly_builds(context: dg.SensorEvaluationContext, workspace: WorkspaceResource) -> Tick:
        """Carries the nightly run on, stage by stage. It needs no inbox sensor."""
        last = _last_run(context.instance)
        if last is None or NIGHTLY_TAG not in last.tags or last.run_id == context.cursor:
            yield dg.SkipReason("No nightly run is under way.")
            return
        if not unfinished_runs(context.instance):
            context.update_cursor(last.run_id)
        yield from next_runs(context.instance, workspace.open(), {NIGHTLY_TAG: "stage"})

    @dg.run_failure_sensor(minimum_interval_seconds=POLL_SEC, default_status=running)
    def failure_notices(context: dg.RunFailureSensorContext, workspace: WorkspaceResource) -> None:
        """Tells the policy's webhook of each failed run."""
        notify_failure(workspace.open(), context.instance, context.dagster_run.run_id)

    return dg.Definitions(
        sensors=[inbox_sensor, nightly_builds, failure_notices], schedules=[nightly]
    )
