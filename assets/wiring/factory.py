"""Makes a Dagster asset, with its checks, from a recipe."""

from functools import partial

import dagster as dg

from rt_platform.assets import inbox
from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting.runs import SAMPLER_POOL
from rt_platform.assets.wiring import metadata, mirror
from rt_platform.assets.wiring.groups import INBOX, ui_group
from rt_platform.assets.wiring.partitions import PARTITIONS, register_partitions
from rt_platform.assets.wiring.resources import RESOURCE_KEY, WorkspaceParam
from rt_platform.assets.wiring.step import Events, Step
from rt_platform.engine import notices
from rt_platform.engine.graph.building import USABLE_INPUT, BuildCrashed
from rt_platform.engine.graph.recipe import Recipe
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.upkeep import after_run, before_run
from rt_platform.errors import PlatformError
from rt_platform.expectations.validation import checks_of


def _check_specs(recipe: Recipe) -> list[dg.AssetCheckSpec]:
    usable = "Its files can be read, and every asset that it reads is current."
    spec = partial(dg.AssetCheckSpec, asset=recipe.name)
    return [
        *(
            spec(name, description=text, blocking=blocks, partitions_def=PARTITIONS[recipe.scope])
            for name, text, blocks in [(USABLE_INPUT, usable, True), *checks_of(recipe)]
        ),
        spec(mirror.EVERY_PARTITION, description="None of its partitions is stale or blocked."),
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
        for asset in sorted(metadata.dependencies(recipe))
    ] + [dg.AssetDep(inbox.DELIVERIES)] * bool(recipe.inbox)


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


@dg.asset(
    group_name=INBOX,
    description=inbox.deliveries.__doc__,
    metadata=metadata.code_reference(inbox.DELIVERIES, inbox.deliveries),
    check_specs=[
        dg.AssetCheckSpec(name, asset=inbox.DELIVERIES, description=text)
        for name, text in inbox.CHECKS.items()
    ],
)
def deliveries(context: dg.AssetExecutionContext, workspace: WorkspaceParam) -> Events:
    try:
        before_run(workspace.open(), CATALOGUE)
        resolver = Resolver(workspace.open(), CATALOGUE)
        register_partitions(context.instance, resolver.periods)
        notices.notify_overdue(resolver.periods)
        after_run(resolver)
    except PlatformError as error:
        raise dg.Failure(str(error)) from None
    version = dg.DataVersion(mirror.INBOX_VERSION)
    yield dg.MaterializeResult(metadata=mirror.stock(resolver), data_version=version)
    for check in inbox.deliveries(resolver, resolver.states(CATALOGUE.recipes)):
        yield dg.AssetCheckResult(**mirror.verdict(inbox.DELIVERIES, check))
