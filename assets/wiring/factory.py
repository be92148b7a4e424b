"""Makes a Dagster asset, with its checks, from a recipe."""

import dagster as dg

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting.runs import DELIVERIES, SAMPLER_POOL
from rt_platform.assets.wiring import metadata
from rt_platform.assets.wiring.groups import ui_group
from rt_platform.assets.wiring.partitions import PARTITIONS
from rt_platform.assets.wiring.resources import RESOURCE_KEY, WorkspaceParam
from rt_platform.assets.wiring.step import Step
from rt_platform.engine.graph.building import USABLE_INPUT, BuildCrashed
from rt_platform.engine.graph.recipe import Recipe
from rt_platform.errors import PlatformError
from rt_platform.expectations.validation import checks_of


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
        if read.looks_back or PARTITIONS[CATALOGUE.recipes[read.asset].scope] != own
    }
    every = dg.AllPartitionMapping()
    return [
        dg.AssetDep(asset, partition_mapping=every if asset in elsewhere else None)
        for asset in sorted({*CATALOGUE.inputs[recipe.name]})
    ] + [dg.AssetDep(DELIVERIES)] * bool(recipe.inbox)


def make_asset(recipe: Recipe) -> dg.AssetsDefinition:
    spec = dg.AssetSpec(
        recipe.name,
        deps=_dependencies(recipe),
        description=metadata.description(recipe),
        group_name=ui_group(recipe),
        partitions_def=PARTITIONS[recipe.scope],
        code_version=str(recipe.code_version),
        metadata=metadata.declared_metadata(recipe),
        kinds={"stan"} if recipe.program else {"pandas"},
        tags={"interprets_time": ""} if recipe.interprets_time else {},
    )
    check_specs = _check_specs(recipe)

    @dg.multi_asset(
        name=recipe.name,
        specs=[spec.with_io_manager_key(RESOURCE_KEY)],
        check_specs=check_specs,
        can_subset=True,  # deselecting a check hides its result; the gate runs all the same
        pool=SAMPLER_POOL if recipe.program else None,
    )
    def asset(context: dg.AssetExecutionContext, workspace: WorkspaceParam):  # type: ignore[no-untyped-def]  # noqa: ANN202
        try:
            yield from Step(context, workspace.open(), recipe, len(check_specs)).events()
        except PlatformError as error:
            # A sampler can die of a passing cause. A RetryPolicy would retry a Ctrl-C too.
            if recipe.program and isinstance(error, BuildCrashed) and not context.retry_number:
                raise dg.RetryRequested(max_retries=1) from error
            raise dg.Failure(str(error)) from None

    return asset
