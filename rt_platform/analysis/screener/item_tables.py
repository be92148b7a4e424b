"""The tables on how each item behaves."""

from rt_platform.achievement import item_statistics
from rt_platform.base.schema.columns import ITEM_ID, PROBE, TERM, count, share, statistic
from rt_platform.base.schema.table import Column, Table

WRONG_KEY, POSSIBLE_BIAS = FLAGS = (item_statistics.WRONG_KEY, "possible_bias")
NEGLIGIBLE, MODERATE, LARGE = SIZES = ("negligible", "moderate", "large")


def _from_scores(name: str, meaning: str, *, may_be_infinite: bool = False) -> Column:
    column = Column(name, "number", meaning, nullable=True, may_be_infinite=may_be_infinite)
    return column.using("responses", "score")


_GROUPING = Column("grouping", "text", "A column named in responses.subgroups.")

ITEM_ANALYSIS = Table(
    "item_analysis",
    grain="an item in a term",
    key=("term", "probe", "item_id"),
    columns=(
        TERM,
        PROBE,
        ITEM_ID,
        count("n", "Children who reached the item and have a score on it."),
        share("p_correct", "Their mean credit.").using("responses", "score"),
        _from_scores("r_rest", "Its correlation with the child's accuracy on their other items."),
        _from_scores("infit", "Observed over expected squared residuals under A2's model; 1 fits."),
        statistic("median_position", "Its median place in the probe.").using(
            "responses", "position"
        ),
        _from_scores("difficulty", "Its difficulty in this term, in logits about the mean item."),
        _from_scores("difficulty_se", "The standard error of that difficulty."),
        Column(
            "flag",
            "text",
            "Blank if the item looks sound. possible_bias is for the whole cohort; see .dif.",
            nullable=True,
            allowed=FLAGS,
        ).using("responses", "score"),
    ),
)

ITEM_DIF = Table(
    "item_analysis.dif",
    grain="an item and subgroup, over all of the cohort's terms",
    key=("grouping", "subgroup", "probe", "item_id"),
    columns=(
        _GROUPING,
        Column("subgroup", "text", "One of that column's values."),
        Column("reference", "text", "Its commonest value, with which the subgroup is compared."),
        PROBE,
        ITEM_ID,
        count("n", "The subgroup's scores on the item, in schools that have both groups."),
        count("n_reference", "The reference group's."),
        _from_scores(
            "delta",
            "−2.35 times the Mantel-Haenszel log odds ratio. Below 0, the item is harder for the "
            "subgroup than for schoolmates of like achievement.",
            may_be_infinite=True,
        ),
        _from_scores("delta_lower", "The lower end of its 95% interval."),
        _from_scores("delta_upper", "The upper end."),
        share("q_value", "The test's p value, adjusted for the number of comparisons."),
        Column("size", "text", "The ETS class; negligible unless significant.", allowed=SIZES),
    ),
)

ITEM_GROUPINGS = Table(
    "item_analysis.groupings",
    grain="a column named in responses.subgroups",
    key=("grouping",),
    columns=(
        _GROUPING,
        count("n_compared", "Its rows in item_analysis.dif."),
        Column("reason", "text", "Why there are none.", nullable=True),
    ),
)
