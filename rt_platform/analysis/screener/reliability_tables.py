"""The tables on how steady the scores and bands are, and on growth between terms."""

from dataclasses import replace

from rt_platform.achievement.tables import BAND
from rt_platform.base.schema.columns import STUDENT_ID, TERM, count, share, statistic
from rt_platform.base.schema.table import Column, Table

FITTED, FROZEN, APPROXIMATE = METHODS = ("fitted", "frozen", "approximate")

_NOTE = Column("note", "text", "Why a figure is blank, or is to be read with care.", nullable=True)
_BAND = replace(BAND, meaning="The issued band.", nullable=False)
_PREVIOUS = Column(
    "previous_term",
    "text",
    "The latest earlier term that was no retest: the cohort's own, or last year's in the year "
    "level before.",
    nullable=True,
)


def _of_a2(name: str, meaning: str) -> Column:
    return statistic(name, meaning).using("fit_a2", "mean")


BAND_RELIABILITY = Table(
    "band_reliability",
    grain="a term",
    key=("term",),
    columns=(
        TERM,
        count("n", "Children with a band."),
        share("a2_reliability", "A2's marginal reliability within the term.").using(
            "fit_a2.persons", "mean", "sd"
        ),
        share(
            "m0_reliability",
            "The reliability of a child's form, averaged over children.",
        ).using("responses", "score"),
        share("consistency", "The share expected to get the same band on a resit."),
        share("at_risk_consistency", "The share expected to stay at risk, or not at risk."),
        share("at_risk_again", "Of the at-risk children, the share expected to be so on a resit."),
        _NOTE,
    ),
)

RESIT_CHILDREN = Table(
    "band_reliability.children",
    grain="a banded person-administration whose form has a reliability",
    key=("term", "student_id"),
    columns=(
        TERM,
        STUDENT_ID,
        _BAND,
        share("m0_reliability", "The reliability of the child's form.").using("responses", "score"),
        share("p_same_band", "The probability of this band on a resit."),
        share("p_at_risk", "The probability of an at-risk band on a resit."),
    ),
)

GROWTH = Table(
    "growth",
    grain="a term",
    key=("term",),
    columns=(
        TERM,
        count("n", "Children with a scored item."),
        _of_a2("mean", "The term's mean θ, in logits, on a scale that the cohort's terms share."),
        _PREVIOUS,
        count(
            "n_followed", "Children who sat both terms, and were not picked for a retest."
        ).optional(),
        _of_a2("growth", "Those children's mean θ, less theirs in the previous term."),
        _of_a2("growth_lower", "The lower end of its 95% interval, with the linking error in it."),
        _of_a2("growth_upper", "The upper end."),
        _of_a2("effect_size", "The growth, in SDs of θ within a term."),
        _of_a2("linking_error", "The error from shared items' moving against each other."),
        count("n_link_items", "Items that both terms have.").optional(),
        Column(
            "frozen_term",
            "text",
            "The same term of the year in which the frozen calibration was fitted.",
            nullable=True,
        ),
        _of_a2("against_frozen", "The mean, less that of frozen_term."),
        _of_a2("against_frozen_lower", "The lower end of its 95% interval, with linking error."),
        _of_a2("against_frozen_upper", "The upper end."),
        Column(
            "method",
            "text",
            "fitted: A2's own term mean. frozen: estimated with a frozen calibration's items. "
            "approximate: from a quick fit, as A2 is absent or has one mean for all terms.",
            allowed=METHODS,
        ),
        _NOTE,
    ),
)

BAND_MOVES = Table(
    "growth.moves",
    grain="a term, a band in the term before, and a band in this one",
    key=("term", "previous_band", "band"),
    columns=(
        TERM,
        replace(_PREVIOUS, nullable=False),
        replace(_BAND, name="previous_band", meaning="The band issued in the previous term."),
        _BAND,
        count("n", "Followed children who had these two bands."),
    ),
)
