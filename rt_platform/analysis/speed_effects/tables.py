"""The tables that set achievement scores against speed."""

from dataclasses import replace

from rt_platform.achievement.not_reached.tables import METHOD, METHODS
from rt_platform.achievement.tables import BANDS
from rt_platform.analysis.criticism.tables import (
    ABSENT_MODELS,
    CORRELATION_COLUMNS,
    CORRELATION_KEY,
)
from rt_platform.base.schema.columns import FIT_STATUS, PROBE, count, share
from rt_platform.base.schema.table import Column, Table

SPEED_QUINTILE = Column(
    "speed_quintile",
    "integer",
    "The fifth of T1b speed within the term, from 1 (slowest) to 5 (fastest).",
    minimum=1,
    maximum=5,
).using("fit_t1b.persons", "mean")

BANDS_BY_SPEED = Table(
    "bands_by_speed",
    "a score, speed quintile and band",
    ("score", "speed_quintile", "band"),
    (
        Column(
            "score",
            "text",
            "m0, the live bands; or a2, bands of the same sizes filled in the order of A2's θ.",
            allowed=("m0", "a2"),
        ),
        SPEED_QUINTILE,
        Column("band", "text", "The risk band.", allowed=BANDS),
        count("n", "Person-administrations of the quintile in the band."),
        count("n_accurate", "Those of them whose reached accuracy would earn the caution.").using(
            "live_bands", "reached_accuracy"
        ),
        count("n_total", "Person-administrations of the quintile with a band."),
        share("share", "`n` over `n_total`."),
        FIT_STATUS,
    ),
)

ACHIEVEMENT_COMPARISONS = Table(
    "achievement_comparisons",
    "a model's trait and a measure of achievement or completion",
    CORRELATION_KEY,
    (
        Column(
            "comparison",
            "text",
            "The question that the row answers.",
            allowed=("speed_vs_achievement", "speed_vs_completion", "theta_vs_a2"),
        ),
        *CORRELATION_COLUMNS,
    ),
)

NOT_REACHED_SHIFTS = Table(
    "not_reached_shifts",
    "a probe, pair of not-reached methods and speed quintile",
    ("probe", "from_method", "to_method", "speed_quintile"),
    (
        PROBE,
        replace(METHOD, name="from_method", meaning="The first method.", allowed=METHODS[:-1]),
        replace(METHOD, name="to_method", meaning="The second method.", allowed=METHODS[1:]),
        SPEED_QUINTILE,
        count("n", "Person-administrations of the speed quintile with scores on the probe."),
        count("n_changed", "Those whose score quintile, within term, differs between the two."),
        count("n_down", "Those in a lower score quintile under the second method."),
        count("n_up", "Those in a higher one."),
        share("share_changed", "`n_changed` over `n`."),
        Column("mean_shift", "number", "The mean of the second score less the first.").using(
            "not_reached_scores", "theta"
        ),
        FIT_STATUS,
    ),
)


def absent_models_table(of: Table) -> Table:
    return replace(ABSENT_MODELS, name=f"{of.name}.absent")
