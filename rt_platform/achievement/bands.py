"""Live bands, from M0 alone: settle each child's form, set each form's cuts, and band by them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rt_platform.achievement import fixed_cuts
from rt_platform.achievement.cuts import Cuts, set_cuts
from rt_platform.achievement.forms import counted_scores, mark_left_out
from rt_platform.achievement.m0 import SUMS, Scores
from rt_platform.achievement.tables import (
    ACCURATE_BUT_FEW_REACHED,
    AT_RISK,
    BANDS,
    LOW_RISK,
    MODERATE_RISK,
    NEARLY_ALL_RIGHT,
    NEARLY_ALL_WRONG,
    SIT_AGAIN,
)
from rt_platform.achievement.year_levels import YearLevels
from rt_platform.base.inputs.coded import is_among
from rt_platform.base.policy.achievement import Bands
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import CHILD

FORM = ["year_level", "form"]
CUTS = ["high_risk_max", "moderate_risk_max"]
NORMAL_SCORE_COLUMNS = ("form", "raw_score", "percentile")
FURTHEST_SD = 3.5
ACCURACY_COLUMNS = ("n_scorable", "usual_n_scorable", "reached_accuracy")


class Banding(NamedTuple):
    children: pd.DataFrame  # as live_bands
    cuts: Cuts
    fixed_cut_matches: pd.DataFrame
    year: YearLevels


def band_term(
    scores: Scores,
    policy: Policy,
    term: str,
    enrolled: pd.DataFrame | None = None,
    earlier: pd.DataFrame | None = None,
) -> Banding:
    """Band a term's children in their whole year level.

    `enrolled` has the roster's children in the term, and `earlier` is live_bands of earlier terms.
    """
    fixed = fixed_cuts.in_force(policy.bands, term, scores.items)
    probes = mark_left_out(scores.probes, scores.probes, _versions(fixed), policy)
    ranked = _ranked(probes)
    if earlier is not None:
        # A first term need not import SciPy.
        earlier = earlier.assign(normal_score=_earlier_scores(earlier) if len(earlier) else np.nan)
    year = YearLevels.of(ranked, scores.children, enrolled, earlier, policy.bands, term)
    cuts = set_cuts(ranked, probes.head(0), fixed.cuts, policy.bands, year)
    children = counted_scores(scores.children, probes)
    return Banding(_band(children, cuts, policy.bands), cuts, fixed.matches, year)


def band_late(
    late: Scores,
    issued: Scores,
    pinned: Cuts,
    policy: Policy,
    term: str,
    earlier: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Band late children by the pinned cuts, or on another form, among the issued children.

    `earlier` is the closed term's live_bands.earlier.
    """
    fixed = fixed_cuts.in_force(policy.bands, term, late.items)
    probes, reference = (
        mark_left_out(scores.probes, issued.probes, _versions(fixed), policy)
        for scores in (late, issued)
    )
    year = YearLevels.as_pinned(earlier, pinned.limits)
    further = set_cuts(_ranked(reference), _ranked(probes), fixed.cuts, policy.bands, year)
    held = pd.MultiIndex.from_frame(pinned.limits.dropna(subset=CUTS)[FORM])
    cuts = Cuts._make(
        pd.concat(
            [old[old.set_index(FORM).index.isin(held)], new[~new.set_index(FORM).index.isin(held)]]
        )
        for old, new in zip(pinned, further, strict=True)
    )
    return _band(counted_scores(late.children, probes), cuts, policy.bands)


def with_held(banded: pd.DataFrame, held: pd.DataFrame) -> pd.DataFrame:
    """Give each child in responses.held who has nothing else to go on the reason for that."""
    has_more = banded["student_id"][banded["reason"] != "nothing_scorable"]
    held = held.loc[~is_among(held["student_id"], has_more), [*CHILD, "school_id", "reason"]]
    held = held.assign(**dict.fromkeys(SUMS, 0), provisional=False)
    others = banded[~is_among(banded["student_id"], held["student_id"])]
    return pd.concat([others, held], ignore_index=True)


def nearly_all_right(children: pd.DataFrame, bands: Bands) -> pd.Series:
    """Who is never at risk, whatever their rank. It reads ACCURACY_COLUMNS of live_bands."""
    has_many = children["n_scorable"] >= children["usual_n_scorable"]
    return has_many & (children["reached_accuracy"] >= bands.ceiling_accuracy)


