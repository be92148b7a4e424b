"""The tables of response states, number-line styles and timing readiness."""

from rt_platform.analysis.evidence.verdict import STATUSES
from rt_platform.analysis.profiles.wording import Wording
from rt_platform.base.schema.columns import (
    FAMILY,
    FIT_STATUS,
    PROBE,
    STUDENT_ID,
    USE,
    YEAR_LEVEL,
    count,
    share,
)
from rt_platform.base.schema.table import Column, Table

STOPPED_EARLY = "stopped_early"
STATES = ("not_sat", "finished", "timed_out", STOPPED_EARLY, "unknown")
STATE_REASONS = {
    "nothing_reached": "not_sat",
    "last_item_reached": "finished",
    "time_used_up": "timed_out",
    "time_left": STOPPED_EARLY,
    "length_unknown": "unknown",
    "no_time_limit": "unknown",
    "no_times": "unknown",
    "limit_not_borne_out": "unknown",
    "form_may_end_here": "unknown",
    "near_the_limit": "unknown",
}

STYLES = {
    "rapid_clicking": Wording(
        "Placed marks far sooner than most children, and far from their targets.",
        "Check that the child knows what the line is for, and watch them place a few numbers.",
        "It does not show carelessness or poor number sense. Never lower a score because of it.",
    ),
    "deliberate": Wording(
        "Did not hurry, and placed marks closer than chance would.",
        "Read the number-line score as the child's own estimate.",
        "No measure of effort or ability. Do not rank children by it.",
    ),
    "inconclusive": Wording(
        "Made too few placements, or was quick and close, or unhurried and far off.",
        "Do nothing on account of it.",
        "This is the absence of a label. Read it as neither a concern nor an all-clear.",
    ),
}

_TIME, _SCORE = ("responses", "rt_sec"), ("responses", "score")


def _seconds(name: str, meaning: str) -> Column:
    return Column(name, "number", meaning, nullable=True, minimum=0, may_be_infinite=True)


_STATE = Column("state", "text", "How the sitting ended.", allowed=STATES).using(*_TIME)
_COUNTS = (count("n", "Children."), share("share", "Their share of the year level."))

RESPONSE_STATES = Table(
    "response_states",
    "a person-administration and a probe that anyone in the year level sat",
    ("year_level", "student_id", "probe"),
    (
        YEAR_LEVEL,
        STUDENT_ID,
        PROBE,
        FAMILY,
        _STATE.using("item_reach", "n_not_reached"),
        Column("reason", "text", "The rule that gave the state.", allowed=tuple(STATE_REASONS)),
        count("n_reached", "Items that the child reached."),
        _seconds("recorded_sec", "The sum of the recorded times.").using(*_TIME),
        _seconds(
            "most_sec",
            "The longest that the child can have worked: the times rounded up, with lost ones and "
            "one more item at the child's own pace; infinite after a capped time.",
        ).using(*_TIME),
        _seconds("time_limit_sec", "The policy's limit for the probe."),
        USE,
    ),
    dictionary_encoded=True,
)

STATE_COUNTS = Table(
    "response_states.counts",
    "a year level, probe and state",
    ("year_level", "probe", "state"),
    (YEAR_LEVEL, PROBE, _STATE, *_COUNTS),
)

_STYLE = Column("style", "text", "How marks were placed.", allowed=tuple(STYLES)).using(
    "responses", "rt_sec", "score"
)
_WORDING = (
    Column("meaning", "text", "What the style says."),
    Column("teacher_action", "text", "What a teacher would do, once styles are reported."),
    Column("misuse_warning", "text", "What the style must not be used for."),
)

NUMBER_LINE_STYLE = Table(
    "number_line_style",
    "a person-administration with a number-line placement that has a score and a time",
    ("year_level", "student_id"),
    (
        YEAR_LEVEL,
        STUDENT_ID,
        _STYLE,
        count("n_placements", "Such placements."),
        share("mean_error", "Their mean of 1 less the score.").using(*_SCORE),
        _seconds("median_sec", "Their median time.").using(*_TIME),
        Column(
            "time_ratio", "number", "The median of each time over its item's median.", minimum=0
        ).using(*_TIME),
        *_WORDING,
        USE,
    ),
    dictionary_encoded=True,
)

STYLE_COUNTS = Table(
    "number_line_style.counts",
    "a year level and style",
    ("year_level", "style"),
    (YEAR_LEVEL, _STYLE, *_COUNTS, *_WORDING),
)

_TIMING = Column("timing", "text", "The probe's timing.", allowed=("deferred", "anchor"))

READINESS = Table(
    "timing_readiness",
    "a deferred probe or speed anchor",
    ("probe",),
    (
        PROBE,
        _TIMING,
        count("n_rows", "Scorable rows."),
        share("lost_share", "The share with a zero or missing time.").using(*_TIME),
        _seconds("median_sec", "The median of the other times.").using(*_TIME),
        share("tied_share", "The share of those that have the commonest time.").using(*_TIME),
        count("n_fastest", "Rows no slower than their 5th percentile.").using(*_TIME),
        share("fastest_accuracy", "Those rows' mean score.").using(*_SCORE),
        share("other_accuracy", "The mean score of the slower rows.").using(*_SCORE),
        Column(
            "status",
            "text",
            "Whether a deferred probe meets every check; blank for an anchor.",
            nullable=True,
            allowed=STATUSES,
        ),
        Column("evidence", "text", "Why.", nullable=True),
        USE,
    ),
)

RELATIONS = Table(
    "timing_readiness.families",
    "a deferred probe or speed anchor, and a timed family",
    ("probe", "family"),
    (
        PROBE,
        _TIMING,
        FAMILY,
        count("n", "Person-administrations with a speed in both."),
        Column("correlation", "number", "Pearson's r of the two speeds, within term.")
        .using(*_TIME)
        .using("fit_t1c.persons", "mean"),
        Column("lower", "number", "The lower end of its 95% interval."),
        Column("upper", "number", "The upper end."),
        share(
            "shared_variance",
            "r squared, corrected for the error in both speeds. For an anchor, how much of the "
            "family's speed is plain speed at the device.",
        ),
        FIT_STATUS,
    ),
)
