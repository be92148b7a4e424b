"""What the UI shows of an asset, taken from its declarations and its receipt."""

import logging
import os
import re
import sys
from pathlib import Path
from typing import Any

import dagster as dg

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting import REPORTS_URL_VARIABLE
from rt_platform.base.schema.partition import TERM_PATTERN, Scope
from rt_platform.base.schema.table import Column, Table
from rt_platform.base.store.store import Store
from rt_platform.base.store.version import Version
from rt_platform.engine.audit.lineage import ancestry
from rt_platform.engine.graph.loader import StoredVersion
from rt_platform.engine.graph.recipe import Recipe
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State, Status
from rt_platform.engine.graph.upkeep import after_step
from rt_platform.reports import key_figures
from rt_platform.reports.folder import INDEX, exact_folder

KEY_FIGURE = "key figure"

log = logging.getLogger(__name__)


def _schema(table: Table) -> dg.TableSchema:
    """As an export has it, with the partition's columns first."""
    added = [Column(n, "text", "From the partition.") for n in CATALOGUE.partition_columns(table)]
    return dg.TableSchema(
        [
            dg.TableColumn(
                column.name,
                column.kind,
                column.meaning,
                dg.TableColumnConstraints(nullable=column.nullable),
            )
            for column in (*added, *table.columns)
        ]
    )


def dependencies(recipe: Recipe) -> set[str]:
    """Its inputs in the graph. One of another job that only a release reads is left out, or a
    backfill would hold every list for the fits. The description names those.
    """
    needed = (r for r in recipe.reads if not r.when or CATALOGUE.recipes[r.asset].job == recipe.job)
    return {read.asset for read in needed}.intersection(CATALOGUE.inputs[recipe.name])


def _origins(recipe: Recipe, inputs: set[str], column: Column) -> list[dg.TableColumnDep]:
    carried = [
        (read.table, column.name)
        for read in recipe.reads
        if read.asset in inputs
        and column.name in (read.columns or CATALOGUE.tables[read.table].column_names)
    ]
    origins = {(table.partition(".")[0], name) for table, name in column.derived_from or carried}
    return [dg.TableColumnDep(dg.AssetKey(asset), name) for asset, name in sorted(origins)]


def _reports_link(recipe: Recipe) -> str | None:
    """The server's port is chosen when the UI starts, so the link is part of the definition."""
    return os.environ.get(REPORTS_URL_VARIABLE) if recipe.scope is Scope.REPORT else None


def description(recipe: Recipe) -> str:
    link = f"[Open the reports]({url}). " if (url := _reports_link(recipe)) else ""
    grains = [f"- `{table.name}`: {table.grain}" for table in recipe.tables]
    others = sorted({read.asset for read in recipe.reads} - dependencies(recipe))
    also = f" It may also read {', '.join(others)}, of earlier terms or under a release." * bool(
        others
    )
    return "\n".join([link + recipe.description + also, "", "What a row is:", *grains])


def code_reference(name: str, declared: object) -> dict[str, Any]:
    """Where a module of assets/ defines it, as a function or a variable."""
    for module in [m for key, m in sys.modules.items() if key.startswith("rt_platform.assets.")]:
        if vars(module).get(name) is declared:
            path = Path(str(module.__file__)).resolve()
            for n, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
                if line.startswith((f"def {name}(", f"{name} = ", f"{name}: ")):
                    place = dg.LocalFileCodeReference(file_path=str(path), line_number=n)
                    found = dg.CodeReferencesMetadataValue(code_references=[place])
                    return {"dagster/code_references": found}
    return {}


def declared_metadata(recipe: Recipe) -> dict[str, Any]:
    (main, *parts), inputs = recipe.tables, dependencies(recipe)
    lineage = {column.name: _origins(recipe, inputs, column) for column in main.columns}
    return {
        **code_reference(recipe.name, recipe),
        "dagster/column_schema": _schema(main),
        "dagster/column_lineage": dg.TableColumnLineage(lineage),
        "policy keys": ", ".join(recipe.policy) or "none",
        **({"reports": dg.MetadataValue.url(url)} if (url := _reports_link(recipe)) else {}),
        **{f"schema of {part.name}": _schema(part) for part in parts},
    }


