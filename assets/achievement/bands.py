"""The achievement assets."""

from rt_platform.achievement import bands, m0, tables
from rt_platform.achievement.credit import ASSESSED_POLICY, CREDIT_POLICY
from rt_platform.assets.achievement.rows import read_responses
from rt_platform.base.inputs.inbox import Withdrawn
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result, Tables
from rt_platform.engine.graph.recipe import Inputs, Read, recipe


def _redact_bands(issued: Tables, withdrawn: Withdrawn) -> Tables:
    """Drop the withdrawn children's rows. The cuts stay, so nobody else's band moves."""
    banded = issued["live_bands"]
    return {**issued, "live_bands": banded[~withdrawn(banded["student_id"])]}


@recipe(
    Scope.TERM,
    tables.SCORE_M0,
    reads=(read_responses("school_id"),),
    policy=(*CREDIT_POLICY, "responses.blank_rows"),
)
def score_m0(inputs: Inputs) -> Result:
    """The raw score of each person-administration. It reads no response time."""
    return Result({"score_m0": m0.score_m0(inputs.table("responses"), inputs.policy)})


@recipe(
    Scope.TERM,
    tables.LIVE_BANDS,
    tables.LIVE_BAND_CUTS,
    reads=(Read("score_m0"),),
    policy=("bands", "year_levels.*.aliases", *ASSESSED_POLICY),
    redact=_redact_bands,
)
def live_bands(inputs: Inputs) -> Result:
    """The risk band of each person-administration, from M0 alone, within year level and form,
    with a caution on accurate children who reached few items.
    """
    policy, scores = inputs.policy, inputs.table("score_m0")
    bands.check_fixed_cuts(policy)
    cuts = bands.set_cuts(scores, policy.bands, inputs.partition.key)
    banded = bands.band_by_cuts(scores, cuts, policy.bands.caution_accuracy)
    at_risk = banded[banded["band"].isin(tables.AT_RISK)]
    return Result(
        {"live_bands": banded, "live_bands.cuts": cuts},
        evidence={"at_risk_without_caution": at_risk[at_risk["caution"].isna()]},
        notes={
            "children at risk": len(at_risk),
            "at risk but accurate": int(banded["caution"].notna().sum()),
            "children without a band": int(banded["band"].isna().sum()),
        },
    )
