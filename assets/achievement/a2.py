"""The asset fit_a2."""

from dataclasses import replace
from functools import partial

from rt_platform.achievement.a2.program import PROGRAM
from rt_platform.achievement.a2.rows import a2_rows, can_be_fitted
from rt_platform.achievement.credit import CREDIT_POLICY
from rt_platform.assets.achievement.rows import read_responses
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result, Skip
from rt_platform.base.schema.table import Table
from rt_platform.engine.graph.recipe import Inputs, recipe
from rt_platform.sampling.cohort import ESTIMATED_BY, ROWS_DIGEST
from rt_platform.sampling.fitted import frozen_result
from rt_platform.sampling.tables import (
    FIT_POLICY,
    diagnostics_table,
    items_table,
    persons_table,
    summary_table,
)


def _from_scores(table: Table) -> Table:
    columns = (
        column.using("responses", "score") if column.name in ("mean", "sd") else column
        for column in table.columns
    )
    return replace(table, columns=tuple(columns))


TABLES = (
    _from_scores(summary_table("fit_a2")),
    _from_scores(persons_table("fit_a2", timed=False, extra=(ESTIMATED_BY, ROWS_DIGEST))),
    _from_scores(items_table("fit_a2")),
    diagnostics_table("fit_a2"),
)


@recipe(
    Scope.COHORT,
    *TABLES,
    reads=(read_responses("school_id", "item_id"),),
    policy=(
        *FIT_POLICY,
        *CREDIT_POLICY,
        "a2",
        "priors.term_means",
        "priors.term_mean_sd",
        "calibration.max_persons",
    ),
    code_version=3,
    program=PROGRAM,
    freezable=True,
)
def fit_a2(inputs: Inputs) -> Result:
    """The reference IRT score: Rasch with testlet effects and partial credit, on the rows that
    M0 sums, with a mean for each term. It reads no response time. A row is a scalar parameter.
    """
    from rt_platform.achievement.a2 import fitting

    rows = a2_rows(inputs.table("responses"), inputs.policy)
    if frozen := inputs.frozen:
        score = partial(fitting.score_frozen, rows, inputs.policy.priors)
        return frozen_result("fit_a2", frozen, score, inputs.last_scored)
    if not can_be_fitted(rows):
        raise Skip("A2 needs scorable responses from at least two children and on two items.")
    return fitting.fit_a2(rows, inputs.policy, inputs.scratch).result("fit_a2")
