"""The tables of each speed and joint fit."""

from dataclasses import replace

from rt_platform.base.schema.table import Table
from rt_platform.models import RESIDUAL_FLAG, Model
from rt_platform.sampling.cohort import ESTIMATED_BY, ROWS_DIGEST
from rt_platform.sampling.tables import (
    diagnostics_table,
    items_table,
    persons_table,
    summary_table,
)

_ESTIMATES = ("mean", "sd", "q025", "q975")


def fit_tables(model: Model) -> tuple[Table, ...]:
    estimates = (
        summary_table(model.asset),
        persons_table(model.asset, timed=True, extra=(ESTIMATED_BY, ROWS_DIGEST)),
        items_table(model.asset),
    )
    return (*(_with_lineage(table, model) for table in estimates), diagnostics_table(model.asset))


def _with_lineage(table: Table, model: Model) -> Table:
    sources = [("rounding_bounds", name) for name in ("rt_lower", "rt_upper")]
    if model.joint:
        sources.append(("rounding_bounds", "score"))
    if model.flag == RESIDUAL_FLAG:
        sources.append(("fit_t1c.persons", "mean"))
    elif model.flag:
        sources.append(("rapid_flags", model.flag))
    columns = tuple(
        replace(column, derived_from=tuple(sources)) if column.name in _ESTIMATES else column
        for column in table.columns
    )
    return replace(table, columns=columns)
