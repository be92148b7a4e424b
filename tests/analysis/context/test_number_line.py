import pandas as pd
import pytest

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.result import Skip
from rt_platform.expectations.validation import validate
from support.context import delivered, simulated_term
from support.profiles import Held, build


def placed(usual_error=0.08, **children):
    """Each child is a time, an error and a number of placements."""
    children |= {f"mate{n}": (7, usual_error, 5) for n in range(9)}
    rows = [
        (child, f"item{item}", seconds, 1 - error)
        for child, (seconds, error, n) in children.items()
        for item in range(n)
    ]
    rows = pd.DataFrame(rows, columns=["student_id", "item_id", "rt_sec", "score"])
    return {"responses": delivered(rows.assign(probe="BNL0-20"))}


def styles(given):
    return build("number_line_style", given)["number_line_style"].set_index("student_id")["style"]


def test_a_style_needs_time_and_error_together():
    found = styles(
        placed(a=(1, 0.3, 5), b=(1, 0.02, 5), c=(9, 0.2, 5), d=(9, 0.4, 5), e=(1, 0.3, 2))
    )
    assert found[list("abcde")].tolist() == [
        "rapid_clicking",
        "inconclusive",
        "deliberate",
        "inconclusive",
        "inconclusive",
    ]


def test_a_quick_child_who_is_closer_than_most_on_a_hard_line_is_not_clicking():
    assert styles(placed(0.25, a=(1, 0.2, 5)))["a"] == "inconclusive"


def test_a_line_whose_times_were_not_recorded_gives_no_styles():
    with pytest.raises(Skip, match="No number-line placement"):
        styles({"responses": placed()["responses"].assign(rt_sec=0)})


def test_the_check_blocks_the_label_on_an_accurate_estimator():
    recipe = CATALOGUE.recipes["number_line_style"]
    result = recipe.build(Held(recipe, placed()))
    result.tables["number_line_style"]["style"] = "rapid_clicking"
    (check,) = validate(recipe, result, Policy())
    assert (check.name, check.passed) == ("no_accurate_estimator_is_clicking", False)


def test_planted_clickers_are_found_and_fast_estimators_are_not_labelled(built_once):
    given, _, truth = simulated_term(built_once)
    planted = truth["students"].set_index("student_id")["number_line_style"]
    found = styles(given)
    clicking = (found == "rapid_clicking").groupby(planted[found.index].array).mean()
    assert clicking["rapid_clicker"] > 0.8
    assert clicking["fast_estimator"] == 0
    assert clicking["deliberate"] < 0.01
