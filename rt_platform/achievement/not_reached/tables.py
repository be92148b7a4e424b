"""The tables of items reached and of the three not-reached scores."""

from rt_platform.base.schema.columns import (
    FAMILY,
    PROBE,
    STUDENT_ID,
    TERM,
    YEAR_LEVEL,
    count,
    share,
)
from rt_platform.base.schema.table import Column, Table

METHODS = ("ignorable", "latent_regression", "imputation")

# Why a probe gets counts only. Under the first four, not-reached items cannot even be counted.
COUNTS_ONLY = {
    "no_item_count": "the policy gives the probe no `items`",
    "no_position": "a reached row has no `position`",
    "more_than_items": "a child's rows or positions run past the probe's `items`",
    "repeated_position": "a child has two items at one position",
    "order_varies": "children saw the items in different orders",
    "not_binary": "the probe is scored with partial credit, and the 2PL needs right or wrong",
    "too_little_data": "fewer than two children, or fewer than two items, have a score",
}

METHOD = Column("method", "text", "How not-reached items are treated.", allowed=METHODS)
_ITEMS = Column(
    "items", "integer", "Items that the policy says each child is offered.", True, minimum=1
)
_N_OMITTED = count("n_omitted", "Items passed over before the last one reached.").optional()
_N_NOT_REACHED = count("n_not_reached", "Items after the last one reached.")
_PROBE_SUMMARY = (
    count("n_students", "Children who reached an item of the probe."),
    share("completion_rate", "The share of them who reached its last item."),
    share("trailing_rate", "Not-reached items over items offered."),
    Column(
        "counts_only",
        "text",
        "Why the probe gets no not-reached scores; blank where it does.",
        nullable=True,
        allowed=tuple(COUNTS_ONLY),
    ),
)

ITEM_REACH = Table(
    "item_reach",
    grain="a person-administration and a probe in which the child reached an item",
    key=("year_level", "student_id", "probe"),
    columns=(
        YEAR_LEVEL,
        STUDENT_ID,
        PROBE,
        FAMILY,
        _ITEMS,
        count("n_reached", "Items attempted or timed out.").using("responses", "is_attempted"),
        count("n_scorable", "Attempted items with a score.").using("responses", "score"),
        _N_OMITTED.using("responses", "position", "is_attempted"),
        _N_NOT_REACHED.optional().using("responses", "position", "is_attempted"),
        share("trailing_rate", "Not-reached items over `items`.").using("responses", "position"),
        share("valid_rate", "Scorable rows over `items`.").using("responses", "score"),
    ),
)

ITEM_REACH_PROBES = Table(
    "item_reach.probes",
    grain="a year level and probe",
    key=("year_level", "probe"),
    columns=(
        YEAR_LEVEL,
        PROBE,
        FAMILY,
        _ITEMS,
        count("n_scorable", "Attempted items with a score."),
        _N_OMITTED,
        _N_NOT_REACHED.optional(),
        *_PROBE_SUMMARY,
    ),
)

NOT_REACHED_SCORES = Table(
    "not_reached_scores",
    grain="a person-administration, probe and method",
    key=("term", "student_id", "probe", "method"),
    columns=(
        TERM,
        STUDENT_ID,
        PROBE,
        METHOD,
        _N_NOT_REACHED,
        Column("theta", "number", "The EAP score; the population has mean 0 and SD 1.").using(
            "responses", "score", "position"
        ),
        Column("se", "number", "Its posterior standard deviation.", minimum=0).using(
            "responses", "score", "position"
        ),
    ),
    dictionary_encoded=True,
)

NOT_REACHED_PROBES = Table(
    "not_reached_scores.probes",
    grain="a term and probe",
    key=("term", "probe"),
    columns=(
        TERM,
        PROBE,
        _ITEMS,
        *_PROBE_SUMMARY,
        count("n_items_left_out", "Items without a single score, which no method uses.").optional(),
    ),
)

NOT_REACHED_ITEMS = Table(
    "not_reached_scores.items",
    grain="a position of a scored probe in a term",
    key=("term", "probe", "position"),
    columns=(
        TERM,
        PROBE,
        Column("position", "integer", "The item's place in the probe, from 1.", minimum=1),
        Column("item_id", "text", "The item; blank if no delivered row names it.", nullable=True),
        count("n", "Scores of the item in the whole cohort."),
        Column("left_out", "boolean", "Whether no method uses the item, as it has no score."),
        Column("slope", "number", "The 2PL slope, with missing items ignored.", nullable=True),
        Column("intercept", "number", "The log odds of success at θ = 0.", nullable=True),
    ),
)
