"""The tables of M0 and the live bands."""

from rt_platform.base.schema.columns import SCHOOL_ID, STUDENT_ID, YEAR_LEVEL, count, share
from rt_platform.base.schema.table import Column, Table

HIGH_RISK, MODERATE_RISK, LOW_RISK = BANDS = ("high_risk", "moderate_risk", "low_risk")
AT_RISK = (HIGH_RISK, MODERATE_RISK)
ACCURATE_BUT_FEW_REACHED = "accurate_but_few_reached"

FORM = Column(
    "form",
    "text",
    "The probes in which the child reached an item, joined by ' + '; blank if there are none.",
    nullable=True,
).using("responses", "probe", "is_attempted")
BAND = Column(
    "band", "text", "The risk band; `reason` says why one is blank.", nullable=True, allowed=BANDS
)

_SCORE_COLUMNS = (
    YEAR_LEVEL,
    STUDENT_ID,
    SCHOOL_ID.optional(),
    FORM,
    Column("raw_score", "number", "M0: the sum of the child's item credits.", minimum=0).using(
        "responses", "score"
    ),
    count("n_attempted", "Items that the child reached.").using("responses", "is_attempted"),
    count("n_scorable", "Items that count towards the raw score.").using("responses", "score"),
    share("reached_accuracy", "The raw score over the scorable items.").using("responses", "score"),
)
_CUT_COLUMNS = tuple(
    Column(
        f"{band}_max",
        "number",
        f"The highest raw score that is {band}; negative if none is; blank without cuts.",
        nullable=True,
    ).using("score_m0", "raw_score")
    for band in AT_RISK
)

SCORE_M0 = Table(
    "score_m0",
    grain="a person-administration",
    key=("year_level", "student_id"),
    columns=_SCORE_COLUMNS,
)

LIVE_BANDS = Table(
    "live_bands",
    grain="a person-administration",
    key=("year_level", "student_id"),
    columns=(
        *_SCORE_COLUMNS,
        BAND.using("score_m0", "raw_score", "form"),
        Column(
            "caution",
            "text",
            "Marks an at-risk child who was accurate on the items that they reached.",
            nullable=True,
            allowed=(ACCURATE_BUT_FEW_REACHED,),
        ).using("score_m0", "reached_accuracy"),
        Column(
            "reason",
            "text",
            "The rule behind the band (percentile, fixed_cuts), or why the band is blank.",
            allowed=(
                "percentile",
                "fixed_cuts",
                "form_too_small",
                "form_without_cuts",
                "nothing_scorable",
            ),
        ).using("score_m0", "form", "n_scorable"),
        *_CUT_COLUMNS,
    ),
)

LIVE_BAND_CUTS = Table(
    "live_bands.cuts",
    grain="a year level and form",
    key=("year_level", "form"),
    columns=(
        YEAR_LEVEL,
        FORM,
        count("n_students", "Children with a score on this form when the cuts were set."),
        Column(
            "reason",
            "text",
            "Where the cuts come from, or why there are none.",
            allowed=("percentile", "fixed_cuts", "form_too_small"),
        ),
        *_CUT_COLUMNS,
    ),
)
