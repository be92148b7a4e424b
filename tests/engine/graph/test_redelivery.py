"""A replaced file does not lose children in silence."""

import io
import zipfile

import pandas as pd
import pytest

from support.direct import NORTH
from support.terms import child, export

ACCEPTED = {"file": "2025-T3/north.csv", "keeps": 30, "reason": "Moved", "approved_by": "Office"}


def test_a_file_cut_at_a_line_end_blocks_until_the_policy_accepts_that_loss(site):
    site.deliver(NORTH, export().iloc[: 30 * 8])

    for _ in range(2):
        (blocked,) = site.settle()
        assert "2025-T3/north.csv had 40 children, and its replacement keeps 30" in blocked
    assert site.command("export", "responses").exit_code == 1
    assert len(site.children("responses", stale_ok=True)) == 40
    assert site.command("history", "responses").stdout.count("current from") == 1

    site.change_policy("redelivery.accepted", [ACCEPTED])
    assert site.settle() == []
    assert len(site.children()) == 30
    assert "accepted" in site.actions()

    site.deliver(NORTH, export().iloc[: 20 * 8])
    assert "keeps 20" in site.settle()[0]


def test_a_cut_file_under_a_new_name_blocks_too(site):
    (site.root / "inbox" / NORTH).unlink()
    site.deliver("responses/2025-T3/north (1).csv", export().iloc[: 30 * 8])

    assert "keeps 30" in site.settle()[0]


@pytest.mark.parametrize("change", ["a few leave", "split", "another school", "withdrawn"])
def test_children_who_are_accounted_for_are_not_lost(site, change):
    rows = export()
    site.deliver(NORTH, rows.iloc[: (36 if change == "a few leave" else 30) * 8])
    if change == "split":
        site.deliver("responses/2025-T3/rest.csv", rows.iloc[30 * 8 :])
    if change == "another school":
        (site.root / "inbox" / NORTH).unlink()
        site.deliver("responses/2025-T3/south.csv", export(range(50, 90)))
    if change == "withdrawn":
        site.withdraw(*map(child, range(30, 40)))

    assert site.settle() == []


def test_late_children_who_were_taken_in_by_reopening_are_not_lost(site):
    site.close("2025-T3")
    site.deliver("responses/2025-T3/late.csv", export(range(50, 55)))
    site.settle()
    site.reopen("2025-T3")
    site.settle()
    site.close("2025-T3")
    site.deliver("responses/2025-T3/late.csv", export(range(50, 56)))

    assert site.settle() == []
    assert len(site.table("live_bands")) == 46


def zipped(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, rows in members.items():
            archive.writestr(f"{name}.csv", rows.to_csv(index=False))
    return stream.getvalue()


def test_each_member_of_an_archive_is_held_to_its_own_children_unless_it_is_set_aside(site):
    large, small = export(range(100, 160)), export(range(200, 210))
    site.deliver("responses/2025-T3/all.zip", zipped(large=large, small=small))
    site.settle()
    site.deliver("responses/2025-T3/all.zip", zipped(large=large, small=small.iloc[: 5 * 8]))

    assert "all.zip/small.csv had 10 children, and its replacement keeps 5" in site.settle()[0]

    entry = {"file": "2025-T3/all.zip/small.csv", "reason": "Cut", "approved_by": "Office"}
    site.change_policy("responses.set_aside", [entry])
    assert (site.settle(), site.table("live_bands")["band"].count()) == ([], 100)


def test_a_file_cut_across_its_children_blocks_until_that_loss_is_accepted(site):
    site.deliver(NORTH, export().query("position <= 6"))
    assert "had 320 scored rows, and its replacement keeps 240" in site.settle()[0]

    site.change_policy("redelivery.accepted", [ACCEPTED | {"keeps": 240}])
    assert site.settle() == []


def test_a_file_that_loses_a_probe_blocks(site):
    site.deliver(NORTH, pd.concat([export(), export(seed=1).assign(probe="MQ1-20")]))
    site.settle()
    site.deliver(NORTH, export())
    assert "had 80 children's probes, and its replacement keeps 40" in site.settle()[0]


def test_rows_of_a_replacement_that_are_set_aside_are_not_lost(site):
    rows = export()
    site.deliver(NORTH, rows.assign(school_id=rows["school_id"].mask(rows.index < 64, "south")))
    entry = {"school_id": "south", "reason": "Scores are dead", "approved_by": "Office"}
    site.change_policy("responses.set_aside", [entry])
    assert (site.settle(), site.table("live_bands")["band"].count()) == ([], 32)
