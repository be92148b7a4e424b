"""Makes Dagster show what `status` shows, where no step will: the blocked and the left-over."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg
from dagster._core.event_api import PartitionKeyFilter
from dagster._core.storage.asset_check_execution_record import AssetCheckExecutionRecordStatus

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting import notices
from rt_platform.assets.hosting.runs import HIDDEN, PARTITION_TAG, is_ours
from rt_platform.assets.wiring import events
from rt_platform.assets.wiring.due import STOOD_DOWN_TAG, hold, last_change, planned_at
from rt_platform.assets.wiring.events import Event
from rt_platform.assets.wiring.shown import FAILED, UNKNOWN, Shown, place_of
from rt_platform.base.schema.partition import Scope
from rt_platform.base.store.receipt import Check
from rt_platform.engine.graph.building import USABLE_INPUT
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State, Status
from rt_platform.reports.mirror import mirror_pages
from rt_platform.workspace import Workspace

LAST_RUN = "last-run"  # the note that names the last of our runs to have ended
LAST_SETBACK = "last-setback"  # and the last to have left something undone
_REVIEWED_TAG = f"{HIDDEN}reviewed"
_ENDED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
_CLOCK_SLACK_SEC = 60


def checks_shown(state: State) -> tuple[Check, ...]:
    """A stored version's results, or else why there is none."""
    if state.version and not state.pending:
        return state.version.receipt.checks
    if state.status is Status.SKIPPED:
        return ()
    blocking = not state.pending
    return (
        Check(name=USABLE_INPUT, passed=False, blocking=blocking, messages=(state.describe(),)),
    )


def review_ended_runs(instance: dg.DagsterInstance, workspace: Workspace) -> None:
    """Note what each run that has ended since the last call left undone."""
    shown, now = Shown(instance), time.time()
    since = datetime.fromtimestamp(float(shown.get("reviewed") or 0), UTC)
    ended = dg.RunsFilter(statuses=_ENDED, updated_after=since)
    with workspace.store.lock("review"):
        for record in reversed(instance.get_run_records(ended, limit=200)):
            run = record.dagster_run
            if run.tags.get(_REVIEWED_TAG) == run.run_id or not is_ours(instance, workspace, run):
                continue
            if PARTITION_TAG in run.tags and (STOOD_DOWN_TAG in run.tags or not run.is_success):
                _review(instance, workspace, record)
                shown.set(LAST_SETBACK, run.run_id)
            instance.add_run_tags(run.run_id, {_REVIEWED_TAG: run.run_id})
            shown.set(LAST_RUN, run.run_id)
            Path(workspace.store.lock(f"run-{run.run_id}").lock_file).unlink(missing_ok=True)
        shown.set("reviewed", str(now - _CLOCK_SLACK_SEC))


def _review(instance: dg.DagsterInstance, workspace: Workspace, record: dg.RunRecord) -> None:
    run = record.dagster_run
    partition = run.tags[PARTITION_TAG]

    def data(kind: Event) -> list:
        entries = instance.all_logs(run.run_id, of_type=kind)
        return [entry.get_dagster_event().event_specific_data for entry in entries]

    def ours(key: dg.AssetKey) -> bool:
        return key.to_user_string() in CATALOGUE.recipes

    planned = {one.asset_key for one in data(Event.ASSET_MATERIALIZATION_PLANNED)}
    made = {one.materialization.asset_key for one in data(Event.ASSET_MATERIALIZATION)}
    judged = {one.asset_key for one in data(Event.ASSET_CHECK_EVALUATION)}
    undone = [key.to_user_string() for key in planned - made - judged if ours(key)]
    places = [(asset, partition) for asset in undone]
    Shown(instance).mark(dict.fromkeys(places, FAILED if run.is_failure else UNKNOWN))
    if run.status is dg.DagsterRunStatus.CANCELED and last_change(workspace) <= planned_at(record):
        hold(instance, Resolver(workspace, CATALOGUE), places, record)
    if run.is_failure:
        keys = [one.asset_check_key for one in data(Event.ASSET_CHECK_EVALUATION_PLANNED)]
        latest = instance.event_log_storage.get_latest_asset_check_execution_by_key(
            [key for key in keys if ours(key.asset_key)], PartitionKeyFilter(key=partition)
        )
        if unreached := [
            events.planned_check(key, partition)
            for key, last in latest.items()
            if last.run_id == run.run_id and last.status is AssetCheckExecutionRecordStatus.PLANNED
        ]:
            message = "A failure kept these checks from running, so they show as skipped."
            events.report(instance, events.UNREACHED_JOB, unreached, message)


def show_unusable(
    instance: dg.DagsterInstance, resolver: Resolver, states: Sequence[State]
) -> None:
    """Turn blocked partitions red, and warn on stale ones, each with its cause."""
    shown = Shown(instance)
    unusable = [state for state in states if state.unusable]
    news = shown.differing(state for state in unusable if is_partition(state))
    before = shown.of(map(place_of, news))
    blocked, stale = [s for s in news if not s.pending], [s for s in news if s.pending]

    def said(states: list[State], plan: list[State]) -> Iterator[object]:
        yield from (events.planned(place_of(state)) for state in plan)
        for state in states:
            for check in checks_shown(state):
                yield events.evaluation(instance, *place_of(state), check)

    def was(state: State, *looks: str) -> bool:
        return before.get(place_of(state), "").startswith(looks)

    if stale:
        red = [state for state in stale if was(state, FAILED, UNKNOWN, Status.BLOCKED)]
        message = "These partitions are out of date, and no run is building them."
        events.report(instance, events.STALE_JOB, said(stale, red), message)
        instance.wipe_asset_cached_status(list({dg.AssetKey(state.asset) for state in red}))
    if blocked:
        causes = "\n".join(dict.fromkeys(state.cause for state in blocked))
        run_id = events.report(instance, events.BLOCKED_JOB, said(blocked, blocked), causes)
        mirror_pages(resolver)
        # No step failed for these, as when a file that was rejected before is put back.
        unheard: dict[str, list[str]] = defaultdict(list)
        for state in blocked:
            if not state.inherited and not was(state, FAILED):
                unheard[state.partition.key].append(state.asset)
        for key, assets in unheard.items():
            notices.notify_failure(resolver.workspace, run_id, events.BLOCKED_JOB, key, assets)
    shown.note(news)


def is_partition(state: State) -> bool:
    """A cohort with no rows yet has a status, but no partition in Dagster."""
    return state.partition.scope is not Scope.COHORT or state.partition.year_level is not None
