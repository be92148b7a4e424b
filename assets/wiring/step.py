"""What happens in the step of one asset partition."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import dagster as dg

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting.runs import claim, launch_tags, owner
from rt_platform.assets.wiring import metadata
from rt_platform.assets.wiring.agreement import checks_shown
from rt_platform.assets.wiring.due import (
    CANCELLED,
    SIGNATURE_TAG,
    STOOD_DOWN_TAG,
    last_change,
    planned_at,
)
from rt_platform.assets.wiring.partitions import register_partitions
from rt_platform.assets.wiring.shown import FAILED, Shown, place_of
from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.engine.graph.building import bring_up_to_date
from rt_platform.engine.graph.periods import ROOT_ASSET, Periods
from rt_platform.engine.graph.recipe import Recipe
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State, Status
from rt_platform.errors import PlatformError
from rt_platform.expectations.validation import validate
from rt_platform.reports.mirror import mirror_pages
from rt_platform.workspace import Workspace

MAX_WORKERS_LOST = 3
Events = Iterator[dg.MaterializeResult | dg.AssetCheckResult]


@dataclass(frozen=True)
class Step:
    context: dg.AssetExecutionContext
    workspace: Workspace
    recipe: Recipe
    n_checks: int

    def events(self) -> Events:
        context = self.context
        if self._executor == "in_process" and not owner(context.run):
            claim(context.instance, self.workspace, context.run.run_id)
        if (state := self._state()) is None:
            context.log.info("Standing down: the inbox or the policy changed during this run.")
            context.instance.add_run_tags(context.run.run_id, {STOOD_DOWN_TAG: "yes"})
            return
        resolver = Resolver(self.workspace, CATALOGUE)
        if self.recipe.name == ROOT_ASSET:
            register_partitions(context.instance, resolver.periods, drop=False)
        if self.recipe.scope is Scope.REPORT or state.status is Status.BLOCKED:
            mirror_pages(resolver)
        usable = state.status in (Status.CURRENT, Status.SKIPPED)
        if usable and context.selected_asset_keys:
            yield metadata.materialization(context.instance, resolver, state)
        selected = {key.name for key in context.selected_asset_check_keys}
        for check in checks_shown(state):
            if check.name in selected:
                yield metadata.check_result(self.recipe.name, check)
        if context.selected_asset_keys:
            shown, place = Shown(context.instance), place_of(state)
            shown.mark({place: ""}, CANCELLED)
            if len(selected) == self.n_checks and not state.pending:
                shown.note([state])
            elif not usable:
                shown.mark({place: FAILED})
        if not usable:
            raise PlatformError(state.describe())

    def _state(self) -> State | None:
        """Its state once built, or None if a change has overtaken the run."""
        context, key = self.context, self.context.partition_key
        try:
            if (partition := Periods(self.workspace).find(self.recipe.scope, key)) is None:
                raise PlatformError(f"The workspace has no {self.recipe.scope} {key} now.")
            # A sensor asks for a run once the files are still, and one may now be half copied.
            unattended = SIGNATURE_TAG in launch_tags(context.run)
            if unattended and self.workspace.inbox.last_change(partition.year) > self._planned_at:
                return None
            if self._executor == "celery":
                self._refuse_to_kill_more_workers(partition)
            state = bring_up_to_date(
                self.workspace, CATALOGUE, self.recipe, partition, validate, context.run.run_id
            )
        except PlatformError:
            if last_change(self.workspace) > self._planned_at:
                return None
            raise
        return None if state.pending and last_change(self.workspace) > self._planned_at else state

    @property
    def _executor(self) -> str:
        return self.context.job_def.executor_def.name

    @cached_property
    def _planned_at(self) -> float:
        record = self.context.instance.get_run_record_by_id(self.context.run.run_id)
        assert record
        return planned_at(record)

    def _refuse_to_kill_more_workers(self, partition: Partition) -> None:
        """The queue hands a step on for as long as its workers die."""
        context, name = self.context, self.recipe.name
        kinds = {dg.DagsterEventType.STEP_START, dg.DagsterEventType.STEP_RESTARTED}
        starts = [
            e for e in context.instance.all_logs(context.run.run_id, kinds) if e.step_key == name
        ]
        if len(starts) - 1 - context.retry_number < MAX_WORKERS_LOST:
            return
        reason = (
            f"{MAX_WORKERS_LOST} workers died while building it, perhaps for want of memory. "
            "Mend that, and run again."
        )
        if basis := Resolver(self.workspace, CATALOGUE).state(name, partition).basis:
            self.workspace.store.update_pointer(
                name, partition.key, crashed=basis.key, crash_reason=reason
            )
        raise PlatformError(f"{name} {partition.key}: {reason}")
