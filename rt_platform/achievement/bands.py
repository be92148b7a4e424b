"""Live bands, from M0 alone: settle each child's form, set each form's cuts, and band by them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rt_platform.achievement import fixed_cuts
from rt_platform.achievement.cuts import Cuts, set_cuts
from rt_platform.achievement.forms import counted_scores, mark_left_out
from rt_platform.achievement.m0 import Scores
from rt_platform.achievement.tables import ACCURATE_BUT_FEW_REACHED, AT_RISK, BANDS
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import CHILD

FORM = ["year_level", "form"]
CUTS = ["high_risk_max", "moderate_risk_max"]
NORMAL_SCORE_COLUMNS = ("form", "raw_score", "percentile")


class Banding(NamedTuple):
    children: pd.DataFrame  # as live_bands
    cuts: Cuts
    fixed_cut_matches: pd.DataFrame


def band_term(scores: Scores, policy: Policy, term: str) -> Banding:
    """Band a term's children among themselves."""
    fixed = fixed_cuts.in_force(policy.bands, term, scores.items)
    probes = mark_left_out(scores.probes, scores.probes, _versions(fixed), policy)
    cuts = set_cuts(_ranked(probes), probes.head(0), fixed.cuts, policy.bands)
    children = counted_scores(scores.children, probes)
    return Banding(_band(children, cuts, policy.bands.caution_accuracy), cuts, fixed.matches)


def band_late(
    late: Scores, issued: Scores, pinned: Cuts, policy: Policy, term: str
) -> pd.DataFrame:
    """Band late children by the pinned cuts, or on another form, among the issued children."""
    fixed = fixed_cuts.in_force(policy.bands, term, late.items)
    probes, reference = (
        mark_left_out(scores.probes, issued.probes, _versions(fixed), policy)
        for scores in (late, issued)
    )
    further = set_cuts(_ranked(reference), _ranked(probes), fixed.cuts, policy.bands)
    held = pd.MultiIndex.from_frame(pinned.limits.dropna(subset=CUTS)[FORM])
    cuts = Cuts._make(
        pd.concat(
            [old[old.set_index(FORM).index.isin(held)], new[~new.set_index(FORM).index.isin(held)]]
        )
        for old, new in zip(pinned, further, strict=True)
    )
    return _band(counted_scores(late.children, probes), cuts, policy.bands.caution_accuracy)


def normal_scores(live_bands: pd.DataFrame) -> pd.Series:
    """M0 in SDs of the term's year level, which compare across forms; blank with no score.

    A child with no percentile, as in a term closed before there were any, is ranked in their form.
    """
    from scipy.special import ndtri

    form = live_bands.groupby(["term", "form"], observed=True)["raw_score"]
    within_form = (form.rank() - 0.5) / form.transform("size")
    return ndtri((live_bands["percentile"] / 100).fillna(within_form))


def _versions(fixed: fixed_cuts.InForce) -> set[tuple[str, str]]:
    return {(level, version) for level, form in fixed.cuts for version in form}


def _ranked(probes: pd.DataFrame) -> pd.DataFrame:
    """The probes that count, of the children who have something scorable in them."""
    counted = probes[probes["left_out"].isna()]
    return counted[counted.groupby(CHILD)["n_scorable"].transform("sum") > 0]


def _band(children: pd.DataFrame, cuts: Cuts, caution_accuracy: float) -> pd.DataFrame:
    scored = children[FORM].where(children["n_scorable"] > 0)
    limits = cuts.limits.set_index(FORM)[["reason", *CUTS, "caution"]]
    found = scored.join(limits, on=FORM)
    raw_score, (high, moderate) = children["raw_score"], (found[cut] for cut in CUTS)
    conditions = [raw_score <= high, raw_score <= moderate, raw_score > moderate]
    band = pd.Series(np.select(conditions, BANDS, ""), children.index).where(high.notna())

    place = scored.assign(raw_score=raw_score.astype(float))
    percentile = place.join(cuts.scale.set_index(list(place))["percentile"], on=list(place))
    is_scaled = pd.MultiIndex.from_frame(scored).isin(cuts.scale.set_index(FORM).index.unique())
    is_accurate = band.isin(AT_RISK) & (children["reached_accuracy"] >= caution_accuracy)
    has_only_rare = children["form"].isna() & children["left_out"].notna()
    return children.assign(
        # A late child's score may be past the end of the scale.
        percentile=percentile["percentile"].fillna(100).where(is_scaled),
        band=band,
        caution=found["caution"].where(band.notna()).mask(is_accurate, ACCURATE_BUT_FEW_REACHED),
        reason=found["reason"].fillna("nothing_scorable").mask(has_only_rare, "rare_probes_only"),
        high_risk_max=high,
        moderate_risk_max=moderate,
        provisional=False,
    )
