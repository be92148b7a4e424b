import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy.stats import percentileofscore

from rt_platform.achievement import bands
from rt_platform.achievement.bands import band_by_cuts, set_cuts
from rt_platform.base.policy.achievement import Bands
from rt_platform.base.policy.model import Policy
from rt_platform.errors import PolicyError
from support.achievement import TERM, Bench, responses, sitting

HALF_POINTS = st.integers(0, 24).map(lambda halves: halves / 2)
FIXED = {"year_level": "foundation", "probes": ["AADD"], "high_risk_max": 2, "moderate_risk_max": 4}


def m0(raw_scores, **columns):
    defaults = {"year_level": "foundation", "form": "AADD", "n_scorable": 20}
    scores = pd.DataFrame({"raw_score": np.array(raw_scores, dtype=float)})
    return scores.assign(**defaults | {"reached_accuracy": 0.5} | columns)


def banded(scores, reference=None, term=TERM, **policy):
    cuts = set_cuts(scores if reference is None else reference, Bands(**policy), term)
    return band_by_cuts(scores, cuts, 0.8)


@given(st.lists(HALF_POINTS, min_size=30, max_size=70))
def test_any_score_seen_or_not_is_banded_by_its_mid_rank_percentile(reference):
    possible = np.arange(0, 14, 0.5)
    percentile = percentileofscore(reference, possible, kind="mean").round(9)
    expected = np.select([percentile <= 10, percentile <= 25], bands.AT_RISK, "low_risk")
    assert banded(m0(possible), m0(reference))["band"].tolist() == expected.tolist()


def test_each_year_level_and_form_is_ranked_apart():
    scores = pd.concat(
        [m0(range(40)), m0(range(100, 140), form="ASDD"), m0(range(200, 240), year_level="year1")]
    )
    one_form = ["high_risk"] * 4 + ["moderate_risk"] * 6 + ["low_risk"] * 30
    assert banded(scores)["band"].tolist() == one_form * 3


def test_a_form_of_29_gets_no_bands_and_says_why():
    small = banded(m0(range(29)))
    assert small["band"].isna().all() and set(small["reason"]) == {"form_too_small"}
    assert set(banded(m0(range(30)))["reason"]) == {"percentile"}


def test_a_late_child_on_a_form_without_cuts_gets_no_band():
    late = banded(m0([0], form="ASDD"), m0(range(40))).iloc[0]
    assert pd.isna(late.band) and late.reason == "form_without_cuts"


def test_a_child_with_nothing_scorable_is_neither_banded_nor_ranked():
    result = banded(pd.concat([m0([0] * 20, n_scorable=0), m0(range(1, 41))]))
    assert result["band"][:20].isna().all() and set(result["reason"][:20]) == {"nothing_scorable"}
    assert (result["band"] == "high_risk").sum() == 4


def test_fixed_cuts_band_a_form_of_any_size_even_one_that_nobody_had_sat():
    result = banded(m0([2, 2.5, 4, 4.5]), m0([1], form="ASDD"), fixed_cuts=[FIXED])
    assert result["band"].tolist() == ["high_risk", "moderate_risk", "moderate_risk", "low_risk"]
    assert set(result["reason"]) == {"fixed_cuts"}


def test_a_terms_own_fixed_cuts_override_the_general_ones_in_that_term_alone():
    fixed = [FIXED | {"term": "2025-T4", "high_risk_max": 3}, FIXED]
    by_term = [banded(m0([3]), term=t, fixed_cuts=fixed).band[0] for t in ("2025-T3", "2025-T4")]
    assert by_term == ["moderate_risk", "high_risk"]


@pytest.mark.parametrize(
    "mistake", [{"year_level": "prep"}, {"probes": ["ADD"]}, {"probes": ["AADD", "STPM"]}]
)
def test_fixed_cuts_that_could_match_nobody_are_refused(mistake):
    policy = Policy(bands={"fixed_cuts": [FIXED | mistake]})
    with pytest.raises(PolicyError, match="fixed_cuts entry 1"):
        Bench({"responses": responses(sitting("a", "AADD", [1]))}, policy).build(
            "score_m0", "live_bands"
        )


@pytest.mark.parametrize(
    "policy",
    [
        {"high_risk_percentile": 30},
        {"fixed_cuts": [FIXED, FIXED]},
        {"fixed_cuts": [FIXED | {"high_risk_max": 5}]},
        {"partial_credit": {"half_from": 0.96}},
    ],
)
def test_contradictory_cuts_are_errors(policy):
    with pytest.raises(ValidationError):
        Bands(**policy)


def test_only_an_accurate_child_at_risk_gets_the_caution():
    scores = m0([1, 3, 1, 9], reached_accuracy=[0.8, 1, 0.79, 1])
    cautions = banded(scores, fixed_cuts=[FIXED])["caution"].fillna("")
    assert cautions.tolist() == ["accurate_but_few_reached"] * 2 + ["", ""]


def test_bands_that_lost_their_cautions_are_blocked(monkeypatch):
    monkeypatch.setattr(bands, "ACCURATE_BUT_FEW_REACHED", None)
    rows = responses(sitting("a", "AADD", [1, 1]))
    failed = Bench({"responses": rows}, Policy(bands={"fixed_cuts": [FIXED]})).build(
        "score_m0", "live_bands"
    )
    assert failed["accurate_children_at_risk_carry_a_caution"].blocking


def test_a_form_left_without_bands_raises_a_warning():
    bench = Bench({"responses": responses(sitting("a", "AADD", [1]))})
    (warning,) = bench.build("score_m0", "live_bands").values()
    assert not warning.blocking and "form AADD" in warning.messages[0]
