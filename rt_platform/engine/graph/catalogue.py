"""A set of recipes, in an order in which they can be built."""

from difflib import get_close_matches
from graphlib import TopologicalSorter

from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.base.schema.table import Table
from rt_platform.engine.graph.recipe import Read, Recipe
from rt_platform.errors import PlatformError


class Catalogue:
    def __init__(self, *recipes: Recipe) -> None:
        by_name = {recipe.name: recipe for recipe in recipes}
        # The assets that each one stands on. A read of earlier periods may close a loop, and is
        # then left out: it orders partitions, not assets.
        self.inputs = inputs = {
            recipe.name: [read.asset for read in recipe.reads if not read.earlier]
            for recipe in recipes
        }
        for recipe in recipes:
            for read in recipe.reads:
                if read.earlier and recipe.name not in self.with_ancestors(read.asset):
                    inputs[recipe.name].append(read.asset)
        ordered = [by_name[name] for name in TopologicalSorter(inputs).static_order()]
        # By scope, but an input of a later scope, as the roster is to a term, joins its reader.
        rank = {recipe.name: list(Scope).index(recipe.scope) for recipe in ordered}
        for recipe in reversed(ordered):
            rank |= {name: min(rank[name], rank[recipe.name]) for name in inputs[recipe.name]}
        ordered.sort(key=lambda recipe: rank[recipe.name])
        self.recipes = {recipe.name: recipe for recipe in ordered}
        self.tables = {table.name: table for recipe in ordered for table in recipe.tables}

    def with_ancestors(self, asset: str) -> list[str]:
        names = [asset]
        for name in names:
            names += [one for one in dict.fromkeys(self.inputs[name]) if one not in names]
        return names

    def default_assets(self) -> list[str]:
        return [name for name, recipe in self.recipes.items() if not recipe.on_request]

    def is_sliced(self, table: Table) -> bool:
        """Whether a cohort asset reads just its own year level's rows of this table."""
        scope = self.recipes[table.asset].scope
        return "year_level" in table.column_names and scope is not Scope.COHORT

    def year_level_read(self, read: Read, reader: Partition) -> str | None:
        is_own_level = self.is_sliced(self.tables[read.table]) and not read.earlier
        return reader.year_level if is_own_level else None

    def declaration(self, name: str) -> Table:
        """The table that a user named."""
        if name not in self.tables:
            nearest = get_close_matches(name, self.tables, n=3)
            hint = f"Did you mean {' or '.join(nearest)}? " if nearest else ""
            raise PlatformError(f"No table is named {name}. {hint}`rt-platform tables` lists them.")
        return self.tables[name]

    def partition_columns(self, table: Table) -> list[str]:
        """The columns that the loader adds to a table."""
        scope = self.recipes[table.asset].scope
        names = {Scope.TERM: ["term"], Scope.COHORT: ["cohort", "year_level"]}.get(scope, ["year"])
        return [name for name in names if name not in table.column_names]
