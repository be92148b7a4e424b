import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy.stats import norm, percentileofscore

from rt_platform.achievement import bands, cuts
from rt_platform.achievement.m0 import score_m0
from rt_platform.base.policy.achievement import Bands
from rt_platform.base.policy.model import Policy
from rt_platform.errors import PolicyError
from support.achievement import TERM, Bench, responses, sitting
from support.bands import banded, banding, sat

FIXED = {"year_level": "foundation", "probes": ["AADD"], "high_risk_max": 2, "moderate_risk_max": 4}
LISTED = FIXED | {"items": {"AADD": [f"q{number:02d}" for number in range(1, 21)]}}
RANKS = np.arange(100) // 5  # five children at each score from 0 to 19
BY_RANK = ["high_risk"] * 10 + ["moderate_risk"] * 15 + ["low_risk"] * 75
THREE_PROBES = [sat(probe, RANKS) for probe in ("AADD", "ASDD", "MQ1-10")]


def warnings(*sittings, **policy):
    failed = Bench({"responses": responses(*sittings)}, Policy(bands=policy)).build(
        "score_m0", "live_bands"
    )
    assert not any(check.blocking for check in failed.values())
    return {name: check.messages[0] for name, check in failed.items()}


def late(issued, *sittings, pinned=None, **settings):
    policy = Policy(bands=settings)
    term = score_m0(responses(*issued), policy)
    scores = score_m0(responses(*sittings), policy, term.items)
    return bands.band_late(scores, term, pinned or banding(*issued, **settings).cuts, policy, TERM)


@settings(max_examples=5)
@given(st.lists(st.tuples(st.integers(1, 6), st.integers(0, 6)), min_size=30, max_size=70))
def test_where_all_sat_the_same_probes_any_score_is_banded_by_its_mid_rank_percentile(scores):
    first, second = np.array(scores).T
    possible = np.arange(1, 15)
    percentile = percentileofscore(first + second, possible, kind="mean").round(9)
    expected = np.select([percentile <= 10, percentile <= 25], bands.AT_RISK, "low_risk")
    issued = sat("AADD", first), sat("ASDD", second)
    result = late(issued, sat("AADD", possible), sat("ASDD", 0 * possible), floor_accuracy=0)
    assert result["band"].tolist() == expected.tolist()
    assert result["percentile"].tolist() == pytest.approx(percentile)


def test_weak_children_excused_from_a_probe_keep_their_bands_and_move_nobody():
    result = banded(*THREE_PROBES[:2], sat("MQ1-10", RANKS[30:], first=30))
    assert result["band"].tolist() == BY_RANK
    assert result["caution"].fillna("").tolist() == ["part_of_usual_form"] * 30 + [""] * 70


def test_year_levels_and_forms_with_nothing_in_common_are_ranked_apart():
    result = banded(
        sat("AADD", RANKS),
        sat("ASDD", range(40), 60, first=100),
        sat("ASDD", RANKS, first=200, year_level="year1"),
    )
    apart = ["high_risk"] * 4 + ["moderate_risk"] * 6 + ["low_risk"] * 30
    assert result["band"].tolist() == BY_RANK + apart + BY_RANK
    assert result["caution"].fillna("").tolist() == [""] * 100 + ["ranked_apart"] * 40 + [""] * 100


def test_a_year_level_of_29_gets_no_bands_and_a_warning():
    small = banded(sat("AADD", RANKS[:29]))
    assert small["band"].isna().all() and set(small["reason"]) == {"too_few_children"}
    assert "form AADD" in warnings(sat("AADD", RANKS[:29]))["every_form_has_cuts"]


def test_a_year_level_of_30_is_banded_though_no_probe_had_them_all():
    result = banded(sat("AADD", range(28), 30), sat("ASDD", range(2, 30), 30, first=2))
    assert set(result["reason"]) == {"percentile"}


def test_a_child_with_nothing_scorable_is_neither_banded_nor_ranked():
    result = banded(sat("AADD", RANKS), sat("AADD", [0] * 20, first=100, is_attempted=False))
    assert result["band"].fillna("").tolist() == BY_RANK + [""] * 20
    assert set(result["reason"].iloc[100:]) == {"nothing_scorable"}


def test_where_most_score_zero_they_are_all_at_risk_and_a_check_warns():
    rows = sat("AADD", [0] * 30 + [2] * 20)
    assert banded(rows)["band"].tolist() == ["moderate_risk"] * 30 + ["low_risk"] * 20
    assert set(warnings(rows)) == {"few_tie_at_the_floor"}


