import pandas as pd
import pytest

from rt_platform.expectations.engine import judge
from rt_platform.expectations.remembering import remembering
from rt_platform.expectations.rule import among, between, expect, not_null

ROWS = pd.DataFrame({"score": [0, 1, 7], "probe": ["a", "a", "b"]})
SCORED = among("score", [0, 1]).where("probe", "==", "a")


def test_only_what_has_changed_is_judged_again():
    asked = []

    @remembering
    def counted(frame, expectations):
        asked.extend(expectations)
        return judge(frame, expectations)

    suite = [between("score", 0, 1), not_null("probe")]
    first = counted(ROWS, suite)
    assert counted(ROWS.copy(), suite) == first
    assert [each.passed for each in counted(ROWS.assign(score=1), suite)] == [True, True]
    assert counted(ROWS[::-1][1:].assign(score=1), suite)[0].passed
    assert asked == [*suite, suite[0], suite[0]]


def test_rows_that_passed_apart_are_judged_again_where_they_must_differ():
    unique = expect("ExpectColumnValuesToBeUnique", column="score")
    assert judge(ROWS, [unique])[0].passed
    assert judge(ROWS.assign(score=[0, 0, 7]), [unique])[0].first_rows == [0, 1]


@pytest.mark.parametrize(
    ("frame", "expectation", "failing"),
    [
        (ROWS.assign(score=[0, 7, 1]), SCORED, [1]),
        (ROWS.assign(probe="a"), SCORED, [2]),
        (ROWS.assign(score=["0", "1", "7"]), SCORED, [0, 1]),
        (ROWS, among("score", [1]).where("probe", "==", "a"), [0]),
        (ROWS, among("score", [0, 1]).where("probe", "==", "b"), [2]),
    ],
    ids=["order", "the condition's column", "type", "limit", "condition"],
)
def test_a_pass_is_never_carried_over_to_other_rows_or_limits(frame, expectation, failing):
    assert judge(ROWS, [SCORED])[0].passed
    assert judge(frame, [expectation])[0].first_rows == failing
