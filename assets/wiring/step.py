"""What happens in the step of one asset partition."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import dagster as dg

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting import runs
from rt_platform.assets.wiring import metadata, mirror
from rt_platform.assets.wiring.partitions import register_partitions
from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.engine.graph.building import bring_up_to_date
from rt_platform.engine.graph.periods import ROOT_ASSET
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
        context, name = self.context, self.recipe.name
        if self._executor == "in_process" and not runs.owner(context.run):
            runs.claim(context.instance, self.workspace, context.run.run_id)
        # A cancel comes as one signal, which a library can swallow while it is being imported.
        run = context.instance.get_run_by_id(context.run.run_id)
        if run and run.status is dg.DagsterRunStatus.CANCELING:
            raise dg.DagsterExecutionInterruptedError
        if (state := self._state()) is None:
            context.log.info("Standing down: the inbox or the policy changed during this run.")
            context.instance.add_run_tags(context.run.run_id, {runs.STOOD_DOWN_TAG: "yes"})
            return
        resolver = self._resolver()
        if name == ROOT_ASSET:
            register_partitions(context.instance, resolver.periods, drop=False)
        if self.recipe.scope is Scope.REPORT or state.status is Status.BLOCKED:
            mirror_pages(resolver)
        if context.selected_asset_keys and not state.unusable:
            yield metadata.materialization(context.instance, resolver, state)
        selected = {key.name for key in context.selected_asset_check_keys}
        is_whole = context.selected_asset_keys and len(selected) == self.n_checks
        shown = mirror.look(state) if is_whole and not state.pending else None
        overall = mirror.whole_asset_check(resolver.states([name]))
        for check in [overall, *mirror.checks_shown(state)]:
            if check.name in selected:
                yield dg.AssetCheckResult(**mirror.verdict(name, check, shown))
        if state.unusable:
            raise PlatformError(state.describe())

    def _state(self) -> State | None:
        """Its state once built, or None if a change has overtaken the run."""
        context, key = self.context, self.context.partition_key
        began_on = runs.footing(context.instance, self._resolver, context.run.run_id)

        def is_overtaken() -> bool:
            with suppress(PlatformError):
                return began_on != self._resolver().footing(runs.assets_of(context.run), key)
            return bool(began_on)

        try:
            if (partition := self._resolver().periods.find(self.recipe.scope, key)) is None:
                raise PlatformError(f"The workspace has no {self.recipe.scope} {key} now.")
            # A sensor asks for a run once the files are still, and one may now be half copied.
            is_unattended = runs.UNATTENDED_TAG in runs.launch_tags(context.run)
            if self.recipe.inbox and is_unattended and is_overtaken():
                return None
            if self._executor == "celery":
                self._refuse_to_kill_more_workers(partition)
            state = bring_up_to_date(
                self.workspace, CATALOGUE, self.recipe, partition, validate, context.run.run_id
            )
        except PlatformError:
            if is_overtaken():
                return None
            raise
        return None if state.pending and is_overtaken() else state

    def _resolver(self) -> Resolver:
        return Resolver(self.workspace, CATALOGUE)

    @property
    def _executor(self) -> str:
        return self.context.job_def.executor_def.name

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
        if basis := self._resolver().state(name, partition).basis:
            self.workspace.store.update_pointer(
                name, partition.key, crashed=basis.key, crash_reason=reason
            )
        raise PlatformError(f"{name} {partition.key}: {reason}")
