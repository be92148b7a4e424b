"""The asset fit_a2."""

from dataclasses import replace

import pandas as pd

from rt_platform.achievement.a2.program import PROGRAM
from rt_platform.achievement.a2.rows import ITEM, a2_rows
from rt_platform.achievement.credit import CREDIT_POLICY, read_responses
from rt_platform.graph.partition import Scope
from rt_platform.graph.recipe import Inputs, Recipe, Result, Skip, Stored
from rt_platform.sampling.cohort import ESTIMATED_BY, ROWS_DIGEST
from rt_platform.sampling.posterior import as_netcdf
from rt_platform.sampling.tables import (
    DRAWS_FILE,
    FIT_POLICY,
    diagnostics_table,
    items_table,
    persons_table,
    summary_table,
)
from rt_platform.schema.table import Table


def _from_scores(table: Table) -> Table:
    columns = (
        column.using("responses", "score") if column.name in ("mean", "sd") else column
        for column in table.columns
    )
    return replace(table, columns=tuple(columns))


TABLES = (
    _from_scores(summary_table("fit_a2")),
    _from_scores(persons_table("fit_a2", timed=False, extra=(ESTIMATED_BY, ROWS_DIGEST))),
    _from_scores(items_table("fit_a2")),
    diagnostics_table("fit_a2"),
)


def _build(inputs: Inputs) -> Result:
    from rt_platform.achievement.a2.fitting import fit_a2

    rows = a2_rows(inputs.table("responses"), inputs.policy)
    if frozen := inputs.frozen:
        return _from_frozen(frozen, rows)
    if rows["student_id"].nunique() < 2 or len(rows[ITEM].drop_duplicates()) < 2:
        raise Skip("A2 needs scorable responses from at least two children and on two items.")
    fitted = fit_a2(rows, inputs.policy, inputs.scratch)
    tables = {
        "fit_a2": fitted.summary,
        "fit_a2.persons": fitted.persons,
        "fit_a2.items": fitted.items,
        "fit_a2.diagnostics": fitted.fit.diagnostics,
    }
    return Result(tables, files={DRAWS_FILE: as_netcdf(fitted.draws)}, notes=fitted.notes)


def _from_frozen(frozen: Stored, rows: pd.DataFrame) -> Result:
    import xarray as xr

    from rt_platform.achievement.a2.calibration import Calibration
    from rt_platform.achievement.a2.fitting import score_frozen

    tables = {table.name: frozen.table(table.name) for table in TABLES}
    status, draws = tables["fit_a2.diagnostics"]["status"].item(), frozen.file(DRAWS_FILE)
    with xr.open_datatree(draws, engine="h5netcdf") as tree:
        calibration = Calibration.from_draws(tree)
    persons = score_frozen(calibration, status, tables["fit_a2.persons"], rows)
    notes = {
        "status": status,
        "calibration": "Scored from a frozen calibration; nothing was sampled.",
        "rows_of_uncalibrated_items": len(rows) - int(persons["n_rows"].sum()),
    }
    return Result(
        tables | {"fit_a2.persons": persons}, files={DRAWS_FILE: draws.read_bytes()}, notes=notes
    )


FIT_A2 = Recipe(
    name="fit_a2",
    group="achievement",
    scope=Scope.COHORT,
    description=(
        "The reference IRT score: Rasch with testlet effects and partial credit, on the rows that "
        "M0 sums. It reads no response time. A row is a scalar parameter."
    ),
    tables=TABLES,
    build=_build,
    reads=(read_responses("school_id", "item_id"),),
    policy=(*FIT_POLICY, *CREDIT_POLICY, "a2", "calibration.max_persons"),
    program=PROGRAM,
    freezable=True,
)
