"""Writes the built-in suites as GX's JSON, with GX's Data Docs of them."""

import json
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.table import Table
from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.recipe import Recipe
from rt_platform.expectations.declared import declared_suite
from rt_platform.expectations.engine import as_gx, gx
from rt_platform.expectations.validation import rules_for

DATA_DOCS = "data_docs"


def write_suites(catalogue: Catalogue, policy: Policy, folder: Path) -> int:
    """Give the number of suites. They come from declarations alone, and hold no data."""
    suites = [
        s for recipe in catalogue.recipes.values() for s in _suites(catalogue, recipe, policy)
    ]
    folder.mkdir(parents=True, exist_ok=True)
    for suite in suites:
        text = json.dumps(suite.to_json_dict(), indent=2, ensure_ascii=False)
        (folder / f"{suite.name}.json").write_text(text + "\n", encoding="utf-8")
    with TemporaryDirectory() as project:
        context = gx().get_context(mode="file", project_root_dir=project)
        for suite in suites:
            context.suites.add(suite)
        context.build_data_docs()
        site = Path(project, "gx/uncommitted/data_docs/local_site")
        shutil.copytree(site, folder / DATA_DOCS, dirs_exist_ok=True)
    return len(suites)


def _suites(catalogue: Catalogue, recipe: Recipe, policy: Policy) -> Iterator[Any]:
    """One for each of an asset's tables, and one for each other frame that its rules judge."""
    notes = {table.name: f"A row is {table.grain}." for table in recipe.tables}
    stated = {
        t.name: list(map(as_gx, declared_suite(_exported(catalogue, t)))) for t in recipe.tables
    }
    for rule in rules_for(recipe):
        name = rule.frame.format(asset=recipe.name)
        if name not in notes:
            name = f"{recipe.name}-{name}"
        about = {
            "meta": {"check": rule.name},
            "notes": f"{rule.name}: {rule.description}",
            "severity": "critical" if rule.blocking else "warning",
        }
        stated.setdefault(name, []).extend(as_gx(each, **about) for each in rule.under(policy))
    for name, expectations in stated.items():
        if expectations:
            note = notes.get(name, f"It judges a frame that {recipe.name} makes and never stores.")
            yield gx().ExpectationSuite(name=name, expectations=expectations, notes=note)


def _exported(catalogue: Catalogue, table: Table) -> Table:
    """An export holds every partition, so its key has their columns too."""
    key = (*catalogue.partition_columns(table), *table.key)
    return replace(table, key=key) if table.key else table
