"""What the UI shows of an asset, taken from its declarations and its receipt."""

from typing import Any

import dagster as dg

from rt_platform.graph import catalogue
from rt_platform.graph.recipe import Recipe
from rt_platform.schema.table import Column, Table
from rt_platform.store.receipt import Check, Receipt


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
        if column.name in (read.columns or catalogue.tables()[read.table].column_names)
    ]
    origins = {(table.partition(".")[0], name) for table, name in column.derived_from or carried}
    return [dg.TableColumnDep(dg.AssetKey(asset), name) for asset, name in sorted(origins)]


def description(recipe: Recipe) -> str:
    grains = [f"- `{table.name}`: {table.grain}" for table in recipe.tables]
    return "\n".join([recipe.description, "", "What a row is:", *grains])


def declared_metadata(recipe: Recipe) -> dict[str, Any]:
    main, *parts = recipe.tables
    lineage = {column.name: _origins(recipe, column) for column in main.columns}
    return {
        "dagster/column_schema": _schema(main),
        "dagster/column_lineage": dg.TableColumnLineage(lineage),
        "policy keys": ", ".join(recipe.policy) or "none",
        **{f"schema of {part.name}": _schema(part) for part in parts},
    }


def receipt_metadata(receipt: Receipt) -> dict[str, Any]:
    asset = receipt.basis.asset
    rows = receipt.rows(asset)
    return {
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
