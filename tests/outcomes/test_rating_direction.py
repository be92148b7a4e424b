import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rt_platform.outcomes.rating_direction import rating_direction
from support.outcomes import Year, policy_with, simulated_year

OUTCOMES = simulated_year(400)
RATINGS = OUTCOMES.ratings
SCHOOL = OUTCOMES.pat["school_id"].iloc[0]
CHECK = "ratings_rise_with_pat"


def built(tmp_path, rating, **outcomes):
    year = Year(tmp_path, policy_with(**outcomes))
    return year.deliver(pat=OUTCOMES.pat, ratings=RATINGS.assign(rating=rating)).build(
        "outcome_evidence"
    )


def reversed_where(rows):
    return RATINGS["rating"].mask(rows, 6 - RATINGS["rating"])


@pytest.mark.parametrize(
    ("rating", "named", "unnamed"),
    [
        (6 - RATINGS["rating"], "foundation, all schools", "KID"),
        (reversed_where(RATINGS["year_level"] == "year1"), "year1, all schools", "foundation"),
        (reversed_where(RATINGS["school_id"] == SCHOOL), f"school {SCHOOL}", "KID"),
        (np.roll(RATINGS["rating"], 1), "all schools", "KID"),
    ],
    ids=["everyone", "one year level", "one school", "shifted by a row"],
)
def test_ratings_that_do_not_rise_with_pat_block(tmp_path, rating, named, unnamed):
    year = built(tmp_path, rating)
    message = " ".join(year.failed[CHECK].messages)
    assert named in message
    assert unnamed not in message
    assert "outcome_evidence" not in year.tables


def test_the_policy_can_accept_any_ratings(tmp_path):
    assert not built(tmp_path, 6 - RATINGS["rating"], min_rating_correlation=-1).failed


def children(schools, size, rho):
    rng = np.random.default_rng(1)
    score, impression = rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], schools * size).T
    rows = pd.DataFrame(
        {"carried_score": score, "rating": np.digitize(impression, [-1.5, -0.5, 0.5, 1.5])}
    )
    rows = rows.assign(year_level="year1", school_id=rows.index // size, distance_days=9)
    rows = rows.reset_index(names="student_id")
    return rows.drop(columns="carried_score"), rows


def test_rho_is_spearmans_with_ties():
    evidence, pat = children(1, 50, 0.6)
    expected = stats.spearmanr(evidence["rating"], pat["carried_score"]).statistic
    assert rating_direction(evidence, pat)["rho"].tolist() == pytest.approx([expected] * 2)


def test_among_a_thousand_small_sound_schools_none_blocks_by_chance():
    assert rating_direction(*children(1000, 10, 0.5))["upper"].min() > 0.2
