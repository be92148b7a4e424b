import pandas as pd
import pytest

from rt_platform.base.policy.model import Policy
from rt_platform.errors import InputError, PolicyError
from support.outcomes import PAT_HEADER, RATINGS_HEADER, ROSTER_HEADER, Year, lines

PAT = lines(
    PAT_HEADER,
    "both,backed,year1,PAT Maths,100,50,3,2025-11-21",
    "both,backed,year1,PAT Early Years,90,20,3,2025-03-01",
    "pat,backed,year1,,100,50,3,2025-12-06",
    "adaptive_rated,adaptive,year1,PAT Maths Adaptive,100,50,3,2025-11-21",
    "adaptive,adaptive,year1,PAT Maths Adaptive,100,50,3,2025-11-21",
)
RATINGS = lines(
    RATINGS_HEADER,
    "both,backed,year1,3",
    "classmate,backed,foundation,2",
    "adaptive_rated,adaptive,year1,4",
    "unrated,other,year1,",
)
REASONS = {
    "both": "Both",
    "pat": "PAT_only",
    "classmate": "Rating_only_in_pat_backed_school",
    "adaptive_rated": "Rating_only_non_pat_school",
    "adaptive": "No_outcome_data",
    "unrated": "No_outcome_data",
}


@pytest.fixture
def year(tmp_path):
    return Year(tmp_path).deliver(pat=PAT, ratings=RATINGS)


def reasons(year):
    table = year.build("outcome_eligibility")["outcome_eligibility"]
    return table.set_index("student_id")["reason"].to_dict()


def sat(year, *sittings):
    rows = pd.DataFrame(sittings, columns=["student_id", "year_level", "term"])
    year.tables["responses.students"] = rows.assign(school_id=None)


def test_without_a_roster_everyone_seen_in_any_input_has_a_reason(year):
    sat(year, ("screened", "year1", "2025-T1"), ("screened", "year1", "2025-T3"))
    assert reasons(year) == {**REASONS, "screened": "No_outcome_data"}
    assert year["outcome_eligibility.counts"]["share"].sum() == pytest.approx(1)
    assert not year.failed


def test_timing_is_that_of_the_nearest_gated_sitting_before_or_after(year):
    evidence = year.build("outcome_evidence")["outcome_evidence"].set_index("student_id")
    assert evidence["pat_distance_days"].dropna().to_dict() == {"both": 10, "pat": 5}


def test_a_roster_names_the_students_but_no_child_with_evidence_is_lost(year):
    year.deliver(roster=lines(ROSTER_HEADER, "both,backed,year1", "enrolled,other,F"))
    with_evidence = {id_: why for id_, why in REASONS.items() if why != "No_outcome_data"}
    assert reasons(year) == {**with_evidence, "enrolled": "No_outcome_data"}
    assert not year.failed["evidence_on_roster"].blocking


@pytest.mark.parametrize(
    ("delivery", "places"),
    [
        ({"ratings": lines(RATINGS_HEADER, "pat,backed,F,3")}, ("ratings.csv, row 2", "row 4")),
        ({"roster": lines(ROSTER_HEADER, "pat,backed,F")}, ("roster.csv, row 2", "row 4")),
        ({"pat": PAT + "pat,backed,F,,80,,,2025-05-05\n"}, ("pat.csv, row 7", "pat.csv, row 4")),
    ],
)
def test_inputs_that_disagree_on_a_year_level_block_and_both_rows_are_named(year, delivery, places):
    year.deliver(**delivery).build("outcome_eligibility")
    problem = year.failed["year_levels_agree"].messages[0]
    assert all(place in problem for place in places)
    assert "outcome_eligibility" not in year.tables


def test_the_last_term_sat_must_agree_on_the_year_level(year):
    sat(year, ("both", "year1", "2025-T1"), ("both", "foundation", "2025-T4"))
    year.build("outcome_eligibility")
    assert "the responses of 2025-T4" in year.failed["year_levels_agree"].messages[0]


def test_a_child_may_move_up_during_the_year(year):
    sat(year, ("both", "foundation", "2025-T1"), ("both", "year1", "2025-T4"))
    assert reasons(year) == REASONS


def test_007_is_not_7_but_the_near_miss_is_pointed_out(year):
    year.deliver(pat=PAT + "007,backed,F,,80,,,2025-11-05\n", ratings=RATINGS + "7,backed,F,3\n")
    assert reasons(year).items() >= {"007": "PAT_only", "7": REASONS["classmate"]}.items()
    assert "ratings.csv, row 6" in year.failed["ids_spelled_alike"].messages[0]


def test_a_year_with_no_gated_pat_has_eligibility_but_its_fit_is_refused(year):
    year.deliver(pat=lines(PAT_HEADER, "a,s,year1,PAT Maths Adaptive,100,50,3,2025-11-21"))
    assert reasons(year)["both"] == "Rating_only_non_pat_school"
    with pytest.raises(InputError, match="No PAT record of this year passes the type gate"):
        year.build("fit_pack_b")


@pytest.mark.parametrize("asset", ["fit_pack_a", "anchor_truth"])
def test_a_missing_norm_is_named_and_never_guessed(year, asset):
    year.rules = Policy()
    with pytest.raises(PolicyError, match=r"year_levels\.year1\.pat_mean"):
        year.build(asset)


def test_files_that_withdrawals_leave_with_no_rows_end_in_the_same_refusal(tmp_path):
    year = Year(tmp_path, gone=("a",))
    year.deliver(
        pat=lines(PAT_HEADER, "a,s,year1,,100,50,3,2025-11-21"),
        ratings=lines(RATINGS_HEADER, "a,s,year1,3"),
        roster=ROSTER_HEADER,
    )
    assert reasons(year) == {}
    with pytest.raises(InputError, match="No PAT record"):
        year.build("fit_pack_a")
