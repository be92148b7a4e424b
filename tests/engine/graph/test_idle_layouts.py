"""A mistyped `files` is named, and the layout of a school that has yet to deliver is not."""

import pytest

from rt_platform.engine.graph.overview import reminders
from support.direct import NORTH, Direct
from support.terms import export


def said(site, *patterns):
    site.change_policy("responses.layouts", [{"files": pattern} for pattern in patterns])
    return " ".join(reminders(site.resolver))


@pytest.mark.parametrize(
    ("pattern", "is_named"),
    [
        ("riversde", True),
        ("Rivreside", True),
        (r"(?P<school_id>riverside)_year\d", True),
        ("riverside", False),
        ("riverside year 2", False),
        ("hillside", False),
        ("2025-T4/riverside", False),
        ("westwood", False),
    ],
)
def test_a_pattern_that_nearly_matches_a_file_is_named(tmp_path, pattern, is_named):
    site = Direct.empty(tmp_path)
    site.deliver("responses/2025-T3/Riverside Year 1.csv", export())
    site.deliver("responses/2025-T3/eastwood.csv", export([50, 51]))
    assert ("nearly matches 2025-T3/Riverside Year 1.csv" in said(site, pattern)) is is_named
    assert bool(said(site, pattern)) is is_named


def test_any_idle_pattern_is_named_once_every_school_has_delivered(site):
    columns = ["student_id", "school_id", "year_level"]
    site.deliver("roster/2025/north.csv", export()[columns].drop_duplicates())
    other = site.deliver("roster/2025/b.csv", export([50], school="norths")[columns].head(1))
    site.settle()
    assert said(site, "norths", "hill") == ""

    other.unlink()
    site.settle()
    assert "layout 2 of [[responses.layouts]]" in said(site, "north", "hill")
    assert "every school on the roster has delivered" in site.command("status").output

    site.settle()
    site.close("2025-T3")
    (site.root / "inbox" / NORTH).unlink()
    assert said(site, "north") == ""
