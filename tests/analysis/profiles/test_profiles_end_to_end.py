import pandas as pd
import pytest

from support.workspaces import Site


def test_profiles_find_the_children_planted_for_them(tmp_path):
    site = Site.simulated(tmp_path, 200, year_levels=["foundation"], terms=["2025-T3"])
    site.build("profiles")
    kinds = pd.read_csv(tmp_path / "truth/students.csv")[["student_id", "kind"]]
    labels = site.export("profiles").merge(kinds)
    shares = pd.crosstab(labels["kind"], labels["profile"], normalize="index")
    assert shares.idxmax(axis="columns").to_dict() == {
        "rapid_guesser": "rapid_risk",
        "slow_accurate": "slow_accurate",
        "interrupted": "completion_constrained",
        "typical": "efficient_accurate",
    }
    assert shares.loc["typical", "rapid_risk"] < 0.01
    assert set(labels["use"]) == {"shadow_only_not_for_live_bands"}


@pytest.mark.shared
def test_fast_accurate_children_in_vocabulary_are_not_rapid_risk(shared_data, tmp_path):
    site = Site.copy_of(shared_data / "vocabulary", tmp_path / "vocabulary")
    site.build("profiles")
    (export,) = site.root.glob("inbox/responses/*/*.csv")
    rows = pd.read_csv(export, dtype={"subjID": str})
    children = rows.groupby("subjID").agg(
        accuracy=("correct", "mean"), time=("responseTime", "median")
    )
    fast = children["time"] <= children["time"].quantile(0.2)
    fast_accurate = children.index[fast & (children["accuracy"] >= 0.8)]
    profiles = site.export("profiles").set_index("student_id")["profile"]
    assert len(fast_accurate) > 50
    assert set(profiles[fast_accurate]) == {"efficient_accurate"}
