import pandas as pd
import pytest

from rt_platform.achievement.not_reached.reach import item_reach
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.result import Skip
from support.achievement import Bench, responses, sitting
from support.workspaces import Site

COUNTS = ["n_scorable", "n_omitted", "n_not_reached"]


def reach_of(*sittings, **policy):
    children, probes = item_reach(responses(*sittings), Policy(**policy))
    return children.set_index("student_id"), probes.iloc[0]


def test_not_reached_follows_the_last_attempt_whether_rows_are_blank_or_absent():
    blank = sitting("blank", "AADD", [1, None, 0, 1, None, None])
    children, _ = reach_of(blank, blank.dropna().assign(student_id="absent"))
    assert children[COUNTS].to_numpy().tolist() == [[3, 1, 26]] * 2
    assert children.loc["blank", ["valid_rate", "trailing_rate"]].tolist() == [3 / 30, 26 / 30]


def test_a_blank_row_was_reached_where_blanks_are_time_outs():
    rows = sitting("a", "AADD", [1, None, 0, None])
    children, _ = reach_of(rows, responses={"blank_rows": "timed_out"})
    assert children.loc["a", COUNTS].tolist() == [2, 0, 26]


@pytest.mark.parametrize("first_position", [1, 3])
def test_practice_screens_take_no_items_place_however_they_are_numbered(first_position):
    practice = sitting("a", "AADD", [1, 1], is_practice=True, item_id=["p1", "p2"])
    items = sitting("a", "AADD", [1] * 30, position=range(first_position, first_position + 30))
    children, probe = reach_of(practice, items)
    assert children.loc["a", COUNTS].tolist() == [30, 0, 0]
    assert pd.isna(probe.counts_only)


def test_the_completion_rate_is_the_share_who_reached_the_last_item():
    _, probe = reach_of(*(sitting(f"s{n}", "AADD", [1] * n) for n in (30, 29, 10, 3)))
    assert (probe.completion_rate, probe.n_not_reached) == (0.25, 48)


@pytest.mark.parametrize(
    ("rows", "reason", "known"),
    [
        (sitting("a", "DMT10", [1, 1]), "no_item_count", []),
        (sitting("a", "AADD", [1, 1], position=None), "no_position", ["valid_rate"]),
        (sitting("a", "AADD", [1] * 31), "more_than_items", []),
        (sitting("a", "AADD", [1, 1], position=1), "repeated_position", ["valid_rate"]),
    ],
)
def test_what_cannot_be_known_is_blank_and_the_probe_says_why(rows, reason, known):
    children, probe = reach_of(rows)
    derived = children.loc["a", ["n_omitted", "n_not_reached", "trailing_rate", "valid_rate"]]
    assert derived.dropna().index.tolist() == known
    assert probe.counts_only == reason and pd.isna(probe.completion_rate)


def test_a_shuffled_order_still_gives_counts():
    shuffled = sitting("b", "AADD", [1, 1], item_id=["q02", "q01"])
    children, probe = reach_of(sitting("a", "AADD", [1, 1]), shuffled)
    assert children["n_not_reached"].tolist() == [28, 28]
    assert probe.counts_only == "order_varies"


def test_a_probe_longer_than_the_policy_says_raises_a_warning():
    bench = Bench({"responses": responses(sitting("a", "AADD", [1] * 31))})
    (warning,) = bench.build("item_reach").values()
    assert warning.name == "positions_fit_the_probe" and not warning.blocking


def test_a_term_of_anchors_alone_is_skipped():
    with pytest.raises(Skip):
        Bench({"responses": responses(sitting("a", "STPM", [1]))}).build("item_reach")


@pytest.mark.shared
def test_speeded_gives_the_reference_counts(shared_data, tmp_path):
    site = Site.copy_of(shared_data / "speeded", tmp_path / "speeded")
    site.run("not_reached_scores")
    assert site.export("item_reach")[COUNTS].sum().tolist() == [2695, 4, 1381]
    by_method = site.export("not_reached_scores").groupby("method")["n_not_reached"]
    assert by_method.agg(["size", "sum"]).to_numpy().tolist() == [[102, 1381]] * 3
