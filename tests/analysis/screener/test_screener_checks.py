"""Each check on the screener's assets can trip."""

import pandas as pd
import pytest

from rt_platform.analysis.screener import accuracy, cuts, risk
from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.base.policy.model import Policy
from rt_platform.expectations.engine import judge
from rt_platform.expectations.validation import rules_for
from support.screener import year_level

OUTCOMES = ["below_p25", "p_pack_b", "attainment", "attainment_sd", "pat", "pat_se"]


def failed(asset, frame_name, frame):
    return {
        rule.name
        for rule in rules_for(CATALOGUE.recipes[asset])
        if rule.frame == frame_name and any(v.n_failed for v in judge(frame, rule.under(Policy())))
    }


@pytest.fixture(scope="module")
def children():
    return year_level(1)


def test_outcomes_under_the_wrong_ids_are_warned_of(children):
    muddled = children.assign(**children[OUTCOMES][::-1].reset_index(drop=True))
    for rows, expected in [(children, set()), (muddled, {"bands_beat_chance"})]:
        table = accuracy.band_accuracy(rows, Policy().screening)
        assert failed("band_accuracy", "band_accuracy", table) == expected


def test_a_model_that_points_the_wrong_way_blocks_and_a_term_without_one_warns(children):
    reversed_ = children.assign(
        attainment=-children["attainment"], p_pack_b=1 - children["p_pack_b"], pat=-children["pat"]
    )
    for rows, terms, expected in [
        (children, ["2025-T1"], set()),
        (children, ["2025-T1", "2025-T3"], {"every_term_has_a_model"}),
        (reversed_, ["2025-T1"], {"risk_falls_as_scores_rise"}),
    ]:
        assert (
            failed("screener_risk", "terms", risk.by_term(*risk.fit(rows, 30), terms)) == expected
        )


def test_a_list_that_loses_a_band_blocks():
    issued = pd.DataFrame({"band": ["high_risk"], "band_listed": ["none"]})
    assert failed("school_lists", "issued", issued) == {"listed_band_is_the_issued_band"}


ODD_YEARS = {
    "nobody_is_low": {"below_p25": False, "p_pack_b": 0.0, "pat": 9.0},
    "everybody_is_low": {"below_p25": True, "p_pack_b": 1.0, "pat": -9.0},
    "one_score": {"band": "high_risk", "percentile": 50.0, "theta": 0.0},
    "no_a2_or_school": {"theta": float("nan"), "school_id": None},
    "evidence_of_no_worth": {"attainment": 0.0, "attainment_sd": 1.1},
    "no_pack": {"p_pack_b": float("nan"), "pat": float("nan")},
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("size", [2, 40])
@pytest.mark.parametrize("odd", ODD_YEARS)
def test_an_odd_year_gives_figures_in_range_or_blanks(children, odd, size):
    rows, standard = children[:size].assign(**ODD_YEARS[odd]), Policy().screening
    tables = [
        accuracy.band_accuracy(rows, standard),
        cuts.at_equal_workload(rows, rows["term"], standard),
        *cuts.cuts_and_proposals(rows, standard),
    ]
    figures = accuracy.stacked(tables)
    assert len(figures) > 100
    for name in ("base_rate", "flag_rate", "sensitivity", "specificity", "ppv", "npv", "auc"):
        known = figures.dropna(subset=name)
        assert known.eval(f"0 <= {name}_lower <= {name} <= {name}_upper <= 1").all()
