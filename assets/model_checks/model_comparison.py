"""The asset that asks which model best predicts new children."""

import numpy as np

from rt_platform.analysis.criticism import tables
from rt_platform.assets.speed_models.rows import ROW_COLUMNS, T1C, with_residual_flag
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result, Skip
from rt_platform.engine.graph.recipe import Inputs, Need, Read, recipe
from rt_platform.models import MODELS
from rt_platform.sampling.cohort import calibration_rows
from rt_platform.sampling.tables import DRAWS_FILE
from rt_platform.scoring.calibration import Calibration

_FITS = {
    name: Read(f"{model.asset}.diagnostics", ("status",), Need.TOLERANT, files=(DRAWS_FILE,))
    for name, model in MODELS.items()
}
_RESPONSE = ["student_id", "term", "probe", "item_id"]


@recipe(
    Scope.COHORT,
    tables.MODEL_COMPARISON,
    reads=(
        *_FITS.values(),
        *(Read(read.table, read.columns, Need.TOLERANT) for read in T1C),
        Read("rounding_bounds", (*ROW_COLUMNS, "score", "rt_sec")),
        Read("rapid_flags", (*_RESPONSE, "rapid_j2a", "rapid_j2b")),
    ),
    policy=("calibration.max_persons", "rapid.residual_cut"),
    interprets_time=True,
)
def model_comparison(inputs: Inputs) -> Result:
    """A row for each published model: how well it would predict a new child's times and scores."""
    from rt_platform.analysis.criticism.new_children import compare_models

    published = [name for name, read in _FITS.items() if not inputs.absences(read.table)]
    if not any(MODELS[name].joint for name in published):
        raise Skip("No joint model is published, so there is nothing to compare.")
    calibrations = {n: Calibration.read(inputs.file(_FITS[n].asset, DRAWS_FILE)) for n in published}
    rows = calibration_rows(inputs.table("rounding_bounds"), inputs.policy.calibration.max_persons)
    rows = rows[np.all([c.covers(rows) for c in calibrations.values()], axis=0)]
    if rows.empty:
        raise Skip("The frozen calibration has none of this cohort's probes.")
    flags = inputs.table("rapid_flags")[[*_RESPONSE, "rapid_j2a", "rapid_j2b"]]
    rows = rows.merge(flags, on=_RESPONSE)
    table = compare_models(
        calibrations, with_residual_flag(rows, inputs) if "j3" in published else rows
    )
    table["fit_status"] = [inputs.table(_FITS[name].table)["status"].item() for name in published]
    notes = {
        "preferred": table.loc[table["preferred"], "model"].item(),
        "models_left_out": ", ".join(name for name in MODELS if name not in published) or "none",
    }
    return Result({tables.MODEL_COMPARISON.name: table}, notes=notes)
