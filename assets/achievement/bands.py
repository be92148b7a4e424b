"""M0 and the live bands."""

import pandas as pd

from rt_platform.achievement import bands, m0, tables
from rt_platform.achievement.credit import ASSESSED_POLICY, CREDIT_POLICY
from rt_platform.achievement.fixed_cuts import check_fixed_cuts
from rt_platform.achievement.item_statistics import term_items
from rt_platform.achievement.recount import recounted
from rt_platform.achievement.reissue import with_late
from rt_platform.achievement.soundness import keys_accepted
from rt_platform.assets.achievement.rows import read_responses
from rt_platform.assets.enrolments import ENROLMENT_POLICY, enrolment_reads, read_term_roster
from rt_platform.base.schema.columns import CHILD
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result
from rt_platform.engine.graph.recipe import Inputs, Need, Read, recipe

_SCORES = (tables.SCORE_M0, tables.M0_PROBES, tables.M0_ITEMS)
_EARLIER = (*CHILD, "band", *bands.NORMAL_SCORE_COLUMNS)


@recipe(
    Scope.TERM,
    *_SCORES,
    reads=(
        read_responses("school_id", "item_id", "position"),
        Read(tables.SITTINGS.name, (*m0.SITTING, "group_reach")),
    ),
    policy=(*CREDIT_POLICY, "responses.blank_rows", "responses.accepted"),
    code_version=3,
)
def score_m0(inputs: Inputs) -> Result:
    """The raw score of each person-administration, in all and by probe. It reads no response
    time.
    """
    responses, policy = inputs.table("responses"), inputs.policy
    items = term_items(responses, policy)
    items["flag"] = items["flag"].mask(keys_accepted(items, policy, inputs.partition.key))
    scores = m0.score_m0(
        responses,
        policy,
        sittings=inputs.table(tables.SITTINGS.name),
        wrong_keys=items.dropna(subset="flag"),
    )
    return Result(
        {table.name: rows for table, rows in zip(_SCORES, scores, strict=True)},
        evidence={
            "items": items,
            "recounted": recounted(scores.children, scores.items, responses, policy),
        },
    )


@recipe(
    Scope.TERM,
    tables.LIVE_BANDS,
    tables.LIVE_BAND_CUTS,
    tables.LIVE_BAND_SCALE,
    tables.LIVE_BAND_EARLIER,
    reads=(
        *(Read(table.name) for table in _SCORES),
        Read("responses.held", (*CHILD, "school_id", "reason")),
        *enrolment_reads(),
        *(
            Read(name, _EARLIER, Need.LAST_GOOD, earlier=True)
            for name in ("live_bands", "late_bands")
        ),
    ),
    policy=("bands", "year_levels.*.aliases", *ASSESSED_POLICY, *ENROLMENT_POLICY),
    code_version=3,
)
def live_bands(inputs: Inputs) -> Result:
    """The risk band of each person-administration, from M0 alone. It is their standing in the
    whole year level, whichever probes they sat and whoever has yet to sit.
    """
    check_fixed_cuts(inputs.policy)
    scores = m0.Scores._make(inputs.table(table.name) for table in _SCORES)
    earlier = (inputs.table(name, earlier=True) for name in ("live_bands", "late_bands"))
    banded, cuts, matches, year = bands.band_term(
        scores,
        inputs.policy,
        inputs.partition.key,
        read_term_roster(inputs).enrolled,
        with_late(*earlier, newest=True),
    )
    banded = bands.with_held(banded, inputs.table("responses.held"))
    return Result(
        {
            "live_bands": banded,
            "live_bands.cuts": cuts.limits,
            "live_bands.scale": cuts.scale,
            "live_bands.earlier": year.children,
        },
        evidence={"fixed_cuts": matches, "year_levels": year.counts},
        notes=_notes(banded),
    )


def _notes(banded: pd.DataFrame) -> dict[str, int]:
    children = {
        "children at risk": banded["band"].isin(tables.AT_RISK),
        "at risk but accurate": banded["caution"] == tables.ACCURATE_BUT_FEW_REACHED,
        "children with a probe left out": banded["left_out"].notna(),
        "children without a band": banded["band"].isna(),
        "children who must sit again": banded["reason"] == tables.SIT_AGAIN,
        "provisional bands": banded["provisional"],
    }
    return {name: int(which.sum()) for name, which in children.items()}
