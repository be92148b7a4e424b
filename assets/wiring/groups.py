"""Nests the groups of assets/ in a few stages, so that the lineage graph fits a laptop's screen."""

from rt_platform.base.schema.partition import Scope
from rt_platform.engine.graph.recipe import Recipe

INBOX = "inbox"
# A group that is not named here is a stage of its own.
_STAGES = {
    "contract": ("rt_contract", "monitoring"),
    "bands": ("achievement", "late_children"),
    "speed": ("speed_models", "model_checks", "context", "comparisons", "profiles", "evidence"),
}
_ONE_FOR_EACH_FIT = ("predictive_checks", "prior_sensitivity")


def ui_group(recipe: Recipe) -> str:
    if recipe.inbox and recipe.scope is Scope.YEAR:
        return INBOX  # the contract reads the roster, and the outcomes read the contract
    stage = [name for name, groups in _STAGES.items() if recipe.group in groups]
    kind = [name for name in _ONE_FOR_EACH_FIT if recipe.name.startswith(name)]
    return "/".join([*stage, recipe.group, *kind])
