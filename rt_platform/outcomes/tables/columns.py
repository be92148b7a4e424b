"""Labels and columns that several outcome tables share."""

from rt_platform.base.schema.table import Column

PACKS = ("A", "B")
BOTH, PAT_ONLY, RATING_ONLY = SOURCES = ("Both", "PAT only", "Rating only")
HIGH, MODERATE, LOW = RISK_BANDS = ("High", "Moderate", "Low")
HIGH_FLAG, REVIEW, NO_FLAG, INCONCLUSIVE = DECISIONS = (
    "high_flag",
    "review",
    "no_flag",
    "inconclusive",
)

PACK = Column("pack", "text", "A (strict) or B (full coverage).", allowed=PACKS)
SOURCE = Column("source", "text", "The evidence that the student has.", allowed=SOURCES)
RATING = Column("rating", "integer", "The teacher's rating; 1 is lowest.", minimum=1)
PAT_TYPE = Column("pat_type", "text", "The PAT type, by its name in the policy.")
SCALE_SCORE = Column("scale_score", "number", "The PAT scale score.")
CARRIED_SCORE = Column(
    "carried_score", "number", "The scale score, plus growth from its day to the reference date."
).using("pat_records", "scale_score", "tested_on")
PERCENTILE = Column(
    "percentile", "number", "The provider's percentile.", nullable=True, minimum=0, maximum=100
)
SE = Column("se", "number", "The score's reported standard error; 0 if none was.", minimum=0)
TESTED_ON = Column("tested_on", "date", "The day of the sitting.")
PAT_DISTANCE = Column(
    "pat_distance_days",
    "integer",
    "Days between the reference date and the nearest gated PAT sitting.",
    nullable=True,
    minimum=0,
)
PAT_BACKED = Column("pat_backed_school", "boolean", "Whether the school has a gated PAT record.")
RISK_BAND = Column("risk_band", "text", "The norm band of eta_hat.", allowed=RISK_BANDS)
DECISION = Column("decision", "text", "What the pack says to do.", allowed=DECISIONS)


def probability(name: str, meaning: str) -> Column:
    return Column(name, "number", meaning, minimum=0, maximum=1)
