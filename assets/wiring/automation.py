"""The sensors and the schedule that run a workspace unattended."""

import contextlib
import time
from collections.abc import Sequence
from typing import Any

import dagster as dg
from pydantic import BaseModel

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting import runs
from rt_platform.assets.wiring.mirror import Mirror
from rt_platform.assets.wiring.partitions import register_partitions
from rt_platform.assets.wiring.resources import WorkspaceParam
from rt_platform.base.policy.operations import Calendar
from rt_platform.base.store.hashing import digest
from rt_platform.engine import notices
from rt_platform.engine.graph.building import forget_crashes
from rt_platform.engine.graph.periods import Periods
from rt_platform.engine.graph.planning import due
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.upkeep import after_run, before_run
from rt_platform.errors import PlatformError
from rt_platform.reports.mirror import mirror_pages
from rt_platform.workspace import Workspace

NIGHTLY_TAG = "rt-platform/nightly"
POLL_SEC = 10
LOOK_ANYWAY_SEC = 3600  # for what changes no input: a due date that passes, or a damaged version
TRIES = 2  # then the work waits until its inputs change, or for the night
NOTHING_DUE = "Nothing is due."
BUSY = "Waiting for a run to finish."


class Cursor(BaseModel):
    """When nothing was last found due, so that no result is read until one can have moved."""

    signs: str = ""  # of the whole workspace
    closed: dict[str, str] = {}  # of each closed year that had nothing wrong
    night: str = ""  # the last nightly run whose builds have ended


def _last_night(instance: dg.DagsterInstance) -> dg.RunRecord | None:
    nights = instance.get_run_records(dg.RunsFilter(tags={NIGHTLY_TAG: "start"}), limit=1)
    return next(iter(nights), None)


