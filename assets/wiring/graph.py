"""The asset graph and its jobs, which are the same for every workspace."""

from functools import cache
from pathlib import Path

import dagster as dg

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.inbox import deliveries, deliveries_job
from rt_platform.assets.wiring.factory import make_asset
from rt_platform.assets.wiring.jobs import make_jobs
from rt_platform.assets.wiring.resources import RESOURCE_KEY, WorkspaceResource


@cache
def graph_definitions(root: Path = Path()) -> dg.Definitions:
    return dg.Definitions(
        assets=[deliveries, *map(make_asset, CATALOGUE.recipes.values())],
        jobs=[deliveries_job, *make_jobs()],
        resources={RESOURCE_KEY: WorkspaceResource(root=str(root))},
    )
