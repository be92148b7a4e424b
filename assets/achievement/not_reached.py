"""The assets on items that children never reached. Neither reads a response time."""

from rt_platform.achievement.credit import ASSESSED_POLICY, CONTINUOUS_POLICY
from rt_platform.achievement.not_reached import tables
from rt_platform.achievement.not_reached.reach import item_reach
from rt_platform.assets.achievement.rows import read_responses
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result, Skip
from rt_platform.engine.graph.recipe import Inputs, Read, Recipe

_REACH_POLICY = (*ASSESSED_POLICY, "responses.blank_rows")
_RESPONSES = read_responses("item_id", "position")


def _build_reach(inputs: Inputs) -> Result:
    children, probes = item_reach(inputs.table("responses"), inputs.policy)
    if children.empty:
        raise Skip("No child reached an item outside the practice screens and speed anchors.")
    return Result({"item_reach": children, "item_reach.probes": probes})


def _build_scores(inputs: Inputs) -> Result:
    from rt_platform.achievement.not_reached.scores import not_reached_scores

    made = not_reached_scores(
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


RECIPES = (
    Recipe(
        name="item_reach",
        group="achievement",
        scope=Scope.TERM,
        description=(
            "Items scorable, omitted and not reached, for each person-administration and probe."
        ),
        tables=(tables.ITEM_REACH, tables.ITEM_REACH_PROBES),
        build=_build_reach,
        reads=(_RESPONSES,),
        policy=(*_REACH_POLICY, *CONTINUOUS_POLICY, "probes.*.items"),
    ),
    Recipe(
        name="not_reached_scores",
        group="achievement",
        scope=Scope.COHORT,
        description=(
            "A 2PL score for each person-administration, probe and treatment of not-reached "
            "items. The three are a sensitivity analysis; none is the score."
        ),
        tables=(tables.NOT_REACHED_SCORES, tables.NOT_REACHED_PROBES, tables.NOT_REACHED_ITEMS),
        build=_build_scores,
        reads=(_RESPONSES, Read("item_reach.probes")),
        policy=(*_REACH_POLICY, "not_reached"),
    ),
)
