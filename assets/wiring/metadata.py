"""What the UI shows of an asset, taken from its declarations and its receipt."""

import logging
import os
from base64 import b64encode
from typing import Any

import dagster as dg

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.wiring.resources import REPORTS_URL_VARIABLE
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.table import Column, Table
from rt_platform.base.store.receipt import Check
from rt_platform.engine.graph.loader import StoredVersion
from rt_platform.engine.graph.recipe import Recipe
from rt_platform.reports.key_figures import key_figure

log = logging.getLogger(__name__)


def _schema(table: Table) -> dg.TableSchema:
    return dg.TableSchema(
        [
            dg.TableColumn(
                column.name,
                column.kind,
                column.meaning,
                dg.TableColumnConstraints(nullable=column.nullable),
            )
            for column in table.columns
        ]
    )


def _origins(recipe: Recipe, column: Column) -> list[dg.TableColumnDep]:
    carried = [
        (read.table, column.name)
        for read in recipe.reads
        if column.name in (read.columns or CATALOGUE.tables[read.table].column_names)
    ]
    origins = {(table.partition(".")[0], name) for table, name in column.derived_from or carried}
    return [dg.TableColumnDep(dg.AssetKey(asset), name) for asset, name in sorted(origins)]


def _reports_link(recipe: Recipe) -> str | None:
    """The server's port is chosen when the UI starts, so the link is part of the definition."""
    return os.environ.get(REPORTS_URL_VARIABLE) if recipe.scope is Scope.REPORT else None


def description(recipe: Recipe) -> str:
    link = f"[Open the reports]({url}). " if (url := _reports_link(recipe)) else ""
    grains = [f"- `{table.name}`: {table.grain}" for table in recipe.tables]
    return "\n".join([link + recipe.description, "", "What a row is:", *grains])


def declared_metadata(recipe: Recipe) -> dict[str, Any]:
    main, *parts = recipe.tables
    lineage = {column.name: _origins(recipe, column) for column in main.columns}
    return {
        "dagster/column_schema": _schema(main),
        "dagster/column_lineage": dg.TableColumnLineage(lineage),
        "policy keys": ", ".join(recipe.policy) or "none",
        **({"reports": dg.MetadataValue.url(url)} if (url := _reports_link(recipe)) else {}),
        **{f"schema of {part.name}": _schema(part) for part in parts},
    }


def _key_figure(asset: str, stored: StoredVersion) -> dict[str, Any]:
    try:
        png = key_figure(asset, stored)
    except Exception as error:  # the version is published; a picture of it must not fail the step
        log.warning("The key figure of %s was not drawn: %s.", asset, type(error).__name__)
        return {}
    image = f"![{asset}](data:image/png;base64,{b64encode(png or b'').decode()})"
    return {"key figure": dg.MetadataValue.md(image)} if png else {}


def version_metadata(stored: StoredVersion) -> dict[str, Any]:
    receipt = stored.version.receipt
    asset = receipt.basis.asset
    rows = receipt.rows(asset)
    return {
        **_key_figure(asset, stored),
        "dagster/row_count": rows,
        "dagster/partition_row_count": rows,
        **{f"rows in {table}": receipt.rows(table) for table in receipt.tables if table != asset},
        **receipt.notes,
        "built by run": dg.MetadataValue.dagster_run(receipt.run_id),
    }


def check_result(asset: str, check: Check) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        asset_key=asset,
        check_name=check.name,
        passed=check.passed,
        severity=dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN,
        description=" ".join(check.messages) or None,
        metadata={"rows that failed": check.n_failed},
    )
