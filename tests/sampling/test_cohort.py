import numpy as np
import pandas as pd
import pytest

from rt_platform.sampling.cohort import calibration_rows, keep_scored, person_digests
from rt_platform.sampling.strata import stratified_sample


@pytest.fixture
def persons():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "student_id": [f"S{n}" for n in range(1000)],
            "term": rng.choice(["2025-T1", "2025-T3"], 1000),
            "school_id": rng.choice(["A", "B", "C", None], 1000, p=[0.6, 0.3, 0.02, 0.08]),
        }
    )


def test_each_school_and_term_is_sampled_in_proportion(persons):
    strata = persons.assign(chosen=stratified_sample(persons, 200)).groupby(
        ["term", "school_id"], dropna=False
    )["chosen"]
    assert strata.sum().sum() == 200
    assert (strata.sum() - strata.size() / 5).abs().max() < 1


def test_the_sample_does_not_depend_on_row_order(persons):
    shuffled = persons.sample(frac=1, random_state=1)
    first, second = (set(p["student_id"][stratified_sample(p, 100)]) for p in (persons, shuffled))
    assert first == second


def test_a_family_that_the_sample_misses_is_brought_in(persons):
    rows = persons.assign(family="common")
    left_out = rows.index[~stratified_sample(persons, 100)][0]
    rows.loc[left_out, "family"] = "rare"
    assert calibration_rows(rows, 100)["family"].value_counts().to_dict() == {
        "common": 100,
        "rare": 1,
    }


def test_only_new_or_changed_children_are_scored_and_absent_ones_leave():
    def rows_of(**scores):
        cells = [(child, "2025-T1", score) for child, own in scores.items() for score in own]
        return pd.DataFrame(cells, columns=["student_id", "term", "score"])

    earlier = person_digests(rows_of(same=[0, 1], changed=[0, 1], gone=[1]), ["score"])
    persons = keep_scored(
        rows_of(same=[1, 0], changed=[1, 1], late=[0]),
        ["score"],
        earlier.assign(mean=1.0),
        lambda rows: rows[["student_id", "term"]].drop_duplicates().assign(mean=2.0),
    )
    assert persons.set_index("student_id")["mean"].to_dict() == {"same": 1, "changed": 2, "late": 2}
