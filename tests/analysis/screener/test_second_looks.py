import numpy as np
import pandas as pd
import pytest

from rt_platform.analysis.screener.second_looks import second_looks
from rt_platform.base.policy.model import Policy
from support.achievement import TERM, Bench


@pytest.fixture
def children():
    """The lowest and highest θ have the wrong band, and so have the two beside the line."""
    theta = np.linspace(-2, 2, 100)
    children = pd.DataFrame({"band": np.where(theta < -1, "high_risk", "low_risk"), "theta": theta})
    children.loc[[0, 24], "band"], children.loc[[25, 99], "band"] = "low_risk", "moderate_risk"
    return children.assign(theta_sd=0.3, p_risk=np.nan)


def marked(children):
    return children.index[second_looks(children, Policy().screening)["second_look"]].tolist()


def test_a2_alone_marks_a_clear_need_and_never_calls_a_child_stronger(children):
    assert marked(children) == [0]
    assert marked(children.assign(theta_sd=50)) == []


def test_a_frozen_model_marks_both_ways_and_overrules_a2(children):
    children["p_risk"] = 0.3
    children.loc[[1, 2, 50, 51], "p_risk"] = 0.1, 0.11, 0.5, 0.49
    assert marked(children) == [1, 50]


@pytest.mark.parametrize(("fitted_on", "expected"), [("frozen", 25), ("other_schools", 1)])
def test_a_model_of_the_year_itself_marks_nobody(children, fitted_on, expected):
    rows = children.assign(student_id=[f"K{n:03d}" for n in children.index], term=TERM)
    tables = {
        "live_bands": rows,
        "fit_a2.persons": rows.assign(mean=rows["theta"], sd=0.3, n_rows=9, fit_status="pass"),
        "screener_risk": rows.assign(p_below_p25=0.1, fitted_on=fitted_on),
    }
    bench = Bench(tables, Policy())
    assert not bench.build("second_looks")
    assert bench.tables["second_looks"]["second_look"].sum() == expected
