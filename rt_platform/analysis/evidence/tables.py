"""The evidence gates, and the tables behind them."""

from dataclasses import replace

from rt_platform.analysis.evidence.verdict import STATUSES
from rt_platform.analysis.profiles.tables import PROFILE, WORDING
from rt_platform.base.schema.columns import FAMILY, FIT_STATUS, MODEL, count, share
from rt_platform.base.schema.table import Column, Table

GATES = {
    "diagnostics": "Did the sampler converge?",
    "predictive_checks": "Does the model reproduce the data?",
    "prior_sensitivity": "Do the data, and not the priors, decide the estimates?",
    "rounding_confirmed": "Has the vendor confirmed how times are rounded?",
    "external_validity": "Does it predict end-of-year risk better than the simpler score?",
    "fairness": "Do adverse labels fall evenly on children of like achievement?",
    "stability": "Are a child's speeds and adverse labels alike from term to term?",
    "sign_off": "Has someone approved the cut rules and the teacher action?",
}
RELEASE = "release"
POPULATIONS = ("conclusive", "with_follow_up")

EVIDENCE_GATES = Table(
    "evidence_gates",
    "a model and gate",
    ("model", "gate"),
    (
        Column(
            "model",
            "text",
            "A model, `profiles`, one profile, `live_bands` or `screener_risk`.",
        ),
        Column(
            "gate",
            "text",
            "What has to be shown; `release` sums up whether it could be released.",
            allowed=(*GATES, RELEASE),
        ),
        Column("status", "text", "Missing evidence is no_evidence, never met.", allowed=STATUSES),
        Column("evidence", "text", "The figures behind the status, or what is missing."),
        Column(
            "policy_lines",
            "text",
            "For a `release` that is met: what to add to policy.toml.",
            nullable=True,
        ),
        FIT_STATUS.optional(),
    ),
)


def _gain(name: str, title: str) -> tuple[Column, ...]:
    columns = (
        share(f"{name}_baseline", f"The baseline's held-out {title}."),
        share(name, f"The model's held-out {title}."),
        Column(f"{name}_gain", "number", f"The improvement in {title}; above 0 is better."),
        Column(f"{name}_gain_lower", "number", "The lower end of its interval."),
        Column(f"{name}_gain_upper", "number", "The upper end."),
    )
    return tuple(
        column.using("outcome_pack_b", "p_below_p25").using("fit_a2.persons", "mean")
        for column in columns
    )


VALIDITY = Table(
    "evidence_gates.external_validity",
    "a model, a population of children and a baseline",
    ("model", "population", "baseline"),
    (
        MODEL,
        Column(
            "population",
            "text",
            "Pack B's conclusive children, alone or with its follow_up children.",
            allowed=POPULATIONS,
        ),
        Column(
            "baseline",
            "text",
            "The score to improve on; t1b and t1c stand for A2 with their speeds.",
            allowed=("m0", "a2", "t1b", "t1c"),
        ),
        count("n", "Person-administrations."),
        count("n_students", "Children."),
        count("n_schools", "Schools."),
        *_gain("brier", "Brier score"),
        *_gain("auc", "AUC"),
        FIT_STATUS,
    ),
)

_GROUP = (
    Column("grouping", "text", "school_id, or a column named in responses.subgroups."),
    Column("group", "text", "The school or subgroup."),
)


def _against_the_rest(rate: str, *source: str) -> tuple[Column, ...]:
    ratio = {
        "ratio": f"The {rate} rate over the rest's, given term and A2 quintile.",
        "lower": "The lower end of its credible interval; blank without a comparison.",
        "upper": "The upper end.",
    }
    return (
        *(
            Column(name, "number", meaning, nullable=True, minimum=0)
            .using(*source)
            .using("fit_a2.persons", "mean")
            for name, meaning in ratio.items()
        ),
        Column("credibly_over", "boolean", "Whether the lower end is over the policy's limit."),
        Column(
            "status",
            "text",
            "met if the upper end is within the limit, not_met if the lower end is over it, and "
            "no_evidence for a group too small to tell.",
            allowed=STATUSES,
        ),
    )


FAIRNESS = Table(
    "evidence_gates.fairness",
    "a school or subgroup",
    ("grouping", "group"),
    (
        *_GROUP,
        count("n_students", "Children with a profile."),
        count("n", "Their person-administrations."),
        count("n_adverse", "Those with an adverse profile in any family."),
        share("adverse_rate", "n_adverse over n.").using("profiles", "profile"),
        share("rapid_rate", "The share of their clean rows that rapid_j2b flags.").using(
            "profiles", "n_rapid", "n_rows"
        ),
        *_against_the_rest("adverse", "profiles", "profile"),
        FIT_STATUS,
    ),
)

BAND_FAIRNESS = Table(
    "evidence_gates.band_fairness",
    "a school or subgroup",
    ("grouping", "group"),
    (
        *_GROUP,
        count("n_students", "Children with a live band."),
        count("n", "Their person-administrations."),
        count("n_at_risk", "Those banded high_risk or moderate_risk."),
        share("at_risk_rate", "n_at_risk over n.").using("live_bands", "band"),
        *_against_the_rest("at-risk", "live_bands", "band"),
        FIT_STATUS.optional(),
    ),
)

PROFILE_RATES = Table(
    "evidence_gates.profile_rates",
    "a school or subgroup, and a profile",
    ("grouping", "group", "profile"),
    (
        *_GROUP,
        replace(PROFILE, derived_from=()),
        count("n", "The group's labels that are this profile."),
        count("n_total", "All its labels: one for each person-administration and family."),
        share("share", "n over n_total.").using("profiles", "profile"),
        *WORDING,
        FIT_STATUS,
    ),
    dictionary_encoded=True,
)

_TERM_PAIR = (
    Column("first_term", "text", "The earlier term."),
    Column("second_term", "text", "The later term."),
    count("n", "Children with clean rows in both."),
)

STABILITY = Table(
    "evidence_gates.stability",
    "a model, a speed and a pair of terms",
    ("model", "trait", "first_term", "second_term"),
    (
        MODEL,
        Column("trait", "text", "pooled or a family."),
        *_TERM_PAIR,
        Column("correlation", "number", "Pearson's r of the estimates.", minimum=-1, maximum=1),
        Column("lower", "number", "The lower end of its 95% interval."),
        Column("upper", "number", "The upper end."),
        FIT_STATUS,
    ),
)

PROFILE_STABILITY = Table(
    "evidence_gates.profile_stability",
    "a family and a pair of terms",
    ("family", "first_term", "second_term"),
    (
        FAMILY,
        *_TERM_PAIR,
        share("agreement", "The share with the same profile in both.").using("profiles", "profile"),
        Column("kappa", "number", "Cohen's kappa; blank if all have one profile.", nullable=True),
        FIT_STATUS,
    ),
)

LABEL_STABILITY = Table(
    "evidence_gates.label_stability",
    "a family, an adverse profile and a pair of terms",
    ("family", "profile", "first_term", "second_term"),
    (
        FAMILY,
        replace(PROFILE, derived_from=()),
        *_TERM_PAIR,
        count("n_holders", "Those who have this profile in either."),
        Column(
            "kappa", "number", "Cohen's kappa of having it; blank if nobody does.", nullable=True
        ).using("profiles", "profile"),
        *WORDING,
        FIT_STATUS,
    ),
)

ABSENT = Table(
    "evidence_gates.absent",
    "an asset that the gates had to do without",
    ("asset",),
    (
        Column("asset", "text", "The asset; `rt-platform status` says why it is absent."),
        Column("status", "text", "Whether it is blocked or skipped."),
    ),
)
