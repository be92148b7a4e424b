"""The tables of a scored pack, and of the two packs side by side."""

from dataclasses import replace

from rt_platform.base.schema.columns import (
    FIT_STATUS,
    SCHOOL_ID,
    STUDENT_ID,
    YEAR_LEVEL,
    count,
    share,
    statistic,
)
from rt_platform.base.schema.table import Column, Table
from rt_platform.outcomes.tables.columns import (
    DECISION,
    PACK,
    PAT_BACKED,
    PAT_DISTANCE,
    RATING,
    RISK_BAND,
    SOURCE,
    probability,
)

HIGH_SE, DISTANT_PAT, HIGH_SE_AND_DISTANT_PAT = INCONCLUSIVE_REASONS = (
    "high_se",
    "distant_pat",
    "high_se_and_distant_pat",
)

ETA_HAT = Column("eta_hat", "number", "Posterior mean attainment, in PAT scale-score units.")
ETA_SE = Column("eta_se", "number", "Its posterior standard deviation.", minimum=0)
ETA_Z = Column("eta_z", "number", "eta_hat in norm SDs from the year level's norm mean.")
P_BELOW = probability("p_below_p25", "The probability of lying below the norm's 25th percentile.")
N = count("n", "Students.")
N_INCONCLUSIVE = count("n_inconclusive", "Those who are inconclusive.")
N_FOLLOW_UP = count("n_follow_up", "Inconclusive students marked for follow-up.")
SHARE = share("share", "Their share of the pack.")


def _students(name: str, fit: str) -> Table:
    estimates = (
        ETA_HAT,
        ETA_SE,
        Column("eta_q05", "number", "The lower end of its 90% interval."),
        Column("eta_q95", "number", "The upper end of that interval."),
        ETA_Z,
        P_BELOW,
    )
    return Table(
        name,
        "a student in the pack",
        ("student_id",),
        (
            STUDENT_ID,
            YEAR_LEVEL,
            SOURCE,
            RATING.optional(),
            PAT_DISTANCE,
            *(
                column.using(fit, "mean")
                .using("outcome_evidence", "rating")
                .using("outcome_evidence.pat", "carried_score", "se", "distance_days")
                for column in estimates
            ),
            RISK_BAND,
            Column("inconclusive", "boolean", "Whether policy keeps the student from a decision."),
            Column(
                "inconclusive_reason",
                "text",
                "eta_se is above the pack's cut, or the nearest PAT is too distant, or both.",
                nullable=True,
                allowed=INCONCLUSIVE_REASONS,
            ),
            DECISION,
            Column("follow_up", "boolean", "Inconclusive, yet at or above the review threshold."),
            FIT_STATUS,
        ),
    )


def pack_tables(pack: str) -> tuple[Table, ...]:
    """`outcome_pack_a` or `outcome_pack_b`, and its parts."""
    name = f"outcome_pack_{pack.lower()}"

    def part(suffix: str, grain: str, key: tuple[str, ...], *columns: Column) -> Table:
        return Table(f"{name}.{suffix}", grain, key, (PACK, *columns))

    return (
        _students(name, f"fit_pack_{pack.lower()}"),
        part(
            "composition",
            "a year level",
            ("year_level",),
            YEAR_LEVEL,
            N,
            N_INCONCLUSIVE,
            share("share_inconclusive", "Their share of the year level."),
            N_FOLLOW_UP,
        ),
        part("sources", "a kind of evidence", ("source",), SOURCE, N, SHARE),
        part("risk_bands", "a risk band", ("risk_band",), RISK_BAND, N, SHARE),
        part("decisions", "a decision", ("decision",), DECISION, N, SHARE),
        part(
            "coherence",
            "the pack",
            ("pack",),
            count("n", "Rated students."),
            statistic("rho_eta_z", "Spearman's correlation of rating with eta_z."),
            statistic("rho_p_below_p25", "Spearman's correlation of rating with p_below_p25."),
        ),
        part(
            "groups",
            "the students of one year level, source and rating",
            ("year_level", "source", "rating"),
            YEAR_LEVEL,
            SOURCE,
            RATING.optional(),
            N,
            N_INCONCLUSIVE,
            N_FOLLOW_UP,
            probability("mean_p_below_p25", "Their mean p_below_p25."),
            Column("removed_whole", "boolean", "Whether all of them are inconclusive."),
        ),
        part(
            "by_rating",
            "what the pack says of a child who has only this rating",
            ("year_level", "rating"),
            YEAR_LEVEL,
            RATING,
            ETA_HAT,
            ETA_SE,
            ETA_Z,
            P_BELOW,
            DECISION,
        ),
        part(
            "cuts",
            "a year level",
            ("year_level",),
            YEAR_LEVEL,
            Column("norm_mean", "number", "The policy's norm mean."),
            Column("norm_sd", "number", "The policy's norm SD.", minimum=0),
            Column("high_risk_cut", "number", "eta_hat up to this is High."),
            Column("moderate_risk_cut", "number", "eta_hat up to this is Moderate."),
            Column("p25_cut", "number", "The norm's 25th percentile."),
            Column("se_cut", "number", "The limit on eta_se of the SE rule.", minimum=0),
        ),
        part(
            "densities",
            "a point on the posterior of one pattern of evidence; large packs give a selection",
            ("curve", "eta"),
            count("curve", "The curve's number."),
            YEAR_LEVEL,
            SOURCE,
            RISK_BAND,
            count("n", "Students with this evidence."),
            Column("eta", "number", "Attainment, in PAT scale-score units."),
            Column("density", "number", "The posterior density there.", minimum=0),
        ),
    )


