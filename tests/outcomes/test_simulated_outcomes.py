import numpy as np
import pytest

from support.outcomes import Year, simulated_year


@pytest.fixture(scope="module")
def outcomes():
    return simulated_year(1500, schools=60)


def test_pat_is_in_a_minority_of_schools_with_every_type_and_some_early_sittings(outcomes):
    assert 0 < outcomes.pat["school_id"].nunique() < 30
    assert outcomes.pat["pat_type"].nunique() == 4
    assert 0.02 < (outcomes.pat["tested_on"].str[3:5] < "07").mean() < 0.2
    assert outcomes.pat["student_id"].duplicated().any()


def test_ratings_are_relative_to_year_level(outcomes):
    children = outcomes.ratings.merge(outcomes.truth, on="student_id")
    gap = children.groupby("year_level")[["eta", "rating"]].mean().diff().iloc[-1]
    assert gap["eta"] > 12
    assert abs(gap["rating"]) < 0.25


def test_early_years_percentiles_fold_and_a_few_trusted_pairs_are_impossible(outcomes, tmp_path):
    year = Year(tmp_path).deliver(pat=outcomes.pat).build("anchor_truth")
    assert (year["anchor_truth.provenance"]["n"] > 0).all()
    assert 0 < year["anchor_truth.frames"].query("trusted")["share_impossible"].item() < 0.05
    early = year["pat_records"].query("pat_type == 'PAT Early Years' and year_level != 'year1'")
    middle = early[early["scale_score"].between(73, 103)]
    assert np.diff(middle.groupby(middle["scale_score"] // 3)["percentile"].mean()).min() < -3
