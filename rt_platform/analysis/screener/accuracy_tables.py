"""The tables of the bands' accuracy, and of the risk model."""

from dataclasses import replace
from functools import partial

from rt_platform.achievement.bands import CUTS
from rt_platform.achievement.tables import LIVE_BAND_CUTS
from rt_platform.analysis.evidence.verdict import STATUSES
from rt_platform.analysis.screener.accuracy import EVIDENCE, RULES
from rt_platform.analysis.screener.criteria import CRITERIA
from rt_platform.analysis.screener.cuts import SCORES
from rt_platform.analysis.screener.jackknife import UNITS
from rt_platform.analysis.screener.risk import FITTED_ON
from rt_platform.base.schema.columns import (
    FIT_STATUS,
    SCHOOL_ID,
    STUDENT_ID,
    TERM,
    USE,
    count,
    rate,
    statistic,
)
from rt_platform.base.schema.table import Column, Table


def _children(name: str, meaning: str) -> Column:
    return Column(name, "number", f"{meaning} A probability counts as part of a child.", minimum=0)


_rate = partial(rate, interval="95% interval")
CRITERION = Column(
    "criterion",
    "text",
    "anchor_truth: the child's own PAT. pat_adjusted: PAT alone, allowing for its noise. pack_b: "
    "Pack B's probability as a weight, which understates accuracy. pack_b_adjusted: the same with "
    "that understatement removed. Only the first two are free of teachers' ratings.",
    allowed=CRITERIA,
)
SCORE = Column("score", "text", "What the children are ranked by.", allowed=SCORES)
CUT = Column("cut", "integer", "Children up to this percentile of the score are flagged.")
_RESAMPLED = Column("resampled", "text", "What the intervals leave out in turn.", allowed=UNITS)
_FIGURES = (
    count("n", "Banded children who have the criterion.").using("live_bands", "band"),
    _children("n_low", "Those below P25 at the end of the year.")
    .using("anchor_truth", "below_p25")
    .using("outcome_evidence.pat", "carried_score")
    .using("outcome_pack_b", "p_below_p25"),
    _children("n_flagged", "Those whom the screener flags."),
    _children("n_found", "Those who are both."),
    *_rate("base_rate", "The share of children who are below P25."),
    *_rate("flag_rate", "The share of children who are flagged: the workload."),
    *_rate("sensitivity", "Of children below P25, the share who are flagged."),
    *_rate("specificity", "Of the other children, the share who are not flagged."),
    *_rate("ppv", "Of flagged children, the share who are below P25."),
    *_rate("npv", "Of unflagged children, the share who are not below P25."),
    *_rate("auc", "The chance that a child below P25 ranks under one who is not."),
    _RESAMPLED,
    replace(FIT_STATUS.optional(), meaning="The worst status of the fits that the asset read."),
)
_GAIN = (
    statistic("gain", "Its sensitivity less the live band's; blank on Pack B."),
    statistic("gain_lower", "The lower end of its 95% interval."),
    statistic("gain_upper", "The upper end of that interval."),
)
_VERDICT = (
    Column(
        "standard",
        "text",
        "Whether the intervals meet the policy's standard, at the best cut if best_cut is given. "
        "It is blank on Pack B, as are the columns after it.",
        nullable=True,
        allowed=STATUSES,
    ),
    Column(
        "cut_suits",
        "boolean",
        "Whether a perfect screener could meet the standard at this flag rate and base rate.",
        nullable=True,
    ),
    Column(
        "best_cut",
        "integer",
        "Where an at-risk cut does not suit, the percentile that does best against the standard.",
        nullable=True,
    ),
    statistic("best_sensitivity", "The sensitivity at that cut."),
    statistic("best_specificity", "The specificity at that cut."),
    statistic("sensitivity_untaught", "On pat_adjusted, with any positive jump taken out of PAT."),
    Column(
        "teaching_may_explain",
        "boolean",
        "Whether the standard is missed as tested, but not with that jump taken out.",
        nullable=True,
    ),
    Column(
        "more_pat_needed",
        "integer",
        "The further children with PAT that would settle an open verdict four times in five, if "
        "its estimates are right. It is blank if no number would.",
        nullable=True,
        minimum=0,
    ),
)


def _table(name: str, grain: str, key: tuple[Column, ...], *columns: Column) -> Table:
    return Table(name, grain, tuple(column.name for column in key), (*key, *columns))


def _absent(asset: str) -> Table:
    return _table(
        f"{asset}.absent",
        "an input that the figures had to do without",
        (
            Column("input", "text", "The asset."),
            Column("partition", "text", "Its term, year or cohort."),
        ),
        Column("status", "text", "Why it is absent.", allowed=("blocked", "skipped")),
        Column("reason", "text", "The cause."),
    )


