"""M0's code is broken on purpose, and its suite catches it."""

import pytest

from rt_platform.achievement import m0
from support.achievement import Bench, responses, sitting

ROWS = responses(
    sitting("KID1", "MQ1-10", [1, 0, 1, None]),
    sitting("KID1", "BNL0-20", [0.85, 0.95, 0.2, None]),
    sitting("KID1", "STPM", [1, 1]),
    sitting("KID2", "MQ1-10", [1, 1], is_practice=[True, False]),
    sitting("KID3", "MQ1-10", [None]),
)
BREAKS = {
    "practice and anchors count": ("assessed", lambda mask: mask | True),
    "a row is dropped": ("reached", lambda mask: mask & (mask.index > 0)),
    "half marks are whole": ("credit", lambda points: points.replace(0.5, 1)),
    "a child is lost": ("_with_main_school", lambda children: children[:-1]),
}


def test_the_sound_code_passes():
    assert Bench({"responses": ROWS}).build("score_m0") == {}


@pytest.mark.parametrize("fault", BREAKS)
def test_a_fault_in_the_sum_is_caught(monkeypatch, fault):
    name, change = BREAKS[fault]
    sound = getattr(m0, name)
    monkeypatch.setattr(m0, name, lambda *arguments: change(sound(*arguments)))
    failed = Bench({"responses": ROWS}).build("score_m0")
    assert list(failed) == ["scores_recount"]
    assert "KID" not in str(failed)


def test_more_points_than_items_are_caught(monkeypatch):
    sound = m0.add_up
    monkeypatch.setattr(m0, "add_up", lambda *arguments: sound(*arguments).assign(n_scorable=0))
    assert list(Bench({"responses": ROWS}).build("score_m0")) == ["score_within_items_reached"]
