"""Live bands, from M0 alone: set the cuts of each form, then band by them."""

import numpy as np
import pandas as pd

from rt_platform.achievement.m0 import form_name
from rt_platform.achievement.tables import (
    ACCURATE_BUT_FEW_REACHED,
    AT_RISK,
    BANDS,
    LIVE_BAND_CUTS,
)
from rt_platform.base.policy.achievement import Bands
from rt_platform.base.policy.model import Policy
from rt_platform.errors import PolicyError

FORM = ["year_level", "form"]
CUTS = ["high_risk_max", "moderate_risk_max"]
SCORE_STEP = 0.5  # raw scores are sums of half points


def set_cuts(scores: pd.DataFrame, bands: Bands, term: str) -> pd.DataFrame:
    """One term's cuts for each year level and form: the policy's own, else by percentile."""
    fixed = _fixed_cuts(bands, term)
    scored = scores.loc[scores["n_scorable"] > 0]
    by_form = {key: form.to_numpy() for key, form in scored.groupby(FORM, observed=True).raw_score}
    percentiles = (bands.high_risk_percentile, bands.moderate_risk_percentile)
    rows = []
    for key in sorted(by_form.keys() | fixed.keys()):
        raw_scores = by_form.get(key, np.empty(0))
        if key in fixed:
            reason, cuts = "fixed_cuts", fixed[key]
        elif len(raw_scores) < bands.min_students:
            reason, cuts = "form_too_small", [np.nan, np.nan]
        else:
            reason, cuts = "percentile", [highest_score_up_to(raw_scores, p) for p in percentiles]
        rows.append((*key, len(raw_scores), reason, *cuts))
    return pd.DataFrame(rows, columns=LIVE_BAND_CUTS.column_names)


def highest_score_up_to(raw_scores: np.ndarray, percentile: float) -> float:
    """The highest possible score whose mid-rank percentile among these is at most `percentile`.

    Scores that nobody got are candidates too, so a late child's score falls where its own
    percentile among these children puts it.
    """
    ordered = np.sort(raw_scores)
    candidates = np.arange(-SCORE_STEP, ordered[-1] + SCORE_STEP, SCORE_STEP)
    below, up_to = (np.searchsorted(ordered, candidates, side) for side in ("left", "right"))
    return float(candidates[50 * (below + up_to) <= percentile * len(ordered)].max())


def band_by_cuts(scores: pd.DataFrame, cuts: pd.DataFrame, caution_accuracy: float) -> pd.DataFrame:
    """Band each child by the cuts of their year level and form, whoever the cuts were set on."""
    as_text = dict.fromkeys(FORM, object)
    cuts = cuts[[*FORM, "reason", *CUTS]].astype(as_text | dict.fromkeys(CUTS, float))
    children = scores.astype(as_text).merge(cuts, on=FORM, how="left", validate="many_to_one")
    unscored = children["n_scorable"] == 0
    children.loc[unscored, CUTS] = np.nan

    raw_score, high, moderate = (children[column] for column in ("raw_score", *CUTS))
    conditions = [raw_score <= high, raw_score <= moderate, raw_score > moderate]
    band = pd.Series(np.select(conditions, BANDS, "")).where(high.notna())
    accurate = children["reached_accuracy"] >= caution_accuracy
    reason = children["reason"].astype(object).fillna("form_without_cuts")
    return children.assign(
        band=band,
        caution=(band.isin(AT_RISK) & accurate).map({True: ACCURATE_BUT_FEW_REACHED}),
        reason=reason.mask(unscored, "nothing_scorable"),
    )


def check_fixed_cuts(policy: Policy) -> None:
    """Refuse cuts that could match no child, since percentiles would silently take their place."""
    scored_probes = {name for name, probe in policy.probes.items() if probe.timing != "anchor"}
    for number, cuts in enumerate(policy.bands.fixed_cuts, start=1):
        where = f"policy.toml, bands.fixed_cuts entry {number}"
        if cuts.year_level not in policy.year_levels:
            raise PolicyError(
                f"{where}: {cuts.year_level!r} is not a year level. Use a name in [year_levels]."
            )
        if unknown := sorted(set(cuts.probes) - scored_probes):
            raise PolicyError(
                f"{where}: M0 has no probe {unknown[0]!r}. "
                "Use the names in [probes], without the speed anchors."
            )


def _fixed_cuts(bands: Bands, term: str) -> dict[tuple[str, str], list[float]]:
    """An entry for this very term overrides one for every term."""
    return {
        (cuts.year_level, form_name(cuts.probes)): [cuts.high_risk_max, cuts.moderate_risk_max]
        for applies_to in (None, term)
        for cuts in bands.fixed_cuts
        if cuts.term == applies_to
    }
