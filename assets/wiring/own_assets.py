"""A user's own Dagster definitions, from the file that `--definitions` names."""

import logging
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import dagster as dg

from rt_platform.assets.wiring.graph import graph_definitions
from rt_platform.assets.wiring.launching import attend_to_errors, run_config, session
from rt_platform.assets.wiring.partitions import PARTITIONS, is_partition
from rt_platform.engine.graph.periods import Periods
from rt_platform.errors import PlatformError
from rt_platform.workspace import Workspace

DEFINITIONS_VARIABLE = "RT_PLATFORM_DEFINITIONS"

log = logging.getLogger(__name__)


def load_definitions(file: Path) -> dg.Definitions:
    """The file's `defs`, or else every asset, job, sensor and schedule in it."""
    spec = spec_from_file_location("own_definitions", file)
    if not file.is_file() or spec is None or spec.loader is None:
        raise PlatformError(f"{file} is not a Python file.")
    sys.path.append(str(file.resolve().parent))  # so that it can import its neighbours
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    if (defs := getattr(module, "defs", None)) is None:
        return dg.load_definitions_from_module(module)
    return defs() if callable(defs) else defs


def beside_ours(workspace: Workspace, file: Path) -> dg.Definitions:
    own = load_definitions(file)
    try:
        merged = dg.Definitions.merge(graph_definitions(workspace.root), own)
        dg.Definitions.validate_loadable(merged)
    except dg.DagsterError as error:
        raise PlatformError(f"{file.name}: {error}") from None
    return merged


def materialize_own(workspace: Workspace, file: Path, within: str | None) -> bool:
    """Build each of the user's assets, upstream first, and say whether all of them were built."""
    defs = beside_ours(workspace, file)
    graph, periods = defs.resolve_asset_graph(), Periods(workspace)
    ours = graph_definitions(workspace.root).resolve_asset_graph().get_all_asset_keys()
    keys = [k for k in graph.toposorted_asset_keys if k in graph.materializable_asset_keys - ours]
    failed: set[tuple[dg.AssetKey, str | None]] = set()
    with session(workspace) as (instance, tags):
        for asset in dict.fromkeys(graph.get(key).assets_def for key in keys):
            name = ", ".join(sorted(key.to_user_string() for key in asset.keys))
            job = defs.resolve_implicit_job_def_def_for_assets(asset.keys)
            assert job
            for partition in _partitions(asset, periods, within):
                label = f"{name} {partition or ''}".strip()
                if not any(
                    key in asset.dependency_keys
                    and (graph.get(key).partitions_def != asset.partitions_def or at == partition)
                    for key, at in failed
                ):
                    log.info("Building %s", label)
                    result = job.execute_in_process(
                        run_config(workspace),
                        instance,
                        partition_key=partition,
                        raise_on_error=False,
                        asset_selection=list(asset.keys),
                        tags=dict(tags),
                    )
                    if result.success:
                        continue
                    attend_to_errors(result, in_the_store=())
                log.error("Error: %s was not built.", label)
                failed |= {(key, partition) for key in asset.keys}
    return not failed


def _partitions(
    asset: dg.AssetsDefinition, periods: Periods, within: str | None
) -> list[str | None]:
    if asset.partitions_def is None:
        return [None]
    for scope, partitions in PARTITIONS.items():
        if asset.partitions_def == partitions:
            found = [p for p in periods.partitions(scope) if periods.within(p, within)]
            return [p.key for p in found if is_partition(p)]
    log.warning("%s has partitions of its own, so it is left to the UI.", asset.node_def.name)
    return []
