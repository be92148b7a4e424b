"""The person estimates of every model that was published, for tables that compare them."""

import pandas as pd

from rt_platform.engine.graph.recipe import Inputs, Need, Read
from rt_platform.models import MODELS

_READS = {
    name: Read(
        f"{model.asset}.persons",
        ("student_id", "term", "trait", "mean", "n_rows", "fit_status"),
        Need.TOLERANT,
    )
    for name, model in MODELS.items()
}
PERSON_READS = tuple(_READS.values())


def stacked_estimates(inputs: Inputs) -> pd.DataFrame:
    """The tables of PERSON_READS, one under another, with their `model`."""
    tables = [
        inputs.table(read.table)[list(read.columns)].assign(model=name)
        for name, read in _READS.items()
    ]
    return pd.concat(tables, ignore_index=True)


def absent_models(inputs: Inputs) -> pd.DataFrame:
    """The models that `stacked_estimates` lacks, and why."""
    absent = [
        (name, absence.status, absence.reason)
        for name, read in _READS.items()
        for absence in inputs.absences(read.table)
    ]
    return pd.DataFrame(absent, columns=["model", "status", "reason"])
