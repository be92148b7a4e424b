import numpy as np
import pandas as pd
import pytest

from rt_platform.analysis.profiles.labelling import label
from rt_platform.analysis.profiles.rates import ProfileRates
from rt_platform.base.policy.profiles import Profiles


def test_the_checked_rates_are_those_of_the_labelling_given_the_same_speeds():
    rng, child = np.random.default_rng(1), np.repeat(np.arange(600), 8)
    rows = pd.DataFrame({"student_id": child // 4, "probe": "P"}).assign(
        term=np.where(child % 2, "2025-T1", "2025-T3"),
        family=np.where(child % 4 < 2, "f", "g"),
        rt_sec=rng.lognormal(1.5 + rng.normal(0, 0.5, 600)[child], 0.4),
        score=1.0 * (rng.random(len(child)) < rng.beta(3, 1, 600)[child]),
    )
    speeds = (
        -np.log(rows["rt_sec"]).groupby([rows["student_id"], rows["term"], rows["family"]]).mean()
    )
    speeds = speeds.reset_index(name="mean").rename(columns={"family": "trait"})
    labels = label(rows.assign(rapid_j2b=rows["rt_sec"] <= 3), speeds, pd.DataFrame(), Profiles())
    expected = (
        ("profile_" + labels["profile"]).groupby(labels["family"]).value_counts(normalize=True)
    )

    rates = ProfileRates(rows, np.full(len(rows), 5.0), np.full(len(rows), 3.0), Profiles())
    found = rates.shares(rows["rt_sec"].to_numpy(), rows["score"].to_numpy())
    named = pd.MultiIndex.from_frame(rates.labels[["family", "statistic"]])
    assert len(found) == 8
    assert found == pytest.approx(expected[named].to_numpy())
