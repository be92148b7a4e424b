"""Makes Dagster show what `status` shows, and reads back from its event log what it does show.

Dagster colours a partition or a check by the last run that planned it: red if that run failed
without it, and skipped if it succeeded without it. So what no step will say is said by a run with
no work in it. That needs private names of Dagster's, which tests/test_private_names.py lists.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationPlanned,
    AssetCheckEvaluationTargetMaterializationData,
)
from dagster._core.event_api import PartitionKeyFilter
from dagster._core.events import AssetMaterializationPlannedData

from rt_platform.assets import inbox
from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting import runs
from rt_platform.assets.wiring.metadata import dependencies
from rt_platform.assets.wiring.partitions import is_partition
from rt_platform.base.store.receipt import Check
from rt_platform.engine import notices
from rt_platform.engine.graph.building import USABLE_INPUT
from rt_platform.engine.graph.planning import appearance
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State, Status
from rt_platform.errors import PlatformError
from rt_platform.reports.mirror import mirror_pages
from rt_platform.workspace import Workspace

EVERY_PARTITION = "every_partition_is_current"
BLOCKED_JOB, STALE_JOB = "blocked_partitions", "stale_partitions"
# It never moves from Dagster's default, or each delivery would mark every term as unsynced.
INBOX_VERSION = "INITIAL"
_REVIEWED_TAG = f"{runs.HIDDEN}reviewed"
Event = dg.DagsterEventType
_KINDS = {
    AssetMaterializationPlannedData: Event.ASSET_MATERIALIZATION_PLANNED,
    AssetCheckEvaluationPlanned: Event.ASSET_CHECK_EVALUATION_PLANNED,
    dg.AssetCheckEvaluation: Event.ASSET_CHECK_EVALUATION,
}


class Look(NamedTuple):
    """What a partition shows. It is kept in the metadata of its `usable_input` check."""

    status: Status | None = None  # None if a run planned it, and did not get so far
    appearance: str = ""


class _Execution(NamedTuple):
    run_id: str
    result: dg.AssetCheckEvaluation | None  # None while the check is only planned


def look(state: State) -> Look:
    return Look(state.status, appearance(CATALOGUE, state))


def checks_shown(state: State) -> list[Check]:
    """A stored version's results, or else why there is none. `usable_input` comes first."""
    stored = state.version.receipt if state.version and not state.pending else None
    if stored and stored.checks and state.status is Status.CURRENT:
        lacking = {f"{one.asset} {one.partition}" for one in stored.basis.inputs if one.is_blocked}
        texts = [f"It was built over blocked inputs: {', '.join(sorted(lacking))}."] * bool(lacking)
        return [Check.of(USABLE_INPUT, texts, blocking=False), *stored.checks[1:]]
    if stored and stored.checks:
        return list(stored.checks)
    unwanted = state.status is Status.MISSING and CATALOGUE.recipes[state.asset].on_request
    faults = [state.describe()] * (state.unusable and not unwanted)
    return [Check.of(USABLE_INPUT, faults, blocking=not state.pending)]


def whole_asset_check(states: Iterable[State]) -> Check:
    """Dagster's overview has the other checks of the latest partition only."""
    doubtful = (s.describe() for s in states if s.status in (Status.STALE, Status.BLOCKED))
    return Check.of(EVERY_PARTITION, doubtful, blocking=False)


def verdict(asset: str, check: Check, shown: Look | None = None) -> dict[str, Any]:
    """The arguments that a step's result and an event of ours have in common."""
    notes = shown._asdict() if shown and check.name == USABLE_INPUT else {}
    return {
        "asset_key": dg.AssetKey(asset),
        "check_name": check.name,
        "passed": check.passed,
        "severity": dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN,
        "description": " ".join(check.messages) or None,
        "metadata": {"rows that failed": check.n_failed, **{k: str(v) for k, v in notes.items()}},
    }


def stock(resolver: Resolver) -> dict[str, Any]:
    return {"terms": resolver.periods.terms, "closed": list(resolver.periods.closed)}


