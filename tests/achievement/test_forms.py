"""Which probes count: those not cut short, in a version that enough children sat."""

import numpy as np
import pytest

from rt_platform.achievement.m0 import score_m0
from rt_platform.base.policy.model import Policy
from support.achievement import responses
from support.bands import banded, sat

USUAL = {"AADD": 12, "ASDD": 12, "BNL0-20": 6}
REACHED = np.random.default_rng(1).integers(2, 19, 200)


@pytest.mark.parametrize(
    ("reached", "cut_short"),
    [
        ({"AADD": 3, "ASDD": 12}, "AADD"),
        ({"AADD": 4, "ASDD": 12}, None),
        ({"AADD": 1, "ASDD": 6}, "AADD"),
        ({"AADD": 1, "ASDD": 5, "BNL0-20": 1}, None),  # slow throughout
        ({"AADD": 8, "ASDD": 60}, None),  # clicked through the other
        ({"AADD": 12, "ASDD": 12, "BNL0-20": 1}, "BNL0-20"),
        ({"AADD": 1, "BNL0-20": 6}, "AADD"),
        ({"AADD": 2, "BNL0-20": 6}, None),  # as far as slow children get
        ({"AADD": 1}, "AADD"),  # and sat nothing else
        ({"AADD": 2}, None),
    ],
    ids=str,
)
def test_a_probe_is_cut_short_under_a_third_of_what_the_others_predict(reached, cut_short):
    others = [sat(probe, [1] * 40, [n] * 32 + [6] * 8) for probe, n in USUAL.items()]
    own = [sat(probe, [1], n, first=40) for probe, n in reached.items()]
    child = banded(*others, *own).fillna({"left_out": ""}).loc["K040"]
    assert child["left_out"] == (f"{cut_short}: cut short" if cut_short else "")
    assert child["raw_score"] == len(reached.keys() - {cut_short})


def versions(*sittings):
    return score_m0(responses(*sittings), Policy()).probes.set_index("student_id")["version"]


@pytest.mark.parametrize("shared", [[], [1, 2], [4, 15]], ids=str)
@pytest.mark.parametrize("n_older", [1, 25, 190])
def test_children_on_mostly_other_items_sat_another_version(shared, n_older):
    older = sat("AADD", 0, np.maximum(REACHED[:n_older], 5), first=200, items="old")
    older["item_id"] = older["item_id"].mask(
        older["position"].isin(shared), older["item_id"].str.replace("old", "q")
    )
    found = versions(sat("AADD", 0, REACHED), older)
    assert found.tolist() == ["AADD"] * 200 + ["AADD (version 2)"] * n_older


def test_one_child_who_sat_both_versions_does_not_join_them():
    found = versions(sat("AADD", 0, REACHED), sat("AADD", [0] * 26, 10, first=199, items="old"))
    assert set(found.iloc[:199]) == {"AADD"} and set(found.iloc[200:]) == {"AADD (version 2)"}


def test_a_child_who_got_much_further_than_the_rest_sat_the_same_version():
    assert set(versions(sat("AADD", 0, [*REACHED, 90]))) == {"AADD"}


@pytest.mark.parametrize("pool", [20, 60, 200, 2000])
def test_items_drawn_at_random_from_a_pool_are_one_version(pool):
    rng = np.random.default_rng(pool)
    drawn = np.concatenate([rng.choice(pool, n, replace=False) for n in REACHED])
    assert set(versions(sat("AADD", 0, REACHED).assign(item_id=drawn.astype(str)))) == {"AADD"}


@pytest.mark.parametrize(("n_older", "form"), [(29, "ASDD"), (30, "AADD (version 2) + ASDD")])
def test_a_school_on_a_harder_version_is_banded_by_its_standing_not_its_raw_score(n_older, form):
    ability = np.resize(np.arange(20), 100 + n_older)
    older = sat("AADD", ability[100:] // 5, 4, first=100, items="old")
    result = banded(sat("ASDD", ability), sat("AADD", ability[:100]), older)
    assert set(result["form"].iloc[100:]) == {form}
    assert (result["band"] != "low_risk").tolist() == (ability < 5).tolist()
