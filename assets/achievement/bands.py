"""M0 and the live bands."""

from rt_platform.achievement import bands, m0, tables
from rt_platform.achievement.credit import ASSESSED_POLICY, CREDIT_POLICY
from rt_platform.achievement.fixed_cuts import check_fixed_cuts
from rt_platform.achievement.item_statistics import term_items
from rt_platform.achievement.recount import recounted
from rt_platform.assets.achievement.rows import read_responses
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result
from rt_platform.engine.graph.recipe import Inputs, Read, recipe

_SCORES = (tables.SCORE_M0, tables.M0_PROBES, tables.M0_ITEMS)


@recipe(
    Scope.TERM,
    *_SCORES,
    reads=(read_responses("school_id", "item_id", "position"),),
    policy=(*CREDIT_POLICY, "responses.blank_rows"),
    code_version=2,
)
def score_m0(inputs: Inputs) -> Result:
    """The raw score of each person-administration, in all and by probe. It reads no response
    time.
    """
    responses = inputs.table("responses")
    scores = m0.score_m0(responses, inputs.policy)
    return Result(
        {table.name: rows for table, rows in zip(_SCORES, scores, strict=True)},
        evidence={
            "items": term_items(responses, inputs.policy),
            "recounted": recounted(scores.children, responses, inputs.policy),
        },
    )


@recipe(
    Scope.TERM,
    tables.LIVE_BANDS,
    tables.LIVE_BAND_CUTS,
    tables.LIVE_BAND_SCALE,
    reads=tuple(Read(table.name) for table in _SCORES),
    policy=("bands", "year_levels.*.aliases", *ASSESSED_POLICY),
    code_version=2,
)
def live_bands(inputs: Inputs) -> Result:
    """The risk band of each person-administration, from M0 alone. It is their standing in the
    whole year level, whichever probes they sat.
    """
    check_fixed_cuts(inputs.policy)
    scores = m0.Scores._make(inputs.table(table.name) for table in _SCORES)
    banded, cuts, matches = bands.band_term(scores, inputs.policy, inputs.partition.key)
    return Result(
        {"live_bands": banded, "live_bands.cuts": cuts.limits, "live_bands.scale": cuts.scale},
        evidence={"fixed_cuts": matches},
        notes={
            "children at risk": int(banded["band"].isin(tables.AT_RISK).sum()),
            "at risk but accurate": int(
                banded["caution"].eq(tables.ACCURATE_BUT_FEW_REACHED).sum()
            ),
            "children with a probe left out": int(banded["left_out"].count()),
            "children without a band": int(banded["band"].isna().sum()),
        },
    )
