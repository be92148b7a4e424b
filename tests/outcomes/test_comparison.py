import numpy as np
import pandas as pd
import pytest

from rt_platform.outcomes import comparison, schools
from rt_platform.outcomes.summaries import coherence, groups


def pack(eta_hat, decisions):
    rows = pd.DataFrame({"eta_hat": eta_hat, "decision": decisions, "p_below_p25": 0.5})
    return rows.assign(student_id=rows.index, year_level="year1", source="Both")


def test_packs_are_compared_on_their_overlap_alone():
    both = comparison.overlap(
        pack([1.0, 2, 3], ["review", "no_flag", "no_flag"]),
        pack([1.0, 4, 2, 99], ["high_flag", "no_flag", "no_flag", "review"]),
    )
    eta, risk = comparison.agreement(both).to_dict("records")
    assert list(eta.values())[1:] == pytest.approx([3, np.sqrt(3 / 28), 0.5, 1, -1 / 3])
    assert np.isnan(risk["pearson"])
    flips = comparison.flips(both).query("n > 0").to_numpy().tolist()
    assert flips == [["review", "high_flag", 1, True], ["no_flag", "no_flag", 2, False]]


def test_coherence_ranks_the_rated_alone():
    students = pd.DataFrame(
        {"rating": [1, 2, 3, None], "eta_z": [0, 9, 1, -5], "p_below_p25": [0.9, 0.2, 0.1, 0]}
    )
    assert coherence(students).iloc[0].tolist() == pytest.approx([3, 0.5, -1])


def test_a_group_is_removed_whole_only_if_all_of_it_is_inconclusive():
    students = pd.DataFrame({"rating": [1, 1, 2, 2], "inconclusive": [True, True, True, False]})
    students = students.assign(year_level="f", source="Rating only", follow_up=False, p_below_p25=0)
    assert groups(students)["removed_whole"].tolist() == [True, False]


def rated(attainment_sd, leniency_sd, backed_bonus=0.0):
    """200 schools of 25 with a continuous rating. Within one, rating = attainment + noise."""
    rng = np.random.default_rng(1)
    school = np.repeat(np.arange(200), 25)
    attainment = rng.normal(0, attainment_sd, 200)[school] + rng.normal(size=len(school))
    leniency = rng.normal(0, leniency_sd, 200)[school] + backed_bonus * (school < 100)
    evidence = pd.DataFrame(
        {
            "student_id": range(len(school)),
            "school_id": school,
            "year_level": "year1",
            "rating": attainment + leniency + rng.normal(size=len(school)),
            "pat_backed_school": school < 100,
        }
    )
    pat = evidence.assign(carried_score=attainment, pat_type="PAT Maths", distance_days=9)
    return schools.departures(evidence, pat[school < 100])


@pytest.mark.parametrize(
    ("attainment_sd", "leniency_sd", "share", "share_given_pat"),
    [(1, 0, 1 / 3, 0), (0, 1, 1 / 3, 1 / 2)],
)
def test_pat_tells_lenient_schools_from_able_ones(
    attainment_sd, leniency_sd, share, share_given_pat
):
    spread = schools.school_spread(rated(attainment_sd, leniency_sd)).set_index("measure")
    for measure, truth in (("school_share", share), ("school_share_given_pat", share_given_pat)):
        lower, estimate, upper = spread.loc[measure, ["lower", "estimate", "upper"]]
        assert lower <= estimate <= upper < lower + 0.16
        assert estimate == pytest.approx(truth, abs=0.07)


def test_a_gap_between_pat_backed_and_other_schools_is_measured():
    gap = schools.school_spread(rated(0, 0, backed_bonus=0.5)).iloc[-1]
    assert 0.3 < gap["lower"] < 0.5 < gap["upper"] < 0.7


def test_where_schools_are_alike_about_one_interval_in_twenty_misses_zero():
    table = schools.by_school(rated(0, 0))
    assert 3 <= ((table["lower"] > 0) | (table["upper"] < 0)).sum() <= 18