def test_a_child_who_sat_only_rare_items_has_no_band_and_a_check_warns():
    rows = sat("AADD", RANKS), sat("AADD", [9], first=100, items="old")
    assert banded(*rows).loc["K100", "reason"] == "rare_probes_only"
    assert "AADD (version 2): sat by too few" in warnings(*rows)["every_child_sat_a_common_probe"]


def test_fixed_cuts_band_a_form_of_any_size_even_one_that_nobody_had_sat():
    children = sat("AADD", [2, 3, 4, 5], first=100)
    others = sat("ASDD", RANKS)
    in_time = banded(others, children, fixed_cuts=[FIXED]).iloc[100:]
    for result in in_time, late([others], children, fixed_cuts=[FIXED]):
        assert result["band"].tolist() == ["high_risk", *["moderate_risk"] * 2, "low_risk"]
        assert set(result["reason"]) == {"fixed_cuts"}


def test_a_terms_own_fixed_cuts_override_the_general_ones_in_that_term_alone():
    fixed = [FIXED | {"term": "2025-T4", "high_risk_max": 3}, FIXED]
    by_term = [banded(sat("AADD", [3]), term=t, fixed_cuts=fixed) for t in ("2025-T3", "2025-T4")]
    assert pd.concat(by_term)["band"].tolist() == ["moderate_risk", "high_risk"]


def test_fixed_cuts_on_the_usual_form_set_the_standard_for_a_child_who_missed_a_probe():
    fixed = FIXED | {"probes": ["AADD", "ASDD"], "high_risk_max": 9, "moderate_risk_max": 19}
    second = THREE_PROBES[1].query("student_id not in ('K045', 'K050')")
    result = banded(THREE_PROBES[0], second, fixed_cuts=[fixed])
    expected = ["high_risk"] * 25 + ["moderate_risk"] * 25 + ["low_risk"] * 50
    assert result["band"].tolist() == expected
    assert result.loc["K045", "reason"] == "equated_to_fixed_cuts"


def test_fixed_cuts_lapse_with_a_warning_when_their_items_change():
    assert not warnings(sat("AADD", RANKS), fixed_cuts=[LISTED])
    changed = sat("AADD", RANKS, items="new")
    assert banded(changed, fixed_cuts=[LISTED])["band"].tolist() == BY_RANK
    assert "only 0%" in warnings(changed, fixed_cuts=[LISTED])["fixed_cuts_fit_the_items"]


def test_fixed_cuts_follow_their_items_to_the_rarer_version():
    rows = sat("AADD", RANKS, items="new"), sat("AADD", [3] * 5, first=100)
    reasons = banded(*rows, fixed_cuts=[LISTED])["reason"]
    assert reasons.tolist() == ["percentile"] * 100 + ["fixed_cuts"] * 5


def test_fixed_cuts_for_every_term_are_refused_with_the_lines_that_list_their_items():
    rows = sat("AADD", RANKS)
    bench = Bench({"responses": responses(rows)}, Policy(bands={"fixed_cuts": [FIXED]}))
    refusal = bench.build("score_m0", "live_bands")["fixed_cuts_name_their_items"]
    added = tomllib.loads(refusal.messages[0].partition("they are: ")[2])
    assert refusal.blocking and FIXED | added == LISTED
    assert not warnings(rows, fixed_cuts=[FIXED | {"term": TERM}])


def test_a_late_child_on_a_form_that_nobody_had_is_ranked_among_the_issued_children():
    result = late(THREE_PROBES, sat("ASDD", [1, 4, 5]))
    assert result["band"].tolist() == ["high_risk", "moderate_risk", "low_risk"]
    assert set(result["caution"]) == {"part_of_usual_form"}


def test_a_late_childs_crashed_probe_or_changed_items_do_not_meet_the_pinned_cuts():
    others = sat("ASDD", [6, 6]), sat("MQ1-10", [6, 6])
    result = late(THREE_PROBES, *others, sat("AADD", [1], 1), sat("AADD", [0], first=1, items="x"))
    assert set(result["band"]) == {"low_risk"}
    assert result["left_out"].tolist() == ["AADD: cut short", "AADD (other items): sat by too few"]


