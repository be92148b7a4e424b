"""What an asset must read to have a model's rows, with the model's rapid flag."""

import pandas as pd

from rt_platform.engine.graph.recipe import Inputs, Read
from rt_platform.models import RESIDUAL_FLAG, Model
from rt_platform.speed.flags import residual_flag

_RESPONSE = ("student_id", "probe", "item_id")
ROW_COLUMNS = (*_RESPONSE, "school_id", "family", "rt_lower", "rt_upper")
T1C = (
    Read("fit_t1c", ("parameter", "mean")),
    Read("fit_t1c.persons", ("student_id", "term", "trait", "mean")),
    Read("fit_t1c.items", ("probe", "item_id", "mean")),
)


def row_reads(model: Model) -> tuple[Read, ...]:
    accuracy = ["score"] if model.joint else []
    columns = (*ROW_COLUMNS, *accuracy)
    if model.flag == RESIDUAL_FLAG:
        return (Read("rounding_bounds", (*columns, "rt_sec")), *T1C)
    flags = [Read("rapid_flags", ("term", *_RESPONSE, model.flag))] if model.flag else []
    return (Read("rounding_bounds", columns), *flags)


def row_policy(model: Model) -> tuple[str, ...]:
    return ("rapid.residual_cut",) if model.flag == RESIDUAL_FLAG else ()


def model_rows(model: Model, inputs: Inputs) -> pd.DataFrame:
    rows = inputs.table("rounding_bounds")
    if model.flag == RESIDUAL_FLAG:
        return with_residual_flag(rows, inputs)
    if model.flag:
        key = ["term", *_RESPONSE]
        return rows.merge(inputs.table("rapid_flags")[[*key, model.flag]], on=key)
    return rows


def with_residual_flag(rows: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
    summary, persons, items = (inputs.table(read.table) for read in T1C)
    flag = residual_flag(rows, summary, persons, items, inputs.policy.rapid.residual_cut)
    return rows.assign(**{RESIDUAL_FLAG: flag})
