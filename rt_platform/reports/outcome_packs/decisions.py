"""Risk bands and decisions, and the children who are kept from one."""

import pandas as pd

from rt_platform.outcomes.tables.columns import (
    HIGH_FLAG,
    INCONCLUSIVE,
    NO_FLAG,
    RATING_ONLY,
    REVIEW,
    RISK_BANDS,
)
from rt_platform.reports import cells, names
from rt_platform.reports.blocks import Blocks, Finding, Notice, Table, open_question
from rt_platform.reports.outcome_packs import packs
from rt_platform.reports.section import Results, Section, for_each

DECISIONS = {
    HIGH_FLAG: "Flagged",
    REVIEW: "For review",
    NO_FLAG: "Not flagged",
    INCONCLUSIVE: "Inconclusive",
}


def _compose(results: Results) -> Blocks:
    rules = results.policy.outcomes
    bands = packs.divided(results, ".risk_bands", "risk_band")
    yield Table(
        "Children by risk band.",
        ["Band"],
        packs.titles(bands),
        packs.side_by_side(bands, {band: f"{band} risk" for band in RISK_BANDS}),
        note=f"High risk is an estimate up to national percentile {rules.high_risk_percentile:g}, "
        f"and moderate risk one up to percentile {rules.moderate_risk_percentile:g}.",
        export=packs.exports(".risk_bands", bands),
    )
    yield (
        f"A child is flagged when the probability of being below P25 is "
        f"{cells.percent(rules.operating_threshold)} or more, and is for review from "
        f"{cells.percent(rules.review_threshold)}. The policy, not the model, makes a child "
        "inconclusive: either the standard error is among the pack's largest "
        f"{100 - rules.inconclusive_se_percentile:g}%, or the nearest PAT is over "
        f"{rules.inconclusive_days} days from the end of the year."
        + " A large standard error never takes a flag away."
        * rules.se_rule_spares_flags
    )
    decided = packs.divided(results, ".decisions", "decision")
    yield Table(
        "Children by decision.",
        ["Decision"],
        packs.titles(decided),
        packs.side_by_side(decided, DECISIONS),
        export=packs.exports(".decisions", decided),
    )
    yield from _removed_whole(packs.both(results, ".groups"), rules.review_threshold)
    if "B" in decided:
        yield from _findings(decided["B"])


def _removed_whole(groups: pd.DataFrame, review_threshold: float) -> Blocks:
    """Children with one rating and no PAT share a standard error, and cross its cut together."""
    whole = groups[groups["removed_whole"] & (groups["source"] == RATING_ONLY)]
    for pack, own in whole.groupby("pack"):
        yield Notice(
            f"Pack {pack} makes whole groups inconclusive.",
            f"No decision is given to any child with only a rating of {_ratings(own)}. Those at "
            "likely risk are marked for follow-up.",
        )
    lost = whole[(whole["pack"] == "B") & (whole["mean_p_below_p25"] >= review_threshold)]
    if len(lost):
        yield open_question(
            "That the flags reach the children most at risk.",
            f"Pack B calls every child with only a rating of {_ratings(lost)} inconclusive, and "
            "marks them for follow-up.",
            leads=True,
        )


def _ratings(groups: pd.DataFrame) -> str:
    return ", or ".join(
        f"{' or '.join(map(str, own['rating']))} in {names.level(level)}"
        for level, own in groups.groupby("year_level")
    )


def _findings(decided: pd.Series) -> Blocks:
    flagged, unsure = decided.get(HIGH_FLAG, 0), decided.get(INCONCLUSIVE, 0)
    if (share := cells.share_of(flagged, decided.sum())) is not cells.TOO_FEW:
        yield Finding(
            f"Pack B flags {share} of its children.",
            f"It finds {cells.count(flagged)} children likely to be below the national 25th "
            f"percentile, and calls {cells.count(unsure)} inconclusive.",
        )


SECTION = Section(
    "Risk bands and decisions",
    _compose,
    (
        *for_each("outcome_pack_{}.risk_bands", packs.SUFFIXES, "risk_band", "n"),
        *for_each("outcome_pack_{}.groups", packs.SUFFIXES),
        *for_each("outcome_pack_{}.decisions", packs.SUFFIXES, "decision", "n"),
    ),
)