def _in_both(column: Column) -> tuple[Column, ...]:
    return tuple(
        replace(
            column, name=f"{column.name}_{pack}", meaning=f"{column.name} in Pack {pack.upper()}."
        ).using(f"outcome_pack_{pack}", column.name)
        for pack in "ab"
    )


INTERVAL = (
    statistic("lower", "The lower end of its 95% interval."),
    statistic("upper", "The upper end of that interval."),
)
SCHOOL_MEASURES = {
    "school_share": "the share of rating variance, within year level, that lies between schools",
    "school_share_given_pat": "the same among children of like PAT score: the rating culture",
    "pat_backed_minus_other": "PAT-backed schools' mean rating less that of the other schools",
}

COMPARISON = (
    Table(
        "pack_comparison",
        "an estimate, compared on the students in both packs",
        ("estimate",),
        (
            Column("estimate", "text", "What is compared.", allowed=("eta_hat", "p_below_p25")),
            count("n_overlap", "Students in both packs."),
            statistic("pearson", "Pearson's correlation of A with B."),
            statistic("spearman", "Spearman's correlation of A with B."),
            Column("mae", "number", "The mean absolute difference.", minimum=0),
            Column("mean_difference", "number", "The mean of A less B."),
        ),
    ),
    Table(
        "pack_comparison.students",
        "a student in both packs",
        ("student_id",),
        (
            STUDENT_ID,
            YEAR_LEVEL,
            SOURCE,
            *_in_both(ETA_HAT),
            *_in_both(P_BELOW),
            *_in_both(DECISION),
            Column("flipped", "boolean", "Whether the two decisions differ."),
        ),
    ),
    Table(
        "pack_comparison.flips",
        "a pair of decisions",
        ("decision_a", "decision_b"),
        (*_in_both(DECISION), N, Column("flipped", "boolean", "Whether the two differ.")),
    ),
    Table(
        "pack_comparison.schools",
        "a school with ratings",
        ("school_id",),
        (
            SCHOOL_ID,
            PAT_BACKED,
            count("n", "Rated students."),
            Column("departure", "number", "Their mean rating less their year levels' mean.").using(
                "outcome_evidence", "rating"
            ),
            *INTERVAL,
            count("n_with_pat", "Rated students who have a gated PAT record."),
            statistic("departure_given_pat", "Their mean rating less what their PAT predicts."),
        ),
    ),
    Table(
        "pack_comparison.school_spread",
        "a measure of how far schools differ in rating",
        ("measure",),
        (
            Column(
                "measure",
                "text",
                "; ".join(f"{name}: {meaning}" for name, meaning in SCHOOL_MEASURES.items()) + ".",
                allowed=tuple(SCHOOL_MEASURES),
            ),
            count("n_schools", "Schools behind it."),
            N,
            statistic("estimate", "Its value.").using("outcome_evidence", "rating", "school_id"),
            *INTERVAL,
        ),
    ),
)
