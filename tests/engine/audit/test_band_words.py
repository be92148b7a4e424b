"""`explain` says why a child has no band, and which attempt counted."""

from dataclasses import replace

import pandas as pd

from rt_platform.simulation.school_days import TIDY
from support.direct import Direct
from support.school_days import APPROVED, exported, roster


def test_each_child_is_given_a_reason(tmp_path):
    rows, ids = exported(days=replace(TIDY, stopped_classes=1)), roster()["student_id"]
    stopped, resat, aside = ids[0], ids[30], ids[149]
    crash = rows.query("student_id == @resat and probe == 'AADD' and position == 1")
    entry = {"school_id": "SCH-006"} | APPROVED
    site = Direct.empty(tmp_path, {"responses": {"set_aside": [entry]}})
    site.deliver("roster/2025/roster.csv", roster())
    site.deliver("responses/2025-T3/a.csv", pd.concat([rows, crash.assign(attempt=2, score=1)]))
    site.settle()

    def said(child):
        return " ".join(site.command("explain", child).stdout.split())

    assert "no band. The child must sit again" in said(stopped)
    assert "AADD: stopped for the whole group" in said(stopped)
    assert "AADD: attempt 1 counts, as it is the latest that was not cut short" in said(resat)
    assert "The band is provisional" in said(resat)
    assert "no band. The child sat, but the policy sets their rows aside" in said(aside)
