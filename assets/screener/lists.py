"""The lists that schools are sent."""

from pathlib import PurePosixPath

import pandas as pd

from rt_platform.achievement.reissue import with_late
from rt_platform.analysis.screener import lists
from rt_platform.analysis.screener.list_tables import (
    FROM_M0,
    SCHOOL_LISTS,
    SCHOOL_WORKBOOKS,
    STATUSES,
)
from rt_platform.assets import release
from rt_platform.assets.enrolments import ENROLMENT_POLICY, enrolment_reads, read_enrolled
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result
from rt_platform.engine.graph.recipe import Inputs, Need, Read, recipe
from rt_platform.reports.screener.workbook_folder import keep_workbooks

_ISSUED = ("student_id", "school_id", "year_level", "band", "caution", "reason", "provisional")
_WHY_HELD = {"responses": "set_aside_reason", "late_responses": "fault"}


@recipe(
    Scope.TERM,
    SCHOOL_LISTS,
    reads=(
        Read("live_bands", _ISSUED),
        Read("late_bands", _ISSUED, Need.LAST_GOOD),
        *(Read(f"{a}.files", ("source_file", why), Need.LAST_GOOD) for a, why in _WHY_HELD.items()),
        *(Read(f"{asset}.held", ("source_file",), Need.LAST_GOOD) for asset in _WHY_HELD),
        # So that a run of the lists alone tells of a late file that is held.
        Read("late_files", ("source_file",), Need.TOLERANT),
        *enrolment_reads("source_file", "source_row"),
        Read("school_lists", ("student_id", "band"), Need.LAST_GOOD, earlier=True),
        *release.LIST_READS,
    ),
    policy=ENROLMENT_POLICY,
    code_version=3,
    closable=False,
)
def school_lists(inputs: Inputs) -> Result:
    """Every child who was enrolled or screened in the term, with their school, class, band and
    earlier bands. In a closed term it still takes in late children and a corrected roster. It
    reads no response time.
    """
    live = release.as_sent(inputs.table("live_bands"), inputs.table("released_bands"))
    bands = with_late(live, inputs.table("late_bands").assign(band_source=FROM_M0), newest=True)
    roster = read_enrolled(inputs, [inputs.partition.key])
    listed = lists.school_lists(bands, roster, _unread_files(inputs))
    listed = lists.with_history(listed, inputs.table("school_lists", earlier=True))
    both = bands.merge(listed, how="left", on="student_id", suffixes=("", "_listed"))
    sources = {(e.asset, e.partition, e.absent or "current") for e in inputs.lineage}
    counts = listed["status"].value_counts()
    return Result(
        {"school_lists": listed},
        evidence={
            "issued": both[["band", "band_listed"]].fillna("none"),
            "unscreened": lists.unscreened(bands, roster),
            "reasons": listed.value_counts(["year_level", "reason"]).reset_index(),
            "sources": pd.DataFrame(sorted(sources), columns=["source", "partition", "status"]),
        },
        notes={f"children {s.replace('_', ' ')}": int(counts.get(s, 0)) for s in STATUSES},
    )


def _unread_files(inputs: Inputs) -> pd.Series:
    """The bare names of the files that are held or set aside, and too broken to give any id."""
    names: list[str] = []
    for asset, why in _WHY_HELD.items():
        unused = inputs.table(f"{asset}.files").dropna(subset=why)["source_file"]
        names += set(unused) - set(inputs.table(f"{asset}.held")["source_file"].unique())
    return pd.Series([PurePosixPath(name).stem for name in names], dtype="str")


@recipe(
    Scope.TERM,
    SCHOOL_WORKBOOKS,
    reads=(Read("school_lists", ("school_id",)), release.WORKBOOK_READ),
    closable=False,
    keep=keep_workbooks,
)
def school_workbooks(inputs: Inputs) -> Result:
    """A workbook for each school, in the workspace's folder `restricted/school_lists/`. Only those
    that have changed are written again. While a term is blocked, its last good sheets stay.
    """
    sizes = inputs.table("school_lists")["school_id"].value_counts(dropna=False)
    return Result({"school_workbooks": sizes.sort_index().rename("n_students").reset_index()})
