"""The asset screener_risk."""

from rt_platform.analysis.screener import risk
from rt_platform.analysis.screener.accuracy_tables import SCREENER_RISK
from rt_platform.assets.screener import issued
from rt_platform.base.schema.columns import SHADOW_ONLY
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result, Skip
from rt_platform.engine.graph.recipe import Inputs, Need, recipe


@recipe(
    Scope.COHORT,
    *SCREENER_RISK,
    reads=(
        *issued.BANDS,
        issued.read_a2(Need.REQUIRED),
        *issued.read_outcomes(Need.TO_FIT),
        issued.read_schools(Need.TO_FIT),
    ),
    policy=("screening.min_students",),
    code_version=4,
    freezable=True,
)
def screener_risk(inputs: Inputs) -> Result:
    """Each child's probability of ending the year below P25, from M0 and A2 in this term and
    earlier ones, by a model fitted without their school or frozen in another year. It reads no
    response time, and is shadow only.
    """
    children = issued.banded_children(inputs).dropna(subset="theta")
    if frozen := inputs.frozen:
        models, source = frozen.table("screener_risk.models"), frozen.table("screener_risk")
        scored = risk.score_frozen(children, models, source)
        lack = "the frozen calibration has no model for this term of the year"
    else:
        least, source = inputs.policy.screening.min_students, inputs.table("outcome_pack_b")
        scored, models = risk.fit(issued.with_outcomes(children, inputs), least)
        lack = f"fewer than {least} children have a band, an A2 score and an outcome"
    if scored.empty:
        raise Skip(f"in every term, {lack}.")
    status = issued.fit_status(inputs.table("fit_a2.persons"), source)
    terms = risk.by_term(scored, models, children["term"].unique()).assign(lack=lack)
    return Result(
        {
            "screener_risk": scored.assign(fit_status=status, use=SHADOW_ONLY),
            "screener_risk.models": models,
        },
        evidence={"terms": terms},
    )
