"""The tables of audit cohorts and profiles."""

from rt_platform.analysis.profiles.wording import AUDIT_COHORTS, PROFILES, REASONS
from rt_platform.base.schema.columns import FAMILY, FIT_STATUS, STUDENT_ID, TERM, USE, count, share
from rt_platform.base.schema.table import Column, Table

KEY = ("student_id", "term", "family")
REACH_COLUMNS = (*KEY, "probe", "items", "n_scorable", "n_not_reached")
# Each flag of `rapid_flags`, and the column for the pattern that it makes.
PATTERNS = {
    "rapid_j2b": "rapid_pattern",
    "rapid_j2a": "rapid_pattern_legacy",
    "rapid_j2b_lower": "rapid_pattern_lower",
    "rapid_j2b_upper": "rapid_pattern_upper",
}
_GRAIN = "a person-administration and a family in which the child has a clean row"

_SCORES = ("rapid_flags", "score")
_SPEEDS = ("fit_t1c.persons", "mean")
_TRAILING = ("item_reach", "n_not_reached", "items")

_ACCURACY = share("reached_accuracy", "The share of the clean rows that are correct.")
_TRAILING_RATE = share("trailing_rate", "Not-reached items over items offered; blank if unknown.")
_SPEED = Column(
    "speed", "number", "In log seconds, from T1c or J4; higher is faster.", nullable=True
)
_N_ROWS = count("n_rows", "Clean rows.")
_N_RAPID = count("n_rapid", "Those that rapid_j2b flags.")
_CUTS = (
    Column("slow_max", "number", "Speeds up to this are slow.", nullable=True).using(*_SPEEDS),
    Column("fast_min", "number", "Speeds from this are fast.", nullable=True).using(*_SPEEDS),
    share("trailing_cut", "Trailing rates strictly above this are high.").using(*_TRAILING),
)
_SHAPES = tuple(
    Column(
        f"{kind}_{shape}",
        "number",
        f"The shape {shape} of the beta distribution of true accuracy, among children with {rows} "
        "rapid rows; blank if none was fitted.",
        nullable=True,
        minimum=0,
    ).using(*_SCORES)
    for kind, rows in (("accuracy", "few"), ("rapid", "many"))
    for shape in ("alpha", "beta")
)
_P_NOT_HIGH = share("p_accuracy_not_high", "The probability that true accuracy is not high.")


def _condition(name: str, meaning: str, source: tuple[str, ...]) -> Column:
    return Column(name, "boolean", meaning).using(*source)


AUDIT = Table(
    "audit_cohorts",
    _GRAIN,
    KEY,
    (
        STUDENT_ID,
        TERM,
        FAMILY,
        *(
            Column(name, "boolean", meaning).using(*_SCORES, "rapid_j2b").using(*_SPEEDS)
            for name, meaning in AUDIT_COHORTS.items()
        ),
        _N_ROWS.using(*_SCORES),
        _ACCURACY.using(*_SCORES),
        _P_NOT_HIGH.using(*_SCORES),
        _N_RAPID.using("rapid_flags", "rapid_j2b"),
        count("n_rapid_correct", "Flagged rows that are correct.").using(*_SCORES, "rapid_j2b"),
        _SPEED.using(*_SPEEDS),
        _TRAILING_RATE.using(*_TRAILING),
        share("valid_rate", "Scorable rows over items offered; blank if unknown.").using(
            "item_reach", "n_scorable", "items"
        ),
        *_CUTS,
        _condition("sufficient", "The child has enough clean rows to be labelled.", _SCORES),
        _condition("high_accuracy", "Reached accuracy is high.", _SCORES),
        _condition("low_accuracy", "Reached accuracy is low.", _SCORES),
        _condition("credibly_not_high", "p_accuracy_not_high allows an adverse label.", _SCORES),
        _condition("slow", "Speed is at or below slow_max.", _SPEEDS),
        _condition("fast", "Speed is at or above fast_min.", _SPEEDS),
        _condition("high_trailing", "The trailing rate is above trailing_cut.", _TRAILING),
        *(
            _condition(name, f"Several rows have {flag}, and were often wrong.", (*_SCORES, flag))
            for flag, name in PATTERNS.items()
        ),
        FIT_STATUS,
        USE,
    ),
)

