"""The sensors and the schedule that run a workspace unattended."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

import dagster as dg

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting import notices, runs
from rt_platform.assets.hosting.settling import forget_crashes
from rt_platform.assets.inbox import deliveries_job, show_stock, show_stoppage
from rt_platform.assets.wiring.agreement import (
    LAST_RUN,
    LAST_SETBACK,
    review_ended_runs,
    show_unusable,
)
from rt_platform.assets.wiring.due import (
    PLANNED_AT_TAG,
    SIGNATURE_TAG,
    STOOD_DOWN_TAG,
    DueRun,
    due_runs,
    last_change,
    without_cancelled,
)
from rt_platform.assets.wiring.partitions import register_partitions
from rt_platform.assets.wiring.resources import WorkspaceParam
from rt_platform.assets.wiring.shown import Shown
from rt_platform.base.policy.operations import Calendar
from rt_platform.base.store.pins import PinKind
from rt_platform.engine.graph.periods import Periods
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.upkeep import after_run, before_run
from rt_platform.errors import PlatformError
from rt_platform.workspace import Workspace

NIGHTLY_TAG = "rt-platform/nightly"
POLL_SEC = 10
LOOK_ANYWAY_SEC = 3600  # for what changes no input: a due date that passes, or a damaged version
NOTHING_DUE = "Nothing is due."
BUSY = "Waiting for a run to finish."
Tick = Iterator[dg.RunRequest | dg.SkipReason]


def _last_night(instance: dg.DagsterInstance) -> dg.RunRecord | None:
    nights = instance.get_run_records(dg.RunsFilter(tags={NIGHTLY_TAG: "start"}), limit=1)
    return next(iter(nights), None)


def _tried_twice(instance: dg.DagsterInstance, run: DueRun, night: dg.RunRecord | None) -> bool:
    """Work that two runs have left due waits until its inputs change, or tonight.

    A run key would not do: it also refuses a file that goes back to an earlier version.
    """
    since_then = dg.RunsFilter(
        job_name=run.job,
        tags={runs.PARTITION_TAG: run.partition.key},
        created_after=night.create_timestamp if night else None,
    )
    alike = takewhile(
        lambda tried: (
            tried.tags.get(SIGNATURE_TAG) == run.signature and STOOD_DOWN_TAG not in tried.tags
        ),
        instance.get_runs(since_then, limit=2),
    )
    return len(list(alike)) == 2


@dataclass
class Watch:
    """Decides what to launch. It reads no result, or none of a closed year, until one can move."""

    registered: object = None  # the signs as they were when partitions were last added
    at_rest: object = None  # and when nothing was last found due
    closed_at_rest: dict[str, object] = field(default_factory=dict)  # likewise, by closed year

    def tick(self, instance: dg.DagsterInstance, workspace: Workspace, *, nightly: bool) -> Tick:
        """The earliest stage of due work, for the years whose deliveries have stopped changing."""
        notices.resend_waiting(workspace)
        runs.fail_orphaned_runs(instance, workspace)
        busy, changed_at = runs.unfinished_runs(instance, workspace), last_change(workspace)
        settled_by = time.time() - notices.last_good_calendar(workspace).settle_sec
        try:
            review_ended_runs(instance, workspace)
            signs = _signs(instance, workspace, changed_at)
            if signs != self.registered:
                with contextlib.suppress(PlatformError):  # an erasure must not wait for the policy
                    register_partitions(instance, Periods(workspace), drop=False)
                self.registered = signs
            if busy or signs == self.at_rest:
                yield dg.SkipReason(BUSY if busy else NOTHING_DUE)
                return
            tags = {PLANNED_AT_TAG: str(changed_at), runs.WORKSPACE_TAG: str(workspace.root)}
            tags |= {NIGHTLY_TAG: "stage"} if nightly else {}
            outcome = self._plan(instance, workspace, settled_by, tags)
        except PlatformError as error:
            show_stoppage(instance, error)
            if changed_at <= settled_by:  # or someone is still editing
                notices.notify_stopped(workspace, error)
            outcome = str(error)
        if outcome == NOTHING_DUE:
            self.at_rest = signs
        yield from [dg.SkipReason(outcome)] if isinstance(outcome, str) else outcome

    def _plan(
        self,
        instance: dg.DagsterInstance,
        workspace: Workspace,
        settled_by: float,
        tags: dict[str, str],
    ) -> list[dg.RunRequest] | str:
        """The runs to launch, or why there are none."""
        if workspace.inbox.last_change_to_withdrawals() > settled_by:
            return "Waiting for the withdrawals to stop changing."
        before_run(workspace, CATALOGUE)
        resolver, night = Resolver(workspace, CATALOGUE), _last_night(instance)
        periods, common = resolver.periods, _common_signs(instance, workspace)
        signs = {year: (workspace.inbox.last_change(year), common) for year in periods.years}
        changing = {year for year, (changed_at, _) in signs.items() if changed_at > settled_by}
        register_partitions(instance, periods, drop=not changing)
        years = [y for y in signs if y not in changing and signs[y] != self.closed_at_rest.get(y)]
        states = [state for year in years for state in resolver.states(CATALOGUE.recipes, year)]
        wanted = [s for s in states if not (s.pending and CATALOGUE.recipes[s.asset].on_request)]
        due = due_runs(instance, without_cancelled(instance, wanted, night))
        due = [run for run in due if not _tried_twice(instance, run, night)]
        show_unusable(instance, resolver, [s for s in states if not (due and s.pending)])
        if not changing:
            show_stock(instance, resolver, states)
            notices.notify_overdue(periods)
        if due:
            first = [run for run in due if run.partition.scope is due[0].partition.scope]
            return [_request(run, tags) for run in first]
        if changing:
            return f"Waiting for the files of {', '.join(sorted(changing))} to stop changing."
        after_run(resolver)
        troubled = {s.partition.year for s in wanted if s.unusable}
        self.closed_at_rest = {y: signs[y] for y in signs.keys() & periods.closed.keys() - troubled}
        return NOTHING_DUE


def _request(run: DueRun, tags: dict[str, str]) -> dg.RunRequest:
    return dg.RunRequest(
        job_name=run.job,
        partition_key=run.partition.key,
        asset_selection=run.asset_keys,
        tags={SIGNATURE_TAG: run.signature, **tags},
    )


def _changed_at(*paths: Path) -> list[int | None]:
    return [path.stat().st_ctime_ns if path.exists() else None for path in paths]


def _common_signs(instance: dg.DagsterInstance, workspace: Workspace) -> object:
    """Differs after anything but a delivery that can make work due in a closed year."""
    return (
        _changed_at(workspace.policy_path, workspace.store.root / "pins" / PinKind.CLOSED),
        workspace.inbox.last_change_to_withdrawals(),
        Shown(instance).get(LAST_SETBACK),
        time.time() // LOOK_ANYWAY_SEC,
    )


def _signs(instance: dg.DagsterInstance, workspace: Workspace, changed_at: float) -> object:
    """Differs after anything that can make work due. Freezing and erasing write to the trail."""
    trail = _changed_at(workspace.store.root / "trail")
    return changed_at, trail, Shown(instance).get(LAST_RUN), _common_signs(instance, workspace)


def make_automation(jobs: Sequence[Any], calendar: Calendar) -> dg.Definitions:
    running, watch = dg.DefaultSensorStatus.RUNNING, Watch()

    @dg.sensor(jobs=jobs, minimum_interval_seconds=POLL_SEC, default_status=running)
    def inbox_sensor(context: dg.SensorEvaluationContext, workspace: WorkspaceParam) -> Tick:
        """Builds what a delivery or a policy change touches, once the files stop changing."""
        yield from watch.tick(context.instance, workspace.open(), nightly=False)

    @dg.schedule(
        job=deliveries_job,
        cron_schedule=f"{calendar.run_at.minute} {calendar.run_at.hour} * * *",
        execution_timezone=calendar.timezone.key,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def nightly(workspace: WorkspaceParam) -> dg.RunRequest:
        """Checks the inbox against the calendar, and starts the night's builds and retries."""
        with contextlib.suppress(PlatformError):  # the run itself reports a broken policy
            resolver = Resolver(workspace.open(), CATALOGUE)
            forget_crashes(resolver, resolver.states(CATALOGUE.default_assets()))
        return dg.RunRequest(tags={NIGHTLY_TAG: "start"})

    @dg.sensor(jobs=jobs, minimum_interval_seconds=POLL_SEC, default_status=running)
    def nightly_builds(context: dg.SensorEvaluationContext, workspace: WorkspaceParam) -> Tick:
        """Carries the nightly run on, stage by stage. It needs no inbox sensor."""
        night = _last_night(context.instance)
        if night is None or night.dagster_run.run_id == context.cursor:
            yield dg.SkipReason("No nightly run is under way.")
            return
        outcome = list(watch.tick(context.instance, workspace.open(), nightly=True))
        if isinstance(outcome[0], dg.SkipReason) and outcome[0].skip_message != BUSY:
            context.update_cursor(night.dagster_run.run_id)
        yield from outcome

    @dg.run_failure_sensor(minimum_interval_seconds=POLL_SEC, default_status=running)
    def failure_notices(context: dg.RunFailureSensorContext, workspace: WorkspaceParam) -> None:
        """Tells the policy's webhook of each failed run."""
        if runs.is_ours(context.instance, workspace.open(), context.dagster_run):
            runs.notify_of_run(context.instance, workspace.open(), context.dagster_run)

    return dg.Definitions(
        sensors=[inbox_sensor, nightly_builds, failure_notices], schedules=[nightly]
    )
