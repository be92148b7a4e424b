"""What was issued, and when."""

import json
import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from pandas.testing import assert_frame_equal

from rt_platform.base.store.records import now
from rt_platform.engine.graph.timeline import moment
from support.direct import NORTH, without
from support.terms import child, export


def redeliver(site, seed):
    """Gives a time at which the earlier delivery still stood."""
    then = now().isoformat()
    site.deliver(NORTH, export(seed=seed))
    site.settle()
    return then


def test_history_gives_each_version_its_time_its_reason_and_its_exports(site):
    first = site.export("live_bands")
    site.change_policy("bands.high_risk_percentile", 20)
    site.settle()
    site.set_policy({})
    site.settle()

    entries = json.loads(site.command("history", "live_bands", "--json").stdout)

    assert [entry["why"] for entry in entries] == [
        "the first version",
        "policy key bands changed",
        "policy key bands changed; it came back",
    ]
    assert [len(entry["exported"]) for entry in entries] == [1, 0, 0]
    assert [entry["until"] for entry in entries] == [*(e["since"] for e in entries[1:]), None]
    assert entries[0]["version"] == entries[2]["version"]
    shown = re.findall(r"current from (\S+?),? ", site.command("history", "live_bands").stdout)
    assert site.export("live_bands", "--as-of", shown[-1]).equals(first)


def test_a_table_as_it_stood_lacks_only_children_who_have_since_withdrawn(site):
    issued = site.export("live_bands")
    then = redeliver(site, seed=1)
    site.withdraw(child(7))

    for step in (lambda: None, site.settle, lambda: site.command("prune")):
        step()
        assert_frame_equal(site.export("live_bands", "--as-of", then), without(issued, child(7)))
    assert site.command("verify").exit_code == 0


def test_a_pruned_version_is_never_answered_for_by_another(site):
    site.export("live_bands")
    redeliver(site, seed=1)
    unexported = redeliver(site, seed=2)
    site.command("prune")

    refused = site.command("export", "live_bands", "--as-of", unexported)

    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "(pruned)" in site.command("history", "live_bands").stdout
    assert "no version" in site.command("export", "live_bands", "--as-of", "2001-01-01").stderr


def test_late_children_and_removed_terms_stand_only_while_they_did(site):
    site.close("2025-T3")
    late = site.deliver("responses/2025-T3/late.csv", export(range(50, 55)))
    other = site.deliver("responses/2025-T4/north.csv", export(range(60, 70)))
    times = [now()]
    for change in (lambda: None, late.unlink, other.unlink):
        change()
        site.settle()
        times.append(now())

    sizes = [len(site.export("live_bands", "--as-of", at.isoformat())) for at in times]

    assert sizes == [40, 55, 50, 40]


def test_diff_spans_two_times_and_leads_with_the_bands_that_changed(site):
    issued = site.table("live_bands")
    start = redeliver(site, seed=1)
    n_changed = (issued["band"] != site.table("live_bands")["band"]).sum()
    end = redeliver(site, seed=2)

    summary, _, *cells = site.command(
        "diff", "live_bands", "--from", start, "--to", end
    ).stdout.splitlines()

    assert summary.startswith(f"live_bands 2025-T3: {n_changed} bands changed")
    assert [" band " in line for line in cells[: n_changed + 1]] == [True] * n_changed + [False]
    assert site.command("diff", "live_bands", "--from", end, "--to", start).exit_code == 1


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("2025-10-01", "2025-10-01T13:59:59.999999"),
        ("2025-10-01T09:30", "2025-09-30T23:30"),
        ("2025-10-01 09:30Z", "2025-10-01T09:30"),
    ],
)
def test_a_day_is_its_end_in_the_schools_time_zone(text, utc):
    expected = datetime.fromisoformat(utc).replace(tzinfo=UTC)

    assert moment(text, ZoneInfo("Australia/Melbourne")) == expected


def test_a_day_first_date_is_refused(site):
    assert "year first" in site.command("export", "live_bands", "--as-of", "1/10/2025").stderr
