"""The gates of each release, the record of one in force, and what it puts on the lists."""

from dataclasses import replace

from rt_platform.achievement.tables import LIVE_BANDS
from rt_platform.analysis.evidence.tables import GATES
from rt_platform.analysis.evidence.verdict import STATUSES
from rt_platform.analysis.profiles.tables import WORDING
from rt_platform.analysis.profiles.wording import LABELS
from rt_platform.base.schema.columns import STUDENT_ID, TERM, YEAR_LEVEL, share, statistic
from rt_platform.base.schema.table import Column, Table

RISK = "screener_risk"
CALIBRATION = "calibration"

_GATE = (
    Column("model", "text", "screener_risk, or a profile.", allowed=(RISK, *LABELS)),
    Column("gate", "text", "What has to be shown.", allowed=(CALIBRATION, *GATES)),
    Column("status", "text", "Missing evidence is no_evidence, never met.", allowed=STATUSES),
    Column("evidence", "text", "The figures behind the status, or what is missing."),
    Column("must_be_met", "boolean", "If false, only not_met stands in the way of a release."),
)
GATE_COLUMNS = [column.name for column in _GATE]

RISK_GATES = Table("risk_gates", "a gate of the risk model", ("model", "gate"), _GATE)
PROFILE_GATES = Table(
    "profile_gates",
    "a profile and gate",
    ("model", "gate"),
    (*_GATE, Column("rules", "text", "The profiles' settings that differ from the defaults.")),
)


def _record(name: str) -> Table:
    return Table(
        name,
        "a released year level, what is released to it, and a gate",
        ("year_level", "model", "gate"),
        (
            YEAR_LEVEL,
            *_GATE,
            Column("approved_by", "text", "Who approved the release."),
            Column("approved_on", "date", "When."),
            Column("calibration", "text", "The year's frozen calibration.", nullable=True),
            Column("evidence_from", "text", "The cohort that it came from.", nullable=True),
        ),
    )


RECORDS = ("risk_release", "profile_release")
RISK_RELEASE, PROFILE_RELEASE = map(_record, RECORDS)

_BAND = next(column for column in LIVE_BANDS.columns if column.name == "band")
RELEASED_BANDS = Table(
    "released_bands",
    "a child whom a released risk model has banded",
    ("student_id",),
    (
        STUDENT_ID,
        YEAR_LEVEL,
        replace(_BAND, meaning="The band that the school is sent.", nullable=False, derived_from=())
        .using("live_bands", "band")
        .using("screener_risk", "p_below_p25"),
        replace(
            _BAND, name="band_m0", meaning="The live band.", nullable=False, derived_from=()
        ).using("live_bands", "band"),
        share("p_below_p25", "The risk that the children were ordered by."),
    ),
)

RELEASED_PROFILES = Table(
    "released_profiles",
    "a child who has a released profile",
    ("student_id", "term"),
    (
        STUDENT_ID,
        TERM,
        Column("profile", "text", "The child's released profiles, with semicolons between."),
        Column("profile_families", "text", "The families of each, likewise.").using(
            "profiles", "family"
        ),
        *WORDING,
    ),
)

RELEASE_REVIEW = Table(
    "release_review",
    "the risk model or a profile, if any of the year's lists had it",
    ("model",),
    (
        _GATE[0],
        Column("status", "text", "Whether it still earns its place.", allowed=STATUSES),
        _GATE[3],
        Column("approved_by", "text", "Who approved its release."),
        Column("approved_on", "date", "When."),
        statistic("gain", "For the risk model: the AUC on PAT of the lists as sent, less M0's."),
        statistic("gain_lower", "The lower end of its paired 95% interval."),
        statistic("gain_upper", "The upper end."),
    ),
)