def test_pinned_cuts_hold_whatever_the_issued_rows_would_give_now():
    pinned = banding(sat("AADD", 19 - RANKS // 5)).cuts
    result = late([sat("AADD", RANKS)], sat("AADD", [12]), pinned=pinned)
    assert result["band"].tolist() == ["high_risk"]


def test_a_late_child_whose_probes_were_ranked_apart_gets_no_band():
    issued = sat("AADD", RANKS), sat("ASDD", RANKS, first=100)
    (child,) = late(issued, sat("AADD", [5]), sat("ASDD", [5])).itertuples()
    assert pd.isna(child.band) and child.reason == "form_without_cuts"


def test_normal_scores_come_from_percentiles_or_else_from_ranks_within_the_form():
    children = pd.DataFrame({"percentile": [50, 10, None, None], "raw_score": [9, 9, 1, 2]})
    children = children.assign(form="AADD", term=["new", "new", "old", "old"])
    assert bands.normal_scores(children).tolist() == pytest.approx(norm.ppf([0.5, 0.1, 0.25, 0.75]))


@pytest.mark.parametrize(
    "mistake", [{"year_level": "prep"}, {"probes": ["ADD"]}, {"probes": ["AADD", "STPM"]}]
)
def test_fixed_cuts_that_could_match_nobody_are_refused(mistake):
    with pytest.raises(PolicyError, match="fixed_cuts entry 1"):
        warnings(sitting("a", "AADD", [1]), fixed_cuts=[FIXED | mistake])


@pytest.mark.parametrize(
    "policy",
    [
        {"high_risk_percentile": 30},
        {"fixed_cuts": [FIXED, FIXED]},
        {"fixed_cuts": [FIXED | {"high_risk_max": 5}]},
        {"fixed_cuts": [FIXED | {"items": {"ASDD": ["q01"]}}]},
        {"partial_credit": {"half_from": 0.96}},
    ],
)
def test_contradictory_cuts_are_errors(policy):
    with pytest.raises(ValidationError):
        Bands(**policy)


def test_only_an_accurate_child_at_risk_gets_the_caution():
    cautions = banded(sat("AADD", [4, 2, 3, 9], [5, 2, 4, 9]), fixed_cuts=[FIXED])["caution"]
    assert cautions.fillna("").tolist() == ["accurate_but_few_reached"] * 2 + ["", ""]


@pytest.mark.parametrize("caution", [None, "ranked_apart"])
def test_bands_that_lost_their_cautions_are_blocked(monkeypatch, caution):
    monkeypatch.setattr(bands, "ACCURATE_BUT_FEW_REACHED", caution)
    bench = Bench({"responses": responses(sat("AADD", RANKS), sat("AADD", [2], 2, first=100))})
    assert bench.build("score_m0", "live_bands")[
        "accurate_children_at_risk_carry_a_caution"
    ].blocking


def test_bands_that_call_zero_low_risk_are_blocked(monkeypatch):
    monkeypatch.setattr(cuts, "cut_scores", lambda *_: (-0.5, -0.5))
    bench = Bench({"responses": responses(sat("AADD", RANKS // 3, 9))})
    assert bench.build("score_m0", "live_bands")["zero_is_at_risk"].blocking


def test_nearly_all_right_is_never_at_risk_and_nearly_all_wrong_never_low_risk():
    easy = banded(sat("AADD", [24, 25, *[27] * 38], 27), sat("AADD", [9], 9, first=40))
    assert easy["band"].iloc[[0, 1, 40]].tolist() == ["high_risk", "low_risk", "high_risk"]
    assert easy["reason"].iloc[1] == "nearly_all_right"
    assert easy["caution"].dropna().index.tolist() == ["K040"]

    hard = banded(sat("AADD", [3, 2, *[0] * 38], 27), sat("AADD", [1], 9, first=40))
    assert hard["band"].iloc[[0, 1, 40]].tolist() == ["low_risk", "moderate_risk", "low_risk"]


@pytest.mark.parametrize(
    ("rule", "right"),
    [("nearly_all_right", [19, *[20] * 39]), ("nearly_all_wrong", [1, *[0] * 39])],
)
def test_bands_that_break_the_ceiling_or_the_floor_are_blocked(monkeypatch, rule, right):
    monkeypatch.setattr(bands, rule, lambda children, _: children["n_scorable"] < 0)
    bench = Bench({"responses": responses(sat("AADD", right))})
    assert bench.build("score_m0", "live_bands")["ceiling_and_floor_hold"].blocking


@pytest.mark.parametrize("n_with_both", [40, 60])
def test_fixed_cuts_set_one_standard_whichever_form_is_commonest(n_with_both):
    ability = np.resize(np.arange(20), 100)
    fixed = LISTED | {"high_risk_max": 4, "moderate_risk_max": 9}
    result = banded(sat("AADD", ability), sat("ASDD", ability[:n_with_both]), fixed_cuts=[fixed])
    assert (result["band"] != "low_risk").tolist() == (ability <= 9).tolist()


def test_fixed_cuts_are_lowered_for_listed_items_that_no_longer_count():
    rows = sat("AADD", RANKS).query("position not in (2, 4, 6, 8, 10)")
    fixed = LISTED | {"high_risk_max": 4, "moderate_risk_max": 8}
    limits = banding(rows, fixed_cuts=[fixed]).cuts.limits
    assert limits[bands.CUTS].to_numpy().tolist() == [[3, 6]]
