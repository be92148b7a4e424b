"""The asset graph and its jobs, which are the same for every workspace."""

from functools import cache
from pathlib import Path

import dagster as dg

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting.runs import JOB_TAG
from rt_platform.assets.inbox import DELIVERIES
from rt_platform.assets.wiring.factory import deliveries, make_asset
from rt_platform.assets.wiring.resources import RESOURCE_KEY, WorkspaceResource

# An asset that is built only on request has a job of its own, with the asset's description.
_JOBS = {
    "inbox": "Take stock of the inbox.",
    "terms": "A term's export, to clean rows, live bands and the schools' workbooks.",
    "outcomes": "A year's PAT records and ratings, to outcome packs.",
    "cohorts": "A cohort and year level's models, profiles and evidence gates.",
    "reports": "A year's reports.",
}


@cache
def graph_definitions(root: Path = Path()) -> dg.Definitions:
    members, recipes = {"inbox": [DELIVERIES]}, CATALOGUE.recipes
    for recipe in recipes.values():
        members.setdefault(recipe.job, []).append(recipe.name)
    jobs = [
        dg.define_asset_job(
            job,
            assets,
            description=_JOBS.get(job) or recipes[assets[0]].description,
            run_tags={JOB_TAG: job},
        )
        for job, assets in members.items()
    ]
    return dg.Definitions(
        assets=[deliveries, *map(make_asset, recipes.values())],
        jobs=jobs,
        resources={RESOURCE_KEY: WorkspaceResource(root=str(root))},
    )
