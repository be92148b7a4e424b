"""An asset for each entry in the table of models."""

from functools import partial

from rt_platform.graph.partition import Scope
from rt_platform.graph.recipe import Inputs, Recipe, Result, Skip, Stored
from rt_platform.sampling.posterior import as_netcdf
from rt_platform.sampling.tables import DRAWS_FILE, FIT_POLICY
from rt_platform.speed.calibration import Calibration
from rt_platform.speed.design import NotFittable
from rt_platform.speed.models import MODELS, Model
from rt_platform.speed.program import PROGRAM
from rt_platform.speed.reading import model_rows, row_policy, row_reads
from rt_platform.speed.tables import fit_tables


def _build(model: Model, inputs: Inputs) -> Result:
    from rt_platform.speed.fitting import fit_model

    if frozen := inputs.frozen:
        return _from_frozen(model, inputs, frozen)
    try:
        fitted = fit_model(model, model_rows(model, inputs), inputs.policy, inputs.scratch)
    except NotFittable as reason:
        raise Skip(f"{model.name.capitalize()} is not fitted: {reason}.") from reason
    tables = {
        model.asset: fitted.summary,
        f"{model.asset}.persons": fitted.persons,
        f"{model.asset}.items": fitted.items,
        f"{model.asset}.diagnostics": fitted.fit.diagnostics,
    }
    return Result(tables, files={DRAWS_FILE: as_netcdf(fitted.draws)}, notes=fitted.notes)


def _from_frozen(model: Model, inputs: Inputs, frozen: Stored) -> Result:
    from rt_platform.speed.fitting import score_frozen

    tables = {table.name: frozen.table(table.name) for table in fit_tables(model)}
    status = tables[f"{model.asset}.diagnostics"]["status"].item()
    calibration, rows = Calibration.read(frozen.file(DRAWS_FILE)), model_rows(model, inputs)
    persons = f"{model.asset}.persons"
    tables[persons] = score_frozen(calibration, status, tables[persons], rows)
    notes = {
        "status": status,
        "calibration": "Scored from a frozen calibration; nothing was sampled.",
        "rows_in_uncalibrated_families": int((calibration.speed_index(rows) < 0).sum()),
    }
    return Result(tables, files={DRAWS_FILE: frozen.file(DRAWS_FILE).read_bytes()}, notes=notes)


def _recipe(model: Model) -> Recipe:
    return Recipe(
        name=model.asset,
        group="speed_models",
        scope=Scope.COHORT,
        description=f"{model.description}. A row is a scalar parameter.",
        tables=fit_tables(model),
        build=partial(_build, model),
        reads=row_reads(model),
        policy=(*FIT_POLICY, "priors", "calibration.max_persons", *row_policy(model)),
        program=PROGRAM,
        interprets_time=True,
        freezable=True,
    )


RECIPES = tuple(_recipe(model) for model in MODELS.values())