def nearly_all_wrong(children: pd.DataFrame, bands: Bands) -> pd.Series:
    """Who is never low_risk, likewise."""
    has_many = children["n_scorable"] >= bands.floor_items
    return has_many & (children["reached_accuracy"] < bands.floor_accuracy)


def normal_scores(live_bands: pd.DataFrame) -> pd.Series:
    """M0 in SDs of the term's year level, which compare across forms; blank with no score.

    A child with no percentile, as in a term closed before there were any, is ranked in their form.
    """
    from scipy.special import ndtri

    form = live_bands.groupby(["term", "form"], observed=True)["raw_score"]
    within_form = (form.rank() - 0.5) / form.transform("size")
    return ndtri((live_bands["percentile"] / 100).fillna(within_form))


def _earlier_scores(earlier: pd.DataFrame) -> pd.Series:
    """A late child may be past the end of the scale, and one with no percentile was not ranked."""
    has_percentiles = earlier.groupby("term")["percentile"].transform("count") > 0
    was_ranked = earlier["percentile"].notna() | (earlier["band"].notna() & ~has_percentiles)
    return normal_scores(earlier).clip(-FURTHEST_SD, FURTHEST_SD).where(was_ranked)


def _versions(fixed: fixed_cuts.InForce) -> set[tuple[str, str]]:
    return {(level, version) for level, form in fixed.cuts for version in form}


def _ranked(probes: pd.DataFrame) -> pd.DataFrame:
    """The probes that count, of the children who have something scorable in them."""
    counted = probes[probes["left_out"].isna()]
    return counted[counted.groupby(CHILD)["n_scorable"].transform("sum") > 0]


def _band(children: pd.DataFrame, cuts: Cuts, bands: Bands) -> pd.DataFrame:
    scored = children[FORM].where(children["n_scorable"] > 0)
    limits = cuts.limits.set_index(FORM)[["reason", *CUTS, "caution", "provisional"]]
    found = scored.join(limits, on=FORM)
    is_provisional = found["provisional"].astype("boolean").fillna(False).astype(bool)
    # Retested children are slow, and the year level's median items are at least its median score.
    middle = cuts.scale[cuts.scale["percentile"] <= 50].groupby(FORM)["raw_score"].max()
    least = scored.join(middle, on=FORM)["raw_score"]
    children = children.assign(usual_n_scorable=children["usual_n_scorable"].clip(lower=least))
    raw_score, (high, moderate) = children["raw_score"], (found[cut] for cut in CUTS)
    conditions = [raw_score <= high, raw_score <= moderate, raw_score > moderate]
    band = pd.Series(np.select(conditions, BANDS, ""), children.index).where(high.notna())
    at_ceiling = band.isin(AT_RISK) & nearly_all_right(children, bands)
    at_floor = (band == LOW_RISK) & nearly_all_wrong(children, bands)
    band = band.mask(at_ceiling, LOW_RISK).mask(at_floor, MODERATE_RISK)

    place = scored.assign(raw_score=raw_score.astype(float))
    percentile = place.join(cuts.scale.set_index(list(place))["percentile"], on=list(place))
    is_scaled = pd.MultiIndex.from_frame(scored).isin(cuts.scale.set_index(FORM).index.unique())
    has_few = ~(children["n_scorable"] >= children["usual_n_scorable"])
    is_accurate = band.isin(AT_RISK) & (children["reached_accuracy"] >= bands.caution_accuracy)
    has_none = children["n_scorable"] == 0
    reason = found["reason"].case_when(
        [
            (at_ceiling, NEARLY_ALL_RIGHT),
            (at_floor, NEARLY_ALL_WRONG),
            (has_none & children["was_interrupted"].eq(True), SIT_AGAIN),
            (children["form"].isna() & children["left_out"].notna(), "rare_probes_only"),
            (found["reason"].isna(), "nothing_scorable"),
        ]
    )
    return children.drop(columns="was_interrupted").assign(
        # A late child's score may be past the end of the scale.
        percentile=percentile["percentile"].fillna(100).where(is_scaled),
        band=band,
        caution=found["caution"]
        .where(band.notna())
        .mask(is_accurate & has_few, ACCURATE_BUT_FEW_REACHED),
        reason=reason,
        high_risk_max=high,
        moderate_risk_max=moderate,
        provisional=band.notna() & is_provisional,
    )
