"""The tables of predictive checks, sensitivity analyses and comparisons."""

from dataclasses import replace

from rt_platform.analysis.profiles.wording import CHECKED_PROFILES
from rt_platform.base.schema.columns import (
    FAMILY,
    FIT_STATUS,
    ITEM_ID,
    MODEL,
    PROBE,
    STUDENT_ID,
    TERM,
    USE,
    count,
    share,
)
from rt_platform.base.schema.table import Column, Table
from rt_platform.sampling.tables import diagnostics_table

STATISTICS = {
    "accuracy": "the share correct",
    "fastest_5": "the share in the family's fastest 5% of times, allowing for the item",
    "fastest_25": "likewise its fastest 25%",
    "slowest_25": "its slowest 25%",
    "slowest_5": "its slowest 5%",
    "rapid_j2a": "the share under the legacy flag",
    "rapid_j2b": "the share under the J2b flag",
    "rapid_j3": "the share under the J3 flag",
    "rapid_pattern": "the share of person-administrations with a rapid pattern",
    **{f"profile_{name}": f"the share that are {name}" for name in CHECKED_PROFILES},
}

TRAIT = Column("trait", "text", "theta, pooled or a family.")


def _correlation(name: str, meaning: str) -> Column:
    return Column(name, "number", meaning, nullable=True, minimum=-1, maximum=1)


def predictive_checks_table(model: str) -> Table:
    """The declaration of `predictive_checks_<model>`."""
    items = f"fit_{model}.items"
    return Table(
        f"predictive_checks_{model}",
        "a statistic of a family, probe or item",
        ("level", "family", "probe", "item_id", "statistic"),
        (
            Column("level", "text", "What the row covers.", allowed=("family", "probe", "item")),
            FAMILY,
            PROBE.optional(),
            ITEM_ID.optional(),
            Column(
                "statistic",
                "text",
                "; ".join(f"{name}: {meaning}" for name, meaning in STATISTICS.items()) + ".",
                allowed=tuple(STATISTICS),
            ),
            count("n", "Responses behind it, or person-administrations for a pattern or profile."),
            share("observed", "Its value in the data.").using("rounding_bounds", "rt_sec", "score"),
            share("replicated", "Its mean over the replicates.").using(items, "mean"),
            share("lower", "The lower end of the replicates' interval.").using(items, "mean"),
            share("upper", "The upper end of that interval.").using(items, "mean"),
            share("p_value", "The share of replicates above the data, ties counting half."),
            Column(
                "passed",
                "boolean",
                "False if outside the interval and beyond the tolerance. "
                "Only family rows judge the model: some of many items fail by chance.",
            ),
            FIT_STATUS,
        ),
    )


CORRELATION_KEY = ("model", "trait", "against")
CORRELATION_COLUMNS = (
    MODEL,
    TRAIT,
    Column("against", "text", "The measure that the trait's estimates are correlated with."),
    count("n", "Person-administrations with both."),
    _correlation("correlation", "Pearson's r; blank for a constant or under four students."),
    _correlation("lower", "The lower end of its 95% interval, counting each student once."),
    _correlation("upper", "The upper end of that interval."),
    FIT_STATUS,
)

SPEED_COMPARISONS = Table(
    "speed_comparisons",
    "a model's speed and a measure that it is compared with",
    CORRELATION_KEY,
    (
        Column(
            "comparison",
            "text",
            "The question that the row answers.",
            allowed=("fixed_effects", "family_vs_pooled", "family_vs_family", "behaviour"),
        ),
        *CORRELATION_COLUMNS,
    ),
)

ABSENT_MODELS = Table(
    "speed_comparisons.absent",
    "a model left out of the comparisons",
    ("model",),
    (
        MODEL,
        Column("status", "text", "Whether its fit is blocked or skipped."),
        Column("reason", "text", "Why."),
    ),
)

COMPONENT = count(
    "component", "The linked set of persons and items, largest first. Compare only within one."
)

T1_FE = Table(
    "fit_t1_fe",
    "a scalar parameter",
    ("parameter",),
    (
        Column("parameter", "text", "beta0, sigma_beta, sd_person[pooled] or sigma_rt[pooled]."),
        Column(
            "mean", "number", "Its least-squares value; blank if the data give none.", nullable=True
        ).using("clean_rt_rows", "rt_sec"),
    ),
)

T1_FE_PERSONS = Table(
    "fit_t1_fe.persons",
    "a person-administration",
    ("student_id", "term", "trait"),
    (
        STUDENT_ID,
        TERM,
        TRAIT,
        Column("mean", "number", "Speed in log seconds, unshrunk; higher is faster.").using(
            "clean_rt_rows", "rt_sec"
        ),
        Column("sd", "number", "Its standard error, taking items as known.", nullable=True),
        count("n_rows", "Clean rows behind it."),
        COMPONENT,
        USE,
    ),
)