BAND_ACCURACY = (
    _table(
        "band_accuracy",
        "a term, criterion and rule",
        (
            TERM,
            CRITERION,
            Column(
                "rule",
                "text",
                "Who counts as flagged. at_risk_twice needs this term and the one before, and "
                "at_risk_as_sent a released risk model.",
                allowed=RULES,
            ),
        ),
        *_FIGURES,
        *_VERDICT,
    ),
    _table(
        "band_accuracy.by_group",
        "a term, criterion and subgroup, under the at-risk rule",
        (
            TERM,
            CRITERION,
            Column("grouping", "text", "The subgroup column that the policy names."),
            Column("group", "text", "Its value."),
        ),
        *_FIGURES,
    ),
    _table(
        "band_accuracy.cuts",
        "a term, criterion, score and cut",
        (TERM, CRITERION, SCORE, CUT),
        *_FIGURES,
    ),
    _table(
        "band_accuracy.scores",
        "a term, criterion and score, flagging as many children as the live band",
        (TERM, CRITERION, SCORE),
        *_FIGURES,
        *_GAIN,
    ),
    _table(
        "band_accuracy.proposals",
        "a term, criterion and score: its proposed cut, judged on schools that did not choose it",
        (TERM, CRITERION, SCORE),
        CUT,
        *_FIGURES,
    ),
    _table(
        "band_accuracy.fixed_cuts",
        "a term, with M0's proposed cut as a raw score",
        (TERM,),
        Column("form", "text", "The commonest set of probes, which the raw score is of."),
        CRITERION,
        CUT,
        *(replace(c, derived_from=()) for c in LIVE_BAND_CUTS.columns if c.name in CUTS),
        Column("policy_entry", "text", "The same as TOML, for this term of the next year."),
    ),
    _table(
        "band_accuracy.coverage",
        "a term's banded children who have PAT, only a rating, or neither",
        (TERM, Column("evidence", "text", "Their best outcome.", allowed=EVIDENCE)),
        count("n", "Children."),
        count("n_schools", "Their schools."),
        count("n_flagged", "Those who are banded at risk."),
        *_rate("flag_rate", "Their share."),
        Column("mean_percentile", "number", "The mean M0 percentile.", minimum=0, maximum=100),
    ),
    _table(
        "band_accuracy.teaching",
        "a term: how much better children did on PAT for being just under the at-risk cut",
        (TERM,),
        count("n", "Children with PAT near enough to the cut to count."),
        statistic("jump", "The gain in PAT points; blank with too few on either side.").using(
            "outcome_evidence.pat", "carried_score"
        ),
        statistic("jump_lower", "The lower end of its 95% interval."),
        statistic("jump_upper", "The upper end of that interval."),
        Column("norm_sd", "number", "The PAT points in one SD of the norm.", minimum=0),
        _RESAMPLED.optional(),
    ),
    _absent("band_accuracy"),
)

BY_SPEED = (
    _table(
        "band_accuracy_by_speed",
        "a term, criterion, speed quintile and score, at the live band's workload over all speeds",
        (
            TERM,
            CRITERION,
            Column(
                "speed_quintile", "integer", "1 is the term's slowest fifth.", minimum=1, maximum=5
            ).using("fit_t1b.persons", "mean"),
            SCORE,
        ),
        *_FIGURES,
        *_GAIN,
        USE,
    ),
    _absent("band_accuracy_by_speed"),
)

SCREENER_RISK = (
    _table(
        "screener_risk",
        "a person-administration",
        (STUDENT_ID, TERM),
        SCHOOL_ID.optional(),
        Column("percentile", "number", "The child's M0 percentile.", minimum=0, maximum=100),
        Column("theta", "number", "The child's A2 score.").using("fit_a2.persons", "mean"),
        Column(
            "n_earlier_terms",
            "integer",
            "The child's earlier terms of the year that have a prediction.",
            nullable=True,
            minimum=0,
        ),
        Column(
            "earlier_log_odds",
            "number",
            "The mean of the log odds that each of those terms gives by itself.",
            nullable=True,
        ),
        Column(
            "p_below_p25",
            "number",
            "The probability of ending the year below P25, from the screener alone.",
            minimum=0,
            maximum=1,
        ).using("fit_a2.persons", "mean"),
        Column("fitted_on", "text", "Whose outcomes the model came from.", allowed=FITTED_ON),
        FIT_STATUS,
        replace(USE, meaning="Marks a result that must not replace or change a live band."),
    ),
    _table(
        "screener_risk.models",
        "a term's model, fitted on every school",
        (TERM,),
        count("n", "The children whose outcomes it was fitted on."),
        Column("intercept", "number", "The log odds at the median of M0 and an A2 of zero."),
        Column("m0_slope", "number", "The log odds for each unit of M0's normal score; 0 or less."),
        Column("a2_slope", "number", "The log odds for each unit of A2; 0 or less."),
        *(
            Column(
                name, "number", f"{meaning} Blank if too few sat an earlier term.", nullable=True
            )
            for name, meaning in {
                "pooled_intercept": "The intercept for a child who has earlier terms.",
                "own_weight": "The weight of this term's log odds for such a child.",
                "earlier_weight": "The weight of their earlier_log_odds.",
            }.items()
        ),
    ),
)