def _key_figure(instance: dg.DagsterInstance, asset: str, stored: StoredVersion) -> dict[str, Any]:
    """Drawing takes longer than the rest of showing a version again, so it is done once."""
    latest = dg.AssetRecordsFilter(dg.AssetKey(asset), asset_partitions=[stored.partition.key])
    for record in instance.fetch_materializations(latest, limit=1).records:
        shown = record.asset_materialization
        if shown and (shown.tags or {}).get("dagster/data_version") == stored.version.key:
            return {label: value for label, value in shown.metadata.items() if label == KEY_FIGURE}
    try:
        figure = key_figures.as_markdown(asset, stored)
    except Exception as error:  # the version is published; a picture of it must not fail the step
        log.warning("The key figure of %s was not drawn: %s.", asset, type(error).__name__)
        return {}
    return {KEY_FIGURE: dg.MetadataValue.md(figure)} if figure else {}


def _made_from(store: Store, version: Version) -> dict[str, Any]:
    """Its files are those under the very versions that it read, whatever has come since."""
    basis = version.receipt.basis
    sources = {
        (f"inbox/{CATALOGUE.recipes[asset].inbox}/{one.name}", one.sha256)
        for (asset, _, _), receipt in ancestry(store, [version.address]).items()
        for one in (receipt.basis.sources if receipt else ())
    }
    # Not a table: Dagster reads all this back for each check, and a table's rows one by one.
    files = [{"file": name, "sha256": sha256} for name, sha256 in sorted(sources)]
    terms = {
        held.partition
        for held in basis.inputs
        if held.version and re.fullmatch(TERM_PATTERN, held.partition)
    }
    pools = CATALOGUE.recipes[basis.asset].scope is not Scope.TERM
    details = {
        "source files": files and dg.MetadataValue.json(files),
        "policy values": basis.model_dump(mode="json", include={"policy"})["policy"],
        "terms pooled": pools and ", ".join(sorted(terms)),
        "frozen calibration": basis.frozen and basis.frozen.name,
    }
    return {label: value for label, value in details.items() if value}


def _version_metadata(instance: dg.DagsterInstance, stored: StoredVersion) -> dict[str, Any]:
    receipt = stored.version.receipt
    asset = receipt.basis.asset
    return {
        **_key_figure(instance, asset, stored),
        "dagster/partition_row_count": receipt.rows(asset),
        **{f"rows in {table}": receipt.rows(table) for table in receipt.tables if table != asset},
        **receipt.notes,
        **_made_from(stored.resolver.store, stored.version),
        "built by run": dg.MetadataValue.dagster_run(receipt.run_id),
    }


def _inputs_left_to_the_resolver(recipe: Recipe) -> dict[str, str]:
    """Dagster would call 2025's fit unsynced for a term of 2026, or for a column it never read.

    It looks for an input's events after the one that these tags name, and now finds none.
    """
    return {
        f"dagster/input_event_pointer/{read.asset}": str(2**31 - 2)
        for read in recipe.reads
        if read.asset in dependencies(recipe)
        and (read.looks_back or CATALOGUE.recipes[read.asset].job != recipe.job)
    }


def materialization(
    instance: dg.DagsterInstance, resolver: Resolver, state: State
) -> dg.MaterializeResult:
    details: dict[str, Any] = {"dagster/partition_row_count": 0, "skipped": state.reason}
    if state.version and state.status is Status.CURRENT:
        details = _version_metadata(
            instance, StoredVersion(resolver, state.partition, state.version)
        )
    if state.partition.scope is Scope.REPORT:  # a path, since the reports' port has no login
        details["exact pages"] = dg.MetadataValue.path(exact_folder(resolver.workspace) / INDEX)
    return dg.MaterializeResult(
        asset_key=state.asset,
        metadata={**after_step(resolver, state), **details},
        data_version=dg.DataVersion(state.version.key if state.version else state.status.value),
        tags=_inputs_left_to_the_resolver(CATALOGUE.recipes[state.asset]),
    )
