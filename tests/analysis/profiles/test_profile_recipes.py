from dataclasses import replace

import pandas as pd
import pytest

from rt_platform.analysis.profiles.accuracy import SHAPES
from rt_platform.analysis.profiles.wording import PROFILES
from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.base.policy.model import Policy
from rt_platform.expectations.validation import validate
from support.profiles import (
    FAMILY,
    FAST,
    SLOW,
    TERM,
    Child,
    Held,
    build,
    classmates,
    frames,
    labelled,
)

CHILDREN = [*classmates(), Child("hasty", "WWWw", FAST), Child("careful", "wwwr", SLOW)]
GUARD = "no_adverse_label_with_high_accuracy"


@pytest.fixture(scope="module")
def made():
    return labelled(frames(CHILDREN))


def test_counts_give_every_profile_and_add_up(made):
    # Nine of 42 speeds are up to the 20th percentile, and one of those children is inaccurate.
    assert made["profiles.by_term"].set_index("profile")["n"].to_dict() == {
        "efficient_accurate": 32,
        "slow_accurate": 8,
        "rapid_risk": 1,
        "slow_low_accuracy": 1,
        "completion_constrained": 0,
        "inconclusive": 0,
    }
    assert set(made["audit_cohorts.by_family"]["n_total"]) == {42}


def test_the_surface_places_each_child_by_accuracy_and_speed(made):
    surface = made["audit_cohorts.surface"].set_index(["accuracy", "speed_quintile"])
    assert surface.loc["high", "n"].tolist() == [8, 8, 8, 8, 8]
    assert surface.loc["low", "rapid_rate"].to_dict() == {1: 0, 5: 0.75}


def test_every_table_that_shows_a_profile_carries_its_wording(made):
    showing = [table for table in made.values() if "profile" in table]
    assert len(showing) == 4
    for table in showing:
        for row in table.itertuples():
            assert (row.meaning, row.teacher_action, row.misuse_warning) == PROFILES[row.profile]


@pytest.mark.parametrize(
    ("tie_sensitive", "neighbours"),
    [(False, {}), (True, {"rapid_j2b_lower": 0, "rapid_j2b_upper": 1})],
)
def test_neighbouring_thresholds_are_counted_where_ties_matter(tie_sensitive, neighbours):
    given = frames(CHILDREN)
    given["item_p05_thresholds.families"]["tie_sensitive"] = tie_sensitive
    counts = labelled(given)["profiles.by_flag"].query("profile == 'rapid_risk'")
    assert counts.set_index("flag")["n"].to_dict() == {"rapid_j2a": 1, "rapid_j2b": 1, **neighbours}


def test_a_warning_on_the_fit_travels_with_every_table_and_reach_may_be_unknown():
    given = frames(CHILDREN)
    given["fit_t1c.persons"]["fit_status"] = "warn"
    del given["item_reach"]
    made = labelled(given)
    assert {status for table in made.values() for status in table["fit_status"]} == {"warn"}
    assert made["profiles"]["trailing_rate"].isna().all()


@pytest.mark.parametrize(
    ("column", "value", "guard"),
    [
        ("reached_accuracy", 0.8, GUARD),
        ("p_accuracy_not_high", 0.79, "no_adverse_label_on_uncertain_accuracy"),
    ],
)
def test_a_check_blocks_an_adverse_label_on_a_child_who_may_be_accurate(made, column, value, guard):
    cohorts = made["audit_cohorts"].copy()
    cohorts.loc[cohorts["student_id"] == "hasty", column] = value
    recipe = CATALOGUE.recipes["profiles"]
    result = recipe.build(Held(recipe, frames(CHILDREN) | {"audit_cohorts": cohorts}))
    (check,) = (check for check in validate(recipe, result, Policy()) if not check.passed)
    assert (check.name, check.blocking, check.n_failed) == (guard, True, 1)
    assert "hasty" not in str(check.messages)


def test_the_spread_of_accuracy_is_frozen_with_the_cuts_where_the_calibration_has_it(made):
    later = frames([*CHILDREN, *(Child(f"z{n}", "rrww") for n in range(30))])
    cuts = made["audit_cohorts.cuts"]

    def shapes(frozen):
        return build("audit_cohorts", later, frozen=frozen)["audit_cohorts.cuts"][SHAPES]

    assert shapes(made).equals(cuts[SHAPES])
    assert not shapes(None).equals(cuts[SHAPES])
    assert shapes({"audit_cohorts.cuts": cuts.assign(**dict.fromkeys(SHAPES))}).equals(shapes(None))


def test_the_check_guards_the_rapid_risk_cohort_too():
    recipe = CATALOGUE.recipes["audit_cohorts"]
    result = recipe.build(Held(recipe, frames(CHILDREN)))
    faulty = replace(result, evidence={"adverse": result.tables["audit_cohorts"]})
    (check,) = validate(recipe, faulty, Policy())
    assert (check.name, check.passed, check.n_failed) == (GUARD, False, 40)


def test_under_frozen_cuts_a_late_school_moves_nobody(made):
    late = frames([*CHILDREN, *(Child(f"z{n}", "rrr", FAST, 5) for n in range(30))])
    before = made["profiles"]["profile"].tolist()
    assert labelled(late, frozen=made)["profiles"]["profile"].head(42).tolist() == before
    assert labelled(late)["profiles"]["profile"].head(42).tolist() != before


def test_a_term_takes_the_frozen_cuts_of_its_number_or_the_latest_before_it():
    frozen = build("audit_cohorts", frames([*classmates("2025-T2"), *classmates("2025-T3", 1)]))
    children = [Child("x", "rrr", 0, term=f"2026-T{number}") for number in (1, 2, 3, 4)]
    made = labelled(frames(children), frozen=frozen)
    pd.testing.assert_series_equal(
        made["audit_cohorts.cuts"]["set_in"],
        pd.Series([None, "2025-T2", "2025-T3", "2025-T3"], name="set_in", dtype="str"),
    )
    assert made["profiles"]["reason"].tolist() == [
        "no_cuts",
        "high_accuracy",
        "slow_and_high_accuracy",
        "slow_and_high_accuracy",
    ]


def test_completion_constrained_says_whether_the_child_ran_out_of_time_or_stopped():
    endings = {"a": ["timed_out", "finished"], "b": ["timed_out", "stopped_early"], "c": []}
    given = frames([*classmates(), *(Child(name, "rrr", 0, 27) for name in endings)])
    states = pd.Series({**endings, "mate1": ["stopped_early"]}, name="state").explode().dropna()
    given["response_states"] = (
        states.rename_axis("student_id").reset_index().assign(term=TERM, family=FAMILY)
    )
    found = labelled(given)["profiles"].set_index("student_id")["response_state"]
    assert found.dropna().to_dict() == {"a": "timed_out", "b": "stopped_early", "c": "unknown"}
