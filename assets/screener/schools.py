"""The counts that a director reads, school by school."""

from rt_platform.analysis.screener import schools
from rt_platform.analysis.screener.school_tables import N_INCOMPLETE, N_SCHOOLS, SCHOOL_SUMMARY
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result, Skip
from rt_platform.engine.graph.recipe import Inputs, Read, recipe

_LISTED = ("school_id", "region", "year_level", "status", "band", "band_before", "provisional")


@recipe(Scope.TERM, SCHOOL_SUMMARY, reads=(Read("school_lists", _LISTED),), closable=False)
def school_summary(inputs: Inputs) -> Result:
    """Each school's children in each year level: enrolled, screened, to sit again, at risk, and
    still at risk. The page of schools under restricted/reports/ is drawn from it.
    """
    listed = inputs.table("school_lists")
    summary = schools.school_summary(listed)
    if summary.empty:
        raise Skip("no export or roster names a school.")
    return Result(
        {"school_summary": summary},
        notes={
            N_SCHOOLS: summary["school_id"].nunique(),
            N_INCOMPLETE: summary.loc[schools.is_incomplete(summary), "school_id"].nunique(),
            "children with no school": int(listed["school_id"].isna().sum()),
        },
    )
