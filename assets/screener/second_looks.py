"""The asset second_looks. It is apart from the lists, so that no list waits for a fit."""

import pandas as pd

from rt_platform.analysis.screener import second_looks as looks
from rt_platform.analysis.screener.issued import with_a2
from rt_platform.analysis.screener.risk import FROZEN
from rt_platform.assets.screener import issued
from rt_platform.base.schema.columns import PERSON
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result, Skip
from rt_platform.engine.graph.recipe import Inputs, Need, Read, recipe


@recipe(
    Scope.COHORT,
    looks.SECOND_LOOKS,
    reads=(
        Read("live_bands", (*PERSON, "band")),
        issued.read_a2(Need.REQUIRED),
        Read("screener_risk", (*PERSON, "p_below_p25", "fitted_on"), Need.TOLERANT),
    ),
    policy=tuple(
        f"screening.{key}" for key in ("second_look_probability", "stronger_risk", "support_risk")
    ),
    code_version=2,
    fills="school_lists",
)
def second_looks(inputs: Inputs) -> Result:
    """Whether a frozen risk model, or else A2, clearly disagrees with a child's band. An export
    of school_lists has it too.
    """
    children = with_a2(inputs.table("live_bands"), inputs.table("fit_a2.persons")).dropna()
    if children.empty:
        raise Skip("No child has both a live band and an A2 score.")
    risk = inputs.table("screener_risk").rename(columns={"p_below_p25": "p_risk"})
    frozen = risk.loc[risk["fitted_on"] == FROZEN, [*PERSON, "p_risk"]]
    terms = children.merge(frozen, how="left").groupby("term")
    marked = pd.concat(looks.second_looks(term, inputs.policy.screening) for _, term in terms)
    return Result(
        {"second_looks": marked},
        notes={
            "second looks": int(marked["second_look"].sum()),
            "children judged by a frozen risk model": int(marked["p_risk"].count()),
        },
    )
