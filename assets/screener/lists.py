"""The lists that schools are sent. A2's part is an asset of its own, so no list waits for a fit."""

import pandas as pd

from rt_platform.analysis.screener import lists
from rt_platform.analysis.screener.issued import with_a2
from rt_platform.analysis.screener.list_tables import SCHOOL_LISTS, SECOND_LOOKS
from rt_platform.assets.screener import issued
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result, Skip
from rt_platform.engine.graph.recipe import Inputs, Need, Read, recipe

_ISSUED = ("student_id", "school_id", "year_level", "band", "caution", "reason", "n_scorable")
_ENROLLED = ("student_id", "school_id", "year_level", "class_id", "source_file", "source_row")


@recipe(
    Scope.TERM,
    SCHOOL_LISTS,
    reads=(
        Read("live_bands", _ISSUED),
        Read("late_bands", _ISSUED, Need.TOLERANT),
        Read("roster", _ENROLLED, Need.TOLERANT),
        Read("school_lists", ("student_id", "band"), Need.TOLERANT, earlier=True),
    ),
    code_version=2,
    closable=False,
)
def school_lists(inputs: Inputs) -> Result:
    """Every enrolled or screened child, with their school, class and issued band. In a closed
    term it still takes in late children and a corrected roster. It reads no response time.
    """
    bands = pd.concat([inputs.table("live_bands"), inputs.table("late_bands")])
    roster = inputs.table("roster")
    held = pd.DataFrame(columns=["student_id", "school_id"], dtype="str")
    listed = lists.school_lists(
        bands.assign(provisional=None), roster.assign(region=None), roster, held
    )
    listed = lists.with_history(listed, inputs.table("school_lists", earlier=True))
    both = bands.merge(listed, how="left", on="student_id", suffixes=("", "_listed"))
    sources = [(entry.asset, entry.absent or "current") for entry in inputs.lineage]
    return Result(
        {"school_lists": listed},
        evidence={
            "issued": both[["band", "band_listed"]].fillna("none"),
            "unscreened": lists.unscreened(bands, roster),
            "sources": pd.DataFrame(sources, columns=["source", "status"]),
        },
        notes={"children not assessed": int(listed["not_assessed"].sum())},
    )


@recipe(
    Scope.COHORT,
    SECOND_LOOKS,
    reads=(Read("live_bands", ("student_id", "term", "band")), issued.read_a2(Need.REQUIRED)),
    policy=("screening.second_look_probability",),
    fills="school_lists",
)
def second_looks(inputs: Inputs) -> Result:
    """Whether a child's band and A2 clearly disagree. An export of school_lists has it too."""
    children = with_a2(inputs.table("live_bands"), inputs.table("fit_a2.persons")).dropna()
    if children.empty:
        raise Skip("No child has both a live band and an A2 score.")
    probability = inputs.policy.screening.second_look_probability
    marks = pd.concat(lists.second_looks(term, probability) for _, term in children.groupby("term"))
    return Result(
        {"second_looks": children.assign(second_look=marks)},
        notes={"second looks": int(marks.sum())},
    )
