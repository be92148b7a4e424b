import numpy as np
import pandas as pd
import pytest

from support.context import delivered
from support.profiles import build

CHILDREN, ITEMS = 1500, 6


def readiness(probe="DMT10", median_sec=9, rho=0.7, lost=0.0, with_speeds=True):
    """A probe whose true speed correlates `rho` with one family's, both measured with error."""
    rng = np.random.default_rng(1)
    own, family = 0.3 * rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], CHILDREN).T
    child, item = np.divmod(np.arange(CHILDREN * ITEMS), ITEMS)
    seconds = rng.lognormal(np.log(median_sec) - own[child], 0.45).round().clip(1)
    rows = pd.DataFrame({"student_id": child, "item_id": item, "probe": probe}).assign(
        rt_sec=seconds * (np.arange(len(child)) % 100 >= 100 * lost), score=1.0 * (seconds > 4)
    )
    # With as much error as spread, the posterior mean is half the reading.
    speeds = pd.DataFrame({"mean": rng.normal(family, 0.3) / 2, "sd": 0.3 / np.sqrt(2)})
    speeds = delivered(speeds.reset_index(names="student_id"))
    given = {"responses": delivered(rows)}
    if with_speeds:
        given["fit_t1c.persons"] = speeds.assign(trait="arithmetic", n_rows=9, fit_status="pass")
    made = build("timing_readiness", given)
    return made["timing_readiness"].iloc[0], made["timing_readiness.families"]


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ({}, "met", "recorded, varied and related"),
        ({"lost": 0.3}, "not_met", "zero or missing"),
        ({"lost": 1}, "not_met", "zero or missing"),
        ({"median_sec": 1.5}, "not_met", "too coarse"),
        ({"rho": 0}, "not_met", "little related"),
        ({"with_speeds": False}, "no_evidence", "T1c speed"),
    ],
)
def test_each_check_on_a_deferred_probe_can_fail(options, status, words):
    probe, _ = readiness(**options)
    assert probe["status"] == status
    assert words in probe["evidence"]
    assert probe["lost_share"] == pytest.approx(options.get("lost", 0))


def test_the_fastest_answers_are_scored_apart():
    probe, _ = readiness()
    assert probe["fastest_accuracy"] == 0
    assert probe["other_accuracy"] > 0.9


def test_an_anchors_share_of_speed_is_not_shrunk_by_measurement_error():
    probe, families = readiness("STPM")
    assert pd.isna(probe["status"])
    assert families["correlation"].item() ** 2 < 0.25
    assert families["shared_variance"].item() == pytest.approx(0.7**2, abs=0.08)
