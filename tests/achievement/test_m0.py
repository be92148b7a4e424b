import pandas as pd
import pytest

from rt_platform.achievement.m0 import score_m0
from rt_platform.base.policy.model import Policy
from support.achievement import Bench, responses, sitting


def scores_of(*sittings, **policy):
    return score_m0(responses(*sittings), Policy(**policy)).children.set_index("student_id")


def test_the_raw_score_sums_every_probe_but_the_anchors():
    child = scores_of(
        sitting("a", "MQ1-10", [1, 0, 1, None]),
        sitting("a", "MC0-20", [1, 1]),
        sitting("a", "STPM", [1, 1, 1]),
    ).loc["a"]
    assert (child.raw_score, child.n_attempted, child.reached_accuracy) == (4, 5, 0.8)
    assert child.form == "MC0-20 + MQ1-10"


@pytest.mark.parametrize(
    ("score", "credit"), [(0, 0), (0.849, 0), (0.85, 0.5), (0.949, 0.5), (0.95, 1), (1, 1)]
)
def test_a_number_line_score_is_cut_into_three_credits(score, credit):
    assert scores_of(sitting("a", "BNL0-20", [score])).loc["a", "raw_score"] == credit


@pytest.mark.parametrize(
    "marks", [{"is_practice": True}, {"skipped_as": "duplicate"}, {"is_attempted": False}]
)
def test_practice_repeated_and_unattempted_rows_count_for_nothing(marks):
    child = scores_of(sitting("a", "MQ1-10", [1, 0]), sitting("a", "AADD", [1], **marks)).loc["a"]
    assert (child.raw_score, child.n_attempted, child.form) == (1, 2, "MQ1-10")


def test_a_probe_delivered_wholly_blank_was_not_sat():
    child = scores_of(sitting("a", "MQ1-10", [1]), sitting("a", "AADD", [None, None])).loc["a"]
    assert child.form == "MQ1-10"


def test_a_timed_out_item_was_reached_but_is_not_scored():
    rows = sitting("a", "MQ1-10", [1, None, 0])
    child = scores_of(rows, responses={"blank_rows": "timed_out"}).loc["a"]
    assert (child.n_attempted, child.n_scorable, child.reached_accuracy) == (3, 2, 0.5)


def test_a_child_who_moved_school_is_listed_once_under_the_school_with_most_rows():
    scores = scores_of(
        sitting("a", "MQ1-10", [1], school_id="first"),
        sitting("a", "AADD", [1, 1], school_id="new"),
    )
    assert scores["school_id"].to_dict() == {"a": "new"}


def test_a_term_of_anchors_alone_without_schools_lists_its_children_unbanded():
    rows = responses(sitting("a", "STPM", [1, 1]))
    bench = Bench({"responses": rows.assign(school_id=pd.Categorical([None, None]))})
    assert not bench.build("score_m0", "live_bands")
    assert bench.tables["live_bands"]["reason"].tolist() == ["nothing_scorable"]