CUTS = Table(
    "audit_cohorts.cuts",
    "a term and family",
    ("term", "family"),
    (
        TERM,
        FAMILY,
        Column(
            "set_in",
            "text",
            "The term whose children set the cuts; blank where there are none.",
            nullable=True,
        ),
        Column("speeds_from", "text", "The model of the speeds; blank is t1c.", nullable=True),
        count("n_students", "Children with a speed when the cuts were set.").using(*_SPEEDS),
        *_CUTS,
        *_SHAPES,
        FIT_STATUS,
    ),
)

_COUNTS = (
    count("n", "Person-administrations in it."),
    count("n_total", "Person-administrations with a clean row in the family."),
    share("share", "n over n_total."),
    FIT_STATUS,
)
_AUDIT_COHORT = Column(
    "audit_cohort", "text", "The audit cohort. They may overlap.", allowed=tuple(AUDIT_COHORTS)
)

AUDIT_BY_FAMILY = Table(
    "audit_cohorts.by_family",
    "a family and audit cohort",
    ("family", "audit_cohort"),
    (FAMILY, _AUDIT_COHORT, *_COUNTS),
)

AUDIT_BY_TERM = Table(
    "audit_cohorts.by_term",
    "a term, family and audit cohort",
    ("term", *AUDIT_BY_FAMILY.key),
    (TERM, *AUDIT_BY_FAMILY.columns),
)

SURFACE = Table(
    "audit_cohorts.surface",
    "a family, a level of accuracy and a speed quintile that has children with sufficient evidence",
    ("family", "accuracy", "speed_quintile"),
    (
        FAMILY,
        Column("accuracy", "text", "Reached accuracy.", allowed=("low", "middle", "high")).using(
            *_SCORES
        ),
        Column(
            "speed_quintile", "integer", "Within the term; 1 is the slowest.", minimum=1, maximum=5
        ).using(*_SPEEDS),
        count("n", "Person-administrations in the cell."),
        share("share", "Their share of the family's."),
        count("n_rapid_risk", "Those in the rapid_risk cohort."),
        share("rapid_rate", "The share of their rows that rapid_j2b flags."),
        share("reached_accuracy", "Their mean reached accuracy.").using(*_SCORES),
        share("trailing_rate", "Their mean trailing rate.").using(*_TRAILING),
        FIT_STATUS,
    ),
)

_CONDITIONS = ("sufficient", "rapid_pattern", "high_accuracy", "low_accuracy", "slow")
PROFILE = Column("profile", "text", "The response-process profile.", allowed=tuple(PROFILES)).using(
    "audit_cohorts", *_CONDITIONS, "credibly_not_high", "high_trailing"
)
WORDING = (
    Column("meaning", "text", "What the profile says."),
    Column("teacher_action", "text", "What a teacher would do, once profiles are reported."),
    Column("misuse_warning", "text", "What the profile must not be used for."),
)

LABELS = Table(
    "profiles",
    _GRAIN,
    KEY,
    (
        STUDENT_ID,
        TERM,
        FAMILY,
        PROFILE,
        Column("reason", "text", "The first rule that applies.", allowed=tuple(REASONS)),
        Column(
            "response_state",
            "text",
            "For completion_constrained alone: whether the child ran out of time or stopped.",
            nullable=True,
            allowed=("timed_out", "stopped_early", "unknown"),
        ).using("response_states", "state"),
        *WORDING,
        _N_ROWS,
        _ACCURACY,
        _P_NOT_HIGH,
        _N_RAPID,
        _SPEED,
        _TRAILING_RATE,
        FIT_STATUS,
        USE,
    ),
    dictionary_encoded=True,
)

LABELS_BY_FAMILY = Table(
    "profiles.by_family",
    "a family and profile",
    ("family", "profile"),
    (FAMILY, PROFILE, *_COUNTS, *WORDING),
)

LABELS_BY_TERM = Table(
    "profiles.by_term",
    "a term, family and profile",
    ("term", *LABELS_BY_FAMILY.key),
    (TERM, *LABELS_BY_FAMILY.columns),
)

LABELS_BY_FLAG = Table(
    "profiles.by_flag",
    "a rapid flag, family and profile",
    ("flag", *LABELS_BY_FAMILY.key),
    (
        Column(
            "flag",
            "text",
            "The flag behind the rapid pattern. The issued profiles use rapid_j2b; its lower and "
            "upper neighbours appear only for a family whose threshold is tie-sensitive.",
            allowed=tuple(PATTERNS),
        ),
        *LABELS_BY_FAMILY.columns,
    ),
)
