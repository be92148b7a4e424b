"""Every recipe, in an order in which they can be built."""

from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module

from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.table import Table
from rt_platform.engine.graph.recipe import Recipe


@cache
def recipes() -> dict[str, Recipe]:
    """The RECIPES of every subject: a subpackage with a recipes.py."""
    subjects = (
        "achievement.bands achievement.not_reached comparisons evidence late_children profiles "
        "model_checks.speed_comparisons outcomes.declarations reports rt_contract speed_models.fits"
    ).split()
    modules = [import_module(f"rt_platform.assets.{subject}") for subject in subjects]
    by_name = {recipe.name: recipe for module in modules for recipe in module.RECIPES}
    inputs = {name: [read.asset for read in recipe.reads] for name, recipe in by_name.items()}
    ordered = [
        by_name[name] for name in TopologicalSorter(inputs).static_order() if name in by_name
    ]
    ordered.sort(key=lambda recipe: list(Scope).index(recipe.scope))
    return {recipe.name: recipe for recipe in ordered}


@cache
def tables() -> dict[str, Table]:
    return {table.name: table for recipe in recipes().values() for table in recipe.tables}


def default_assets() -> list[str]:
    return [name for name, recipe in recipes().items() if not recipe.on_request]


def is_sliced(table: Table) -> bool:
    """Whether a cohort asset reads just its own year level's rows of this table."""
    return "year_level" in table.column_names and recipes()[table.asset].scope is not Scope.COHORT