T1_FE_ITEMS = Table(
    "fit_t1_fe.items",
    "an item",
    ("probe", "item_id", "parameter"),
    (
        PROBE,
        ITEM_ID,
        Column("parameter", "text", "beta, the time intensity.", allowed=("beta",)),
        Column("mean", "number", "Its least-squares value, centred on the mean item.").using(
            "clean_rt_rows", "rt_sec"
        ),
        Column("sd", "number", "Its standard error, taking persons as known.", nullable=True),
        count("n_rows", "Clean rows behind it."),
        COMPONENT,
    ),
)

_CONVENTION = Column("convention", "text", "The rounding convention under which T1c was fitted.")


def _log_seconds(name: str, meaning: str) -> Column:
    column = Column(name, "number", f"{meaning}, in log seconds.", nullable=True, minimum=0)
    return column.using("clean_rt_rows", "rt_sec")


ROUNDING = Table(
    "rounding_sensitivity",
    "a rounding convention and family, set against the policy's convention",
    ("convention", "family"),
    (
        _CONVENTION,
        FAMILY,
        Column("is_baseline", "boolean", "Whether this is the policy's convention."),
        count("n", "Person-administrations with rows in the family."),
        _log_seconds("speed_sd", "The SD of their speeds"),
        _correlation("correlation", "The correlation of their speeds with the baseline's."),
        _log_seconds("mean_abs_shift", "How far a speed moves on average"),
        _log_seconds("max_abs_shift", "The furthest that a speed moves"),
        share("flag_changed", "The share of responses whose J3 flag changes."),
        share("audit_cohort_changed", "The share of children who join or leave an audit cohort."),
        share("profile_changed", "The share of children whose profile changes."),
        FIT_STATUS,
    ),
)

ROUNDING_LABELS = Table(
    "rounding_sensitivity.labels",
    "a rounding convention, family and label",
    ("convention", "family", "kind", "label"),
    (
        _CONVENTION,
        FAMILY,
        Column("kind", "text", "The kind of label.", allowed=("flag", "audit_cohort", "profile")),
        Column("label", "text", "The flag, audit cohort or profile."),
        count("n", "Person-administrations that have it; responses, for a flag."),
        count("n_gained", "Those that lack it under the policy's convention."),
        count("n_lost", "Those that have it under the policy's convention and not under this."),
        FIT_STATUS,
    ),
)

_DIAGNOSTICS = diagnostics_table(ROUNDING.name)
ROUNDING_DIAGNOSTICS = replace(
    _DIAGNOSTICS,
    grain="a rounding convention's fit, even a failed one",
    key=("convention",),
    columns=(_CONVENTION, *_DIAGNOSTICS.columns),
)

TEMPORAL = Table(
    "temporal_generalisation",
    "a term and family, scored from the other terms' calibration and set against the full fit",
    ("term", "family"),
    (
        TERM,
        FAMILY,
        count("n", "Person-administrations with rows in the family."),
        count("n_scored", "Those on probes whose items the other terms also had."),
        _correlation("correlation", "The correlation of their speeds with the full fit's."),
        replace(_log_seconds("mean_shift", "How much faster they look on average"), minimum=None),
        _log_seconds("mean_abs_shift", "How far a speed moves on average"),
        share("flag_rate", "The share of responses under the other terms' J2b thresholds."),
        share("flag_rate_full", "The share under the cohort's own thresholds."),
        share("flag_changed", "The share of responses whose J2b flag changes."),
        share("profile_changed", "The share of those scored whose profile changes.").optional(),
        FIT_STATUS,
    ),
)

TEMPORAL_DIAGNOSTICS = replace(
    diagnostics_table(TEMPORAL.name),
    grain="the fit without one term, even a failed one",
    key=("term",),
    columns=(TERM, *_DIAGNOSTICS.columns),
)

MODEL_COMPARISON = Table(
    "model_comparison",
    "a published model",
    ("model",),
    (
        MODEL,
        count("n", "Person-administrations whose times and scores are predicted."),
        Column(
            "elpd",
            "number",
            "Their expected log predictive density as new children, with traits integrated out.",
        ).using("rounding_bounds", "rt_lower", "rt_upper", "score"),
        Column("optimism", "number", "What was taken off for their part in the fit.", minimum=0),
        Column("gain", "number", "Its elpd less that of the simplest model."),
        Column("gain_se", "number", "The standard error of that gain.", minimum=0),
        Column("behind", "number", "The highest elpd less its own.", minimum=0),
        Column("behind_se", "number", "The standard error of that gap.", minimum=0),
        Column(
            "preferred",
            "boolean",
            "True for the simplest model that is behind by at most 2 standard errors, or by 4.",
        ),
        FIT_STATUS,
    ),
)
