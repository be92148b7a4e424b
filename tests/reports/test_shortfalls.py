"""A year is not sound while schools have screened far fewer children than they enrol."""

from rt_platform.reports.identifiers import readable_text
from support.direct import Direct, catalogue_of
from support.school_days import exported, roster

REPORT = "report_data_quality"


def test_a_school_that_screened_one_child_is_counted_and_not_named(tmp_path):
    rows, site = exported(), Direct.empty(tmp_path)
    site.catalogue = catalogue_of(REPORT)
    site.deliver("roster/2025/roster.csv", roster())
    site.deliver(
        "responses/2025-T3/a.csv", rows[rows["student_id"].isin(roster()["student_id"][24:])]
    )
    site.settle()

    (state,) = site.resolver.states([REPORT])
    text = readable_text(state.version.file("page.html").read_text())
    assert "SCH-001" not in text and "The data are sound" not in text
    assert "schools has screened far fewer children than are enrolled (Term 3)" in text