def _signs(instance: dg.DagsterInstance, workspace: Workspace) -> tuple[str, str]:
    """What differs after anything that can make work due: in a closed year, and in any."""
    store, setbacks = workspace.store.root, [*runs.ENDED[1:]]
    paths = [workspace.policy_path, store / "withdrawn.json", *store.glob("pins/*")]
    last_setback, last_run = (
        [run.run_id for run in runs.recent(instance, workspace, dg.RunsFilter(statuses=s), 20)][:1]
        for s in (setbacks, runs.ENDED)
    )
    common = [
        [path.stat().st_ctime_ns for path in paths if path.exists()],
        [(recipe.name, recipe.code_version) for recipe in CATALOGUE.recipes.values()],
        [workspace.inbox.last_change_to_withdrawals(), time.time() // LOOK_ANYWAY_SEC],
        last_setback,
    ]
    return digest(common), digest([common, last_run, _last_change(workspace)])


def _last_change(workspace: Workspace) -> float:
    """When a file that users put in the workspace was last added, written or removed."""
    inbox, suites = workspace.inbox, workspace.suites
    paths = [workspace.policy_path, inbox.root, *inbox.root.glob("*"), suites, *suites.glob("*")]
    times = [path.stat().st_ctime for path in paths if path.exists()]
    return max(*times, inbox.last_change(""), inbox.last_change_to_withdrawals())


def tick(
    instance: dg.DagsterInstance, workspace: Workspace, cursor: Cursor, tags: dict[str, str]
) -> list[dg.RunRequest] | str:
    """The earliest stage of due work, or why there is none. It brings the cursor up to date."""
    notices.resend_waiting(workspace)
    runs.fail_orphaned_runs(instance, workspace)
    busy, (common, signs) = runs.unfinished_runs(instance, workspace), _signs(instance, workspace)
    if signs == cursor.signs:
        return BUSY if busy else NOTHING_DUE
    mirror, inbox = Mirror(instance, workspace), workspace.inbox
    still_by = time.time() - notices.last_good_calendar(workspace).settle_sec
    try:
        mirror.show_optional_inputs()
        with contextlib.suppress(PlatformError):  # an erasure must not wait for the policy
            register_partitions(instance, Periods(workspace), drop=False)
        if busy:
            return BUSY
        if inbox.last_change_to_withdrawals() > still_by:
            return "Waiting for the withdrawals to stop changing."
        before_run(workspace, CATALOGUE)
        resolver = Resolver(workspace, CATALOGUE)
        periods, night = resolver.periods, _last_night(instance)
        changed = {year: inbox.last_change(year) for year in periods.years}
        changing = [year for year, at in changed.items() if at > still_by]
        register_partitions(instance, periods, drop=not changing)
        # A year's lists read the years before it.
        by_year = {y: digest([common, [changed[e] for e in changed if e <= y]]) for y in changed}
        years = [y for y in changed if y not in changing and by_year[y] != cursor.closed.get(y)]
        states = [state for year in years for state in resolver.states(CATALOGUE.recipes, year)]
        wanted = [s for s in states if not (s.pending and CATALOGUE.recipes[s.asset].on_request)]
        unshown = {state.label for state, _ in mirror.misshown(wanted) if not state.unusable}
        since = night.create_timestamp if night else None
        attempts = runs.attempts(
            instance, resolver, dg.RunsFilter(statuses=runs.ENDED, created_after=since)
        )
        plan = due(CATALOGUE, wanted, unshown, attempts, resolver.footing, TRIES)
        mirror.show(resolver, states, building=bool(plan))
        if not changing:
            mirror.show_overall(resolver, states)
            notices.notify_overdue(periods)
        if plan:
            return [
                dg.RunRequest(
                    job_name=work.job,
                    partition_key=work.partition.key,
                    asset_selection=[*map(dg.AssetKey, work.assets)],
                    tags={**runs.planned_tags(resolver, work), runs.UNATTENDED_TAG: "yes", **tags},
                )
                for work in plan
                if work.partition.scope is plan[0].partition.scope
            ]
        if changing:
            return f"Waiting for the files of {', '.join(changing)} to stop changing."
        mirror_pages(resolver)
        after_run(resolver)
    except PlatformError as error:
        mirror.show_stoppage(error)
        if _last_change(workspace) <= still_by:  # or someone is still editing
            notices.notify_stopped(workspace, error)
        return str(error)
    sound = periods.closed.keys() - {s.partition.year for s in wanted if s.unusable}
    cursor.signs, cursor.closed = signs, {y: by_year[y] for y in by_year if y in sound}
    return NOTHING_DUE


def make_automation(jobs: Sequence[Any], calendar: Calendar) -> dg.Definitions:
    running = dg.DefaultSensorStatus.RUNNING

    def sense(context: dg.SensorEvaluationContext, workspace: Workspace, night: str = "") -> Any:
        stored = context.cursor or ""
        cursor = Cursor.model_validate_json(stored) if "{" in stored else Cursor(night=stored)
        if night and night == cursor.night:
            return dg.SkipReason("No nightly run is under way.")
        outcome = tick(context.instance, workspace, cursor, {NIGHTLY_TAG: "stage"} if night else {})
        if isinstance(outcome, str) and outcome != BUSY:
            cursor.night = night
        context.update_cursor(cursor.model_dump_json())
        return dg.SkipReason(outcome) if isinstance(outcome, str) else outcome

    @dg.sensor(jobs=jobs, minimum_interval_seconds=POLL_SEC, default_status=running)
    def inbox_sensor(context: dg.SensorEvaluationContext, workspace: WorkspaceParam) -> Any:
        """Builds what a delivery or a policy change touches, once the files stop changing."""
        return sense(context, workspace.open())

    @dg.schedule(
        job=next(job for job in jobs if job.name == "inbox"),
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
    def nightly_builds(context: dg.SensorEvaluationContext, workspace: WorkspaceParam) -> Any:
        """Carries the nightly run on, stage by stage. It needs no inbox sensor."""
        if (night := _last_night(context.instance)) is None:
            return dg.SkipReason("No nightly run is under way.")
        return sense(context, workspace.open(), night.dagster_run.run_id)

    @dg.run_failure_sensor(minimum_interval_seconds=POLL_SEC, default_status=running)
    def failure_notices(context: dg.RunFailureSensorContext, workspace: WorkspaceParam) -> None:
        """Tells the policy's webhook of each failed run."""
        if runs.is_ours(context.instance, workspace.open(), context.dagster_run):
            runs.notify_of_run(context.instance, workspace.open(), context.dagster_run)

    return dg.Definitions(
        sensors=[inbox_sensor, nightly_builds, failure_notices], schedules=[nightly]
    )
