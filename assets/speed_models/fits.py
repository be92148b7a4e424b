"""An asset for each entry in the table of models."""

from functools import partial

from rt_platform.assets.speed_models.rows import model_rows, row_policy, row_reads
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result, Skip
from rt_platform.engine.graph.recipe import Inputs, Recipe
from rt_platform.models import MODELS, Model
from rt_platform.sampling.fitted import frozen_result
from rt_platform.sampling.tables import FIT_POLICY
from rt_platform.speed.design import NotFittable
from rt_platform.speed.program import PROGRAM
from rt_platform.speed.tables import fit_tables
from rt_platform.speed.twins import renamed_fit, twin_of


def _build(model: Model, inputs: Inputs) -> Result:
    from rt_platform.speed.fitting import fit_model, score_frozen

    rows = model_rows(model, inputs)
    if frozen := inputs.frozen:
        rescore = partial(score_frozen, rows, inputs.policy.priors)
        return frozen_result(model.asset, frozen, rescore, inputs.last_scored)
    if (twin := twin_of(model, rows)) and (stored := inputs.twin(twin.asset)):
        return renamed_fit(model, twin, stored, rows["family"].iloc[0])
    try:
        return fit_model(model, rows, inputs.policy, inputs.scratch).result(model.asset)
    except NotFittable as reason:
        raise Skip(f"{model.name.capitalize()} is not fitted: {reason}.") from reason


def _fit(model: Model) -> Recipe:
    return Recipe(
        name=model.asset,
        group="speed_models",
        scope=Scope.COHORT,
        description=f"{model.description}. A row is a scalar parameter.",
        tables=fit_tables(model),
        build=partial(_build, model),
        reads=row_reads(model),
        policy=(*FIT_POLICY, "priors", "calibration.max_persons", *row_policy(model)),
        code_version=2,
        program=PROGRAM,
        interprets_time=True,
        freezable=True,
    )


fit_t1b = _fit(MODELS["t1b"])
fit_t1c = _fit(MODELS["t1c"])
fit_j0 = _fit(MODELS["j0"])
fit_j1 = _fit(MODELS["j1"])
fit_j2a = _fit(MODELS["j2a"])
fit_j2b = _fit(MODELS["j2b"])
fit_j3 = _fit(MODELS["j3"])
fit_j4 = _fit(MODELS["j4"])
