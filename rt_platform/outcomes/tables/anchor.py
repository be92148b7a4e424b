"""The tables of anchor truth and of the benchmark against it."""

from rt_platform.base.schema.columns import STUDENT_ID, YEAR_LEVEL, count, rate, share, statistic
from rt_platform.base.schema.table import Column, Table
from rt_platform.outcomes.tables.columns import (
    CARRIED_SCORE,
    PACK,
    PAT_TYPE,
    PERCENTILE,
    SCALE_SCORE,
    TESTED_ON,
    probability,
)

FROM_PERCENTILE, UNTRUSTED_FRAME, NO_PERCENTILE, IMPOSSIBLE_PAIR, OFF_DATE = TRUTH_SOURCES = (
    "percentile",
    "scale_cut_fallback_frame",
    "scale_cut_fallback_no_percentile",
    "scale_cut_fallback_impossible_pair",
    "scale_cut_fallback_date",
)
WITH_OWN_PAT, OWN_PAT_LEFT_OUT = SCORINGS = ("with_own_pat", "own_pat_left_out")

TRUTH_SOURCE = Column("truth_source", "text", "What decided below_p25.", allowed=TRUTH_SOURCES)
EXPECTED = statistic("expected_percentile", "The frame's monotone curve at this score.")
TRUSTED = Column("trusted", "boolean", "Whether policy trusts this frame's percentiles.")
SCORING = Column(
    "scoring",
    "text",
    "with_own_pat scores a child with the PAT that defines their truth, which flatters the pack; "
    "own_pat_left_out scores them from their rating alone.",
    allowed=SCORINGS,
)
THRESHOLD = probability("threshold", "A child is flagged from this p_below_p25.")
PRECISION = rate("precision", "Of flagged children, the share who are below P25.")
RECALL = rate("recall", "Of conclusive children below P25, the share who are flagged.")
N_JUDGED = count("n", "Conclusive children with an anchor truth.")
MATRIX = tuple(
    count(name, meaning)
    .using("anchor_truth", "below_p25")
    .using("outcome_pack_a", "p_below_p25")
    .using("outcome_pack_b", "p_below_p25")
    for name, meaning in {
        "tp": "Flagged, and below P25.",
        "fp": "Flagged, and not below.",
        "fn": "Not flagged, and below.",
        "tn": "Not flagged, and not below.",
    }.items()
)

ANCHOR_TRUTH = (
    Table(
        "anchor_truth",
        "a student with gated PAT, and the record nearest the reference date",
        ("student_id",),
        (
            STUDENT_ID,
            YEAR_LEVEL,
            PAT_TYPE,
            TESTED_ON,
            SCALE_SCORE,
            CARRIED_SCORE,
            PERCENTILE,
            EXPECTED,
            Column("p25_cut", "number", "The norm's P25, which cuts the carried score."),
            Column("below_p25", "boolean", "Whether the child is below P25 by this record.").using(
                "pat_records", "scale_score", "percentile", "tested_on"
            ),
            TRUTH_SOURCE.using("pat_records", "pat_type", "year_level", "percentile", "tested_on"),
        ),
    ),
    Table(
        "anchor_truth.provenance",
        "a source of truth",
        ("truth_source",),
        (TRUTH_SOURCE, count("n", "Students."), *rate("share", "Their share of the anchored.")),
    ),
    Table(
        "anchor_truth.frames",
        "a frame: a gated PAT type in a year level",
        ("pat_type", "year_level"),
        (
            PAT_TYPE,
            YEAR_LEVEL,
            TRUSTED,
            count("n_records", "Its records."),
            count("n_pairs", "Those with a percentile."),
            count("n_impossible", "Those whose percentile is too far from the frame's curve."),
            share("share_impossible", "n_impossible over n_pairs."),
        ),
        kept_when_rejected=True,
    ),
    Table(
        "anchor_truth.pairs",
        "a pair of score and percentile in a frame, excluded types too",
        ("pat_type", "year_level", "scale_score", "percentile"),
        (
            PAT_TYPE,
            YEAR_LEVEL,
            SCALE_SCORE,
            PERCENTILE,
            EXPECTED,
            Column("impossible", "boolean", "Whether the percentile is too far from the curve."),
            TRUSTED,
            count("n_records", "Records with this pair."),
        ),
    ),
)

BENCHMARK = (
    Table(
        "anchor_benchmark",
        "a confusion matrix: a pack, scoring, threshold and year level",
        ("pack", "scoring", "threshold", "year_level"),
        (
            PACK,
            SCORING,
            THRESHOLD,
            YEAR_LEVEL,
            N_JUDGED,
            *MATRIX,
            *PRECISION,
            *RECALL,
            *rate("specificity", "Of conclusive children not below P25, the share not flagged."),
        ),
    ),
    Table(
        "anchor_benchmark.paired",
        "a pack and scoring, at the operating threshold, on the children whom both packs judge",
        ("pack", "scoring"),
        (
            PACK,
            SCORING,
            count("n", "Children with an anchor truth who are conclusive in both packs."),
            *MATRIX,
            count("n_right_alone", "Those whom this pack gets right, and the other wrong."),
        ),
    ),
    Table(
        "anchor_benchmark.operating",
        "a pack, scoring and threshold",
        ("pack", "scoring", "threshold"),
        (
            PACK,
            SCORING,
            THRESHOLD,
            Column("selected", "boolean", "Whether this is the policy's operating threshold."),
            count("n_operational", "Conclusive students."),
            count("n_high_flag", "Those at or above the threshold."),
            *rate("share_high_flag", "Their share of the conclusive."),
            count("n_review", "Those under it, but at or above the review threshold."),
            *rate("share_review", "Their share of the conclusive."),
            count("n_anchored", "Conclusive students with an anchor truth."),
            *PRECISION,
            *RECALL,
        ),
    ),
    Table(
        "anchor_benchmark.calibration",
        "a pack, scoring and tenth of the probability scale",
        ("pack", "scoring", "bin_lower"),
        (
            PACK,
            SCORING,
            probability("bin_lower", "The bin starts here."),
            probability("bin_upper", "It ends just under this, or at 1."),
            N_JUDGED,
            count("n_below_p25", "Those below P25."),
            share("predicted", "Their mean p_below_p25."),
            *rate("observed", "The share who are below P25."),
        ),
    ),
    Table(
        "anchor_benchmark.provenance",
        "a pack, scoring and source of truth",
        ("pack", "scoring", "truth_source"),
        (PACK, SCORING, TRUTH_SOURCE, N_JUDGED, *rate("share", "Their share of the judged.")),
    ),
    Table(
        "anchor_benchmark.population",
        "who the benchmark judges and leaves out, in a pack, scoring and year level",
        ("pack", "scoring", "year_level"),
        (
            PACK,
            SCORING,
            YEAR_LEVEL,
            count("n_anchored", "Students with an anchor truth."),
            count("n_unscored", "Those with no rating, so no score without their PAT."),
            count("n_inconclusive", "Those scored, but inconclusive."),
            count("n_inconclusive_below_p25", "The inconclusive who are below P25."),
            N_JUDGED,
        ),
    ),
)
