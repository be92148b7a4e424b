"""The tables of M0 and the live bands."""

from rt_platform.base.schema.columns import SCHOOL_ID, STUDENT_ID, YEAR_LEVEL, count, share
from rt_platform.base.schema.table import Column, Table

HIGH_RISK, MODERATE_RISK, LOW_RISK = BANDS = ("high_risk", "moderate_risk", "low_risk")
AT_RISK = (HIGH_RISK, MODERATE_RISK)
ACCURATE_BUT_FEW_REACHED = "accurate_but_few_reached"
RANKED_APART, PART_FORM = "ranked_apart", "part_of_usual_form"
NEARLY_ALL_RIGHT, NEARLY_ALL_WRONG = "nearly_all_right", "nearly_all_wrong"
# Reasons for a blank band. A held child sat, and waits for a file or the policy to be put right.
SIT_AGAIN = "sit_again"
HELD = ("set_aside", "other_year_level")

_PROBE = Column("probe", "text", "The probe.")
_VERSION = Column(
    "version",
    "text",
    "The probe's name for its commonest set of items, or the name with a version number.",
).using("responses", "probe", "item_id")
_FORM = Column(
    "form",
    "text",
    "The probes that count towards the band, joined by ' + '; blank if there are none.",
    nullable=True,
).using("score_m0.probes", "version", "n_attempted")
BAND = Column(
    "band", "text", "The risk band; `reason` says why one is blank.", nullable=True, allowed=BANDS
)
_RAW_SCORE = Column("raw_score", "number", "M0: the sum of the child's item credits.", minimum=0)
_SUMS = (
    _RAW_SCORE.using("responses", "score"),
    count("n_attempted", "Items that the child reached.").using("responses", "is_attempted"),
    count("n_scorable", "Items that count towards the raw score.").using("responses", "score"),
)
_ACCURACY = share("reached_accuracy", "The raw score over the scorable items.").using(
    "responses", "score"
)
_PERCENTILE = Column(
    "percentile",
    "number",
    "The raw score's mid-rank percentile on this form, over the term's whole year level.",
    minimum=0,
    maximum=100,
).using("score_m0.probes", "raw_score")
_CUT_COLUMNS = tuple(
    Column(
        f"{band}_max",
        "number",
        f"The highest raw score that is {band}; negative if none is; blank without cuts.",
        nullable=True,
    ).using("score_m0.probes", "raw_score")
    for band in AT_RISK
)
_PROVISIONAL = Column(
    "provisional",
    "boolean",
    "Too little of the year level has sat for the band to be final. Blank in a term that was "
    "closed without this column.",
    nullable=True,
)
# form_too_small is found only in terms that were closed while children were ranked within a form.
_FORM_REASONS = (
    "percentile",
    "fixed_cuts",
    "equated_to_fixed_cuts",
    "too_few_children",
    "form_too_small",
)

_GROUP_REACH = Column(
    "group_reach",
    "number",
    "The scored items of the furthest child in the file, school or class that got least far; "
    "blank if none of them has five children.",
    nullable=True,
)

SITTINGS = Table(
    "responses.sittings",
    grain="a student and a probe of M0 in which they have a score",
    key=("student_id", "probe"),
    columns=(
        STUDENT_ID,
        YEAR_LEVEL,
        SCHOOL_ID.optional(),
        Column("class_id", "text", "The student's class in the term.", nullable=True),
        _PROBE,
        Column("checksum", "integer", "Of their items and scores, to tell a file sent again."),
        _GROUP_REACH,
    ),
    dictionary_encoded=True,
)

SCORE_M0 = Table(
    "score_m0",
    grain="a person-administration",
    key=("year_level", "student_id"),
    columns=(
        YEAR_LEVEL,
        STUDENT_ID,
        SCHOOL_ID.optional(),
        Column(
            "form",
            "text",
            "The probes in which the child reached an item, joined by ' + '; blank if there are "
            "none.",
            nullable=True,
        ).using("responses", "probe", "is_attempted"),
        *_SUMS,
        _ACCURACY,
    ),
)

