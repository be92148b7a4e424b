"""One job for each partition set, and one for each asset that is built only on request."""

import dagster as dg

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting.runs import JOB_TAG
from rt_platform.base.schema.partition import Scope
from rt_platform.engine.graph.recipe import Recipe

_SCOPE_JOBS = {
    Scope.TERM: ("terms", "A term's export, to clean rows and live bands."),
    Scope.YEAR: ("outcomes", "A year's PAT records and ratings, to outcome packs."),
    Scope.COHORT: ("cohorts", "A cohort and year level's models, profiles and evidence gates."),
    Scope.REPORT: ("reports", "A year's reports."),
}


def job_name(recipe: Recipe) -> str:
    return f"{recipe.name}_job" if recipe.on_request else _SCOPE_JOBS[recipe.scope][0]


def make_jobs() -> list:
    members: dict[str, list[Recipe]] = {}
    for recipe in CATALOGUE.recipes.values():
        members.setdefault(job_name(recipe), []).append(recipe)
    return [
        dg.define_asset_job(
            name,
            selection=[recipe.name for recipe in recipes],
            description=dict(_SCOPE_JOBS.values()).get(name, recipes[0].description),
            run_tags={JOB_TAG: name},
        )
        for name, recipes in members.items()
    ]