@dataclass(frozen=True)
class Mirror:
    instance: dg.DagsterInstance
    workspace: Workspace

    def looks(self, states: Sequence[State]) -> dict[str, Look]:
        """By label. A partition that nothing has ever planned or told of has none."""
        found = {}
        for key in {state.partition.key for state in states}:
            keys = [dg.AssetCheckKey(dg.AssetKey(name), USABLE_INPUT) for name in CATALOGUE.recipes]
            for check, last in self._latest(keys, key).items():
                notes = last.result.metadata if last.result else {}
                told = [str(notes[name].value) for name in Look._fields if name in notes]
                label = f"{check.asset_key.to_user_string()} {key}"
                found[label] = Look(Status(told[0]), told[1]) if told else Look()
        return found

    def misshown(self, states: Sequence[State]) -> list[tuple[State, Look]]:
        """The states that Dagster shows otherwise. It need not show what has never been built."""
        looks = self.looks(states)
        return [
            (state, looks.get(state.label, Look(Status.MISSING)))
            for state in filter(lambda state: is_partition(state.partition), states)
            if looks.get(state.label) != look(state)
            and (state.label in looks or state.status in (Status.CURRENT, Status.BLOCKED))
        ]

    def show(self, resolver: Resolver, states: Sequence[State], *, building: bool = False) -> None:
        """Turn blocked partitions red and, unless a run is building them, warn on stale ones."""
        self._skip_unreached_checks()
        news = self.misshown([state for state in states if state.unusable])
        if stale := [(state, was) for state, was in news if state.pending and not building]:
            red = [state for state, was in stale if was.status in (None, Status.BLOCKED)]
            message = "These partitions are out of date, and no run is building them."
            self._report(STALE_JOB, self._events([state for state, _ in stale], red), message)
            self.instance.wipe_asset_cached_status(list({dg.AssetKey(s.asset) for s in red}))
        if blocked := [state for state, _ in news if not state.pending]:
            causes = "\n".join(dict.fromkeys(state.cause for state in blocked))
            run_id = self._report(BLOCKED_JOB, self._events(blocked, blocked), causes)
            mirror_pages(resolver)
            # No step failed for these, as when a file that was rejected before is put back.
            unheard = defaultdict(list)
            for state, was in news:
                if was.status and not (state.pending or state.inherited):
                    unheard[state.partition.key].append(state.asset)
            for key, assets in unheard.items():
                notices.notify_failure(self.workspace, run_id, BLOCKED_JOB, key, assets)

    def show_overall(self, resolver: Resolver, states: Sequence[State]) -> None:
        """The checks of whole assets and of the workspace. `states` has all that are unusable."""
        by_asset = {name: [s for s in states if s.asset == name] for name in CATALOGUE.recipes}
        self._tell([(name, whole_asset_check(own)) for name, own in by_asset.items()])
        held = {name: dg.MetadataValue.json(value) for name, value in stock(resolver).items()}
        last = self.instance.get_latest_materialization_event(dg.AssetKey(inbox.DELIVERIES))
        if news := not (last and last.asset_materialization.metadata == held):  # type: ignore[union-attr]
            self._materialize(inbox.DELIVERIES, held)
        checks = inbox.deliveries(resolver, states)
        self._tell([(inbox.DELIVERIES, check) for check in checks], regardless=news)

    def show_stoppage(self, error: PlatformError) -> None:
        """A fault such as a broken policy blocks everything."""
        self._tell([(inbox.DELIVERIES, Check.of(inbox.NOTHING_BLOCKED, [str(error)]))])

    def show_optional_inputs(self) -> None:
        """Or a first build by hand asks "Are you sure?" about what its own steps see to."""
        recipes = CATALOGUE.recipes
        optional = {
            read.asset
            for recipe in recipes.values()
            for read in recipe.reads
            if recipe.job == "terms" and read.asset in dependencies(recipe)
            if read.when or recipes[read.asset].late or recipes[read.asset].job != recipe.job
        }
        keys = [*map(dg.AssetKey, sorted({inbox.DELIVERIES, *optional}))]
        latest = self.instance.get_latest_materialization_events(keys)
        for key in filter(lambda key: not latest.get(key), keys):
            self._materialize(key.to_user_string(), {"note": "No term has to wait for it."})

    def _materialize(self, asset: str, metadata: dict[str, Any]) -> None:
        tags = {"dagster/data_version": INBOX_VERSION}
        event = dg.AssetMaterialization(asset, metadata=metadata, tags=tags)
        self.instance.report_runless_asset_event(event)

    def _tell(self, checks: Sequence[tuple[str, Check]], *, regardless: bool = False) -> None:
        """Report those of these unpartitioned checks that are news."""
        keys = [dg.AssetCheckKey(dg.AssetKey(asset), check.name) for asset, check in checks]
        latest = self._latest(keys, None)
        for key, (asset, check) in zip(keys, checks, strict=True):
            last = latest[key].result if key in latest else None
            text = last and (last.description or "")
            is_idle = key not in latest and check.passed and check.name == EVERY_PARTITION
            if regardless or not (is_idle or text == " ".join(check.messages)):
                self.instance.report_runless_asset_event(self._evaluation(asset, None, check))

    def _latest(
        self, keys: Sequence[dg.AssetCheckKey], partition: str | None
    ) -> dict[dg.AssetCheckKey, _Execution]:
        storage, within = self.instance.event_log_storage, PartitionKeyFilter(key=partition)
        return {
            key: _Execution(one.run_id, None if one.status.value == "PLANNED" else one.evaluation)
            for key, one in storage.get_latest_asset_check_execution_by_key(keys, within).items()
        }

    def _events(self, states: Sequence[State], to_plan: Sequence[State]) -> Iterator[object]:
        for state in to_plan:
            yield AssetMaterializationPlannedData(dg.AssetKey(state.asset), state.partition.key)
        for state in states:
            for check in checks_shown(state):
                yield self._evaluation(state.asset, state.partition.key, check, look(state))

    def _evaluation(
        self, asset: str, partition: str | None, check: Check, shown: Look | None = None
    ) -> dg.AssetCheckEvaluation:
        """The UI hides a result that is not tied to the latest materialisation."""
        partitions = [partition] if partition else None
        latest = dg.AssetRecordsFilter(dg.AssetKey(asset), asset_partitions=partitions)
        targets = (
            AssetCheckEvaluationTargetMaterializationData(
                storage_id=one.storage_id, run_id=one.run_id, timestamp=one.timestamp
            )
            for one in self.instance.fetch_materializations(latest, limit=1).records
        )
        return dg.AssetCheckEvaluation(
            **verdict(asset, check, shown),
            target_materialization_data=next(targets, None),
            partition=partition,
        )

    def _skip_unreached_checks(self) -> None:
        """Dagster shows each check that a failed run did not reach as having failed itself."""
        instance, failures = self.instance, dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE])
        for run in runs.recent(instance, self.workspace, failures):
            key = run.tags.get(runs.PARTITION_TAG)
            if key is None or run.tags.get(_REVIEWED_TAG) == run.run_id:
                continue
            entries: Any = instance.all_logs(run.run_id, Event.ASSET_CHECK_EVALUATION_PLANNED)
            planned = [entry.dagster_event.event_specific_data for entry in entries]
            latest = self._latest([one.asset_check_key for one in planned], key)
            unreached = {k for k, v in latest.items() if v.run_id == run.run_id and not v.result}
            if again := [one for one in planned if one.asset_check_key in unreached]:
                message = "A failure kept these checks from running, so they show as skipped."
                self._report("checks_not_reached", again, message)
            instance.add_run_tags(run.run_id, {_REVIEWED_TAG: run.run_id})

    def _report(self, job: str, said: Iterable[Any], message: str) -> str:
        """Record a run that only says these things, and give its id. The blocked job's fail."""
        run = self.instance.create_run_for_job(dg.GraphDefinition(name=job).to_job())
        ending = Event.RUN_FAILURE if job == BLOCKED_JOB else Event.RUN_SUCCESS
        for event in [
            dg.DagsterEvent(Event.RUN_START.value, job),
            *(
                dg.DagsterEvent(_KINDS[type(one)].value, job, event_specific_data=one)
                for one in said
            ),
            dg.DagsterEvent(ending.value, job, message=message),
        ]:
            self.instance.report_dagster_event(event, run.run_id)
        return run.run_id
