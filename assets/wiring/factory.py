"""Makes a Dagster asset, with its checks, from a recipe."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting.instance import note_shown
from rt_platform.assets.wiring import metadata
from rt_platform.assets.wiring.partitions import PARTITIONS, register_partitions
from rt_platform.assets.wiring.resources import WorkspaceResource
from rt_platform.base.schema.partition import Scope
from rt_platform.base.store.receipt import Check
from rt_platform.engine.graph.building import USABLE_INPUT, BuildCrashed, bring_up_to_date
from rt_platform.engine.graph.loader import StoredVersion
from rt_platform.engine.graph.periods import ROOT_ASSET, Periods
from rt_platform.engine.graph.recipe import Recipe
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State, Status
from rt_platform.errors import PlatformError
from rt_platform.expectations.validation import checks_of, validate
from rt_platform.reports.mirror import mirror_pages
from rt_platform.workspace import Workspace

SAMPLER_POOL = "sampler"
Events = Iterator[dg.MaterializeResult | dg.AssetCheckResult]


def _check_specs(recipe: Recipe) -> list[dg.AssetCheckSpec]:
    checks = [
        (USABLE_INPUT, "Its files can be read, and every asset that it reads is current.", True),
        *checks_of(recipe),
    ]
    return [
        dg.AssetCheckSpec(
            name,
            asset=recipe.name,
            description=description,
            blocking=blocking,
            partitions_def=PARTITIONS[recipe.scope],
        )
        for name, description, blocking in checks
    ]


def _dependencies(recipe: Recipe) -> list[dg.AssetDep]:
    """Dagster cannot tell which terms a cohort or a later term reads, so a backfill awaits all."""
    own = PARTITIONS[recipe.scope]
    elsewhere = {
        read.asset
        for read in recipe.reads
        if read.previous_term or PARTITIONS[CATALOGUE.recipes[read.asset].scope] != own
    }
    every = dg.AllPartitionMapping()
    return [
        dg.AssetDep(asset, partition_mapping=every if asset in elsewhere else None)
        for asset in sorted({read.asset for read in recipe.reads})
    ]


def make_asset(recipe: Recipe) -> dg.AssetsDefinition:
    spec = dg.AssetSpec(
        recipe.name,
        deps=_dependencies(recipe),
        description=metadata.description(recipe),
        group_name=recipe.group,
        partitions_def=PARTITIONS[recipe.scope],
        code_version=str(recipe.code_version),
        metadata=metadata.declared_metadata(recipe),
        kinds={"stan"} if recipe.program else {"pandas"},
        tags={"interprets_time": ""} if recipe.interprets_time else {},
    )

    @dg.multi_asset(
        name=recipe.name,
        specs=[spec],
        check_specs=_check_specs(recipe),
        can_subset=True,  # deselecting a check hides its result; the gate runs all the same
        pool=SAMPLER_POOL if recipe.program else None,
    )
    def asset(context: dg.AssetExecutionContext, workspace: WorkspaceResource):  # type: ignore[no-untyped-def]  # noqa: ANN202
        try:
            yield from _step(context, workspace.open(), recipe)
        except PlatformError as error:
            # A sampler can die of a passing cause. A RetryPolicy would retry a Ctrl-C too.
            if recipe.program and isinstance(error, BuildCrashed) and not context.retry_number:
                raise dg.RetryRequested(max_retries=1) from error
            raise dg.Failure(str(error)) from None

    return asset


def _step(context: dg.AssetExecutionContext, workspace: Workspace, recipe: Recipe) -> Events:
    partition = Periods(workspace).find(recipe.scope, context.partition_key)
    if partition is None:
        raise PlatformError(f"The workspace has no {recipe.scope} {context.partition_key} now.")
    state = bring_up_to_date(workspace, CATALOGUE, recipe, partition, validate, context.run.run_id)
    if recipe.name == ROOT_ASSET:
        register_partitions(context.instance, Periods(workspace))
    if recipe.scope is Scope.REPORT or state.status is Status.BLOCKED:
        mirror_pages(Resolver(workspace, CATALOGUE))
    usable = state.status in (Status.CURRENT, Status.SKIPPED)
    if usable and context.selected_asset_keys:
        yield _materialization(state)
    selected = {key.name for key in context.selected_asset_check_keys}
    for check in _checks(state, usable):
        if check.name in selected:
            yield metadata.check_result(recipe.name, check)
    if context.selected_asset_keys and len(selected) == len(_check_specs(recipe)):
        note_shown(context.instance, state)
    if not usable:
        raise PlatformError(state.describe())


def _checks(state: State, usable: bool) -> tuple[Check, ...]:
    if state.version and not state.pending:
        return state.version.receipt.checks
    return () if usable else (Check(name=USABLE_INPUT, passed=False, messages=(state.describe(),)),)


def _materialization(state: State) -> dg.MaterializeResult:
    details: dict[str, Any] = {"dagster/partition_row_count": 0, "skipped": state.reason}
    if state.version and state.status is Status.CURRENT:
        details = metadata.version_metadata(
            StoredVersion(CATALOGUE, state.partition, state.version)
        )
    return dg.MaterializeResult(
        asset_key=state.asset,
        metadata=details,
        data_version=dg.DataVersion(state.version.key if state.version else state.status.value),
    )