M0_PROBES = Table(
    "score_m0.probes",
    grain="a person-administration and a probe in which they reached an item",
    key=("year_level", "student_id", "probe"),
    columns=(
        YEAR_LEVEL,
        STUDENT_ID,
        _PROBE,
        _VERSION,
        *_SUMS,
        _GROUP_REACH.using("responses.sittings", "group_reach"),
    ),
)

M0_ITEMS = Table(
    "score_m0.items",
    grain="an item of a probe's version, unless hardly anyone reached it",
    key=("year_level", "probe", "version", "item_id"),
    columns=(
        YEAR_LEVEL,
        _PROBE,
        _VERSION,
        Column("item_id", "text", "The item."),
        count("n_students", "Children on this version who reached the item."),
        Column(
            "wrong_key",
            "boolean",
            "Its key looks wrong, and the policy has not accepted it, so it does not count.",
            nullable=True,
        ).using("responses", "score"),
    ),
)

LIVE_BANDS = Table(
    "live_bands",
    grain="a person-administration",
    key=("year_level", "student_id"),
    columns=(
        YEAR_LEVEL,
        STUDENT_ID,
        SCHOOL_ID.optional(),
        _FORM,
        *_SUMS,
        _ACCURACY,
        BAND.using("score_m0.probes", "raw_score", "version"),
        Column(
            "caution",
            "text",
            "The first that applies: the child is at risk but was accurate on unusually few items; "
            "their form cannot be compared with most children's; it lacks a usual probe.",
            nullable=True,
            allowed=(ACCURATE_BUT_FEW_REACHED, RANKED_APART, PART_FORM),
        ).using("score_m0.probes", "raw_score", "n_scorable", "version"),
        Column(
            "reason",
            "text",
            "The rule behind the band, or why the band is blank.",
            allowed=(
                *_FORM_REASONS,
                *(NEARLY_ALL_RIGHT, NEARLY_ALL_WRONG, SIT_AGAIN, *HELD),
                *("form_without_cuts", "rare_probes_only", "nothing_scorable"),
            ),
        ).using("score_m0.probes", "version", "n_scorable"),
        *_CUT_COLUMNS,
        _PERCENTILE.optional(),
        Column(
            "left_out",
            "text",
            "Each probe that the child began but that is not in their form or sums, and why.",
            nullable=True,
        ).using("score_m0.probes", "version", "n_attempted"),
        _PROVISIONAL,
        Column(
            "usual_n_scorable",
            "number",
            "The sum of the year level's median scorable items on each probe of the form.",
            nullable=True,
        ).using("score_m0.probes", "version", "n_scorable"),
    ),
)

LIVE_BAND_CUTS = Table(
    "live_bands.cuts",
    grain="a year level and form",
    key=("year_level", "form"),
    columns=(
        YEAR_LEVEL,
        _FORM,
        count("n_students", "Children with a score on this form when the cuts were set."),
        Column(
            "reason",
            "text",
            "Where the cuts come from, or why there are none.",
            allowed=_FORM_REASONS,
        ),
        *_CUT_COLUMNS,
        Column(
            "caution",
            "text",
            "The caution on every band from this form.",
            nullable=True,
            allowed=(RANKED_APART, PART_FORM),
        ),
        _PROVISIONAL,
    ),
)

LIVE_BAND_SCALE = Table(
    "live_bands.scale",
    grain="a year level, form and raw score, whether or not anybody got it",
    key=("year_level", "form", "raw_score"),
    columns=(YEAR_LEVEL, _FORM, _RAW_SCORE, _PERCENTILE),
)

LIVE_BAND_EARLIER = Table(
    "live_bands.earlier",
    grain="a child of a year level that has not all sat the same probes, whether or not they sat",
    key=("year_level", "student_id"),
    columns=(
        YEAR_LEVEL,
        STUDENT_ID,
        Column(
            "earlier_term", "text", "The latest term in which they had a percentile."
        ).optional(),
        Column("normal_score", "number", "That percentile, in SDs of its year level.").optional(),
    ),
)
