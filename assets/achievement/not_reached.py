"""The assets on items that children never reached. Neither reads a response time."""

from rt_platform.achievement.credit import ASSESSED_POLICY, CONTINUOUS_POLICY
from rt_platform.achievement.not_reached import reach, tables
from rt_platform.assets.achievement.rows import read_responses
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result, Skip
from rt_platform.engine.graph.recipe import Inputs, Read, recipe

_REACH_POLICY = (*ASSESSED_POLICY, "responses.blank_rows")
_RESPONSES = read_responses("item_id", "position")


@recipe(
    Scope.TERM,
    tables.ITEM_REACH,
    tables.ITEM_REACH_PROBES,
    reads=(_RESPONSES,),
    policy=(*_REACH_POLICY, *CONTINUOUS_POLICY, "probes.*.items"),
)
def item_reach(inputs: Inputs) -> Result:
    """Items scorable, omitted and not reached, for each person-administration and probe."""
    children, probes = reach.item_reach(inputs.table("responses"), inputs.policy)
    if children.empty:
        raise Skip("No child reached an item outside the practice screens and speed anchors.")
    return Result({"item_reach": children, "item_reach.probes": probes})


@recipe(
    Scope.COHORT,
    tables.NOT_REACHED_SCORES,
    tables.NOT_REACHED_PROBES,
    tables.NOT_REACHED_ITEMS,
    reads=(_RESPONSES, Read("item_reach.probes")),
    policy=(*_REACH_POLICY, "not_reached", "priors.term_means", "priors.term_mean_sd"),
    code_version=2,
)
def not_reached_scores(inputs: Inputs) -> Result:
    """A 2PL score for each person-administration, probe and treatment of not-reached items. The
    three are a sensitivity analysis; none is the score.
    """
    from rt_platform.achievement.not_reached import scores

    made = scores.not_reached_scores(
        inputs.table("responses"), inputs.table("item_reach.probes"), inputs.policy
    )
    reasons = made.probes.dropna(subset="counts_only").groupby("counts_only")["probe"].unique()
    return Result(
        {
            "not_reached_scores": made.scores,
            "not_reached_scores.probes": made.probes,
            "not_reached_scores.items": made.items,
        },
        notes={
            f"counts only, as {tables.COUNTS_ONLY[reason]}": ", ".join(sorted(probes))
            for reason, probes in reasons.items()
        },
    )
