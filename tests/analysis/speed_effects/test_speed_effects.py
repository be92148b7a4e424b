import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, rankdata

from rt_platform.engine.graph.recipe import Absence
from support.achievement import TERM, Bench, responses, sitting

IDS = [f"KID{number:02d}" for number in range(100)]
SPEED = np.linspace(-1, 1, 100)
REACHED = 5 + np.arange(100) // 4


def persons(values, trait="pooled", status="pass"):
    columns = {"term": TERM, "trait": trait, "n_rows": 5, "fit_status": status}
    return pd.DataFrame({"student_id": IDS, "mean": values}).assign(**columns)


@pytest.fixture(scope="module")
def scored():
    """Children who get everything right, and reach more the faster they are."""
    rows = [sitting(child, "AADD", [1] * n) for child, n in zip(IDS, REACHED, strict=True)]
    bench = Bench({"responses": responses(*rows), "fit_t1b.persons": persons(SPEED)})
    assert not bench.build("score_m0", "live_bands", "item_reach")
    return bench.tables


def built(asset, tables, **options):
    bench = Bench(tables, **options)
    assert not bench.build(asset)
    return bench.tables


def test_m0_bands_the_slow_at_risk_and_a2_bands_by_its_own_order(scored):
    a2 = persons(-SPEED, "theta", "warn")
    table = built("bands_by_speed", scored | {"fit_a2.persons": a2})["bands_by_speed"]
    at_risk = table[table["band"] != "low_risk"].groupby(["score", "speed_quintile"])
    assert at_risk["n"].sum()["m0"].tolist() == [20, 4, 0, 0, 0]
    assert at_risk["n"].sum()["a2"].tolist() == [0, 0, 0, 4, 20]
    assert table["n_accurate"].equals(table["n"]) and set(table["n_total"]) == {20}
    assert dict(table[["score", "fit_status"]].to_numpy()) == {"m0": "pass", "a2": "warn"}


@pytest.mark.parametrize("asset", ["bands_by_speed", "achievement_comparisons"])
def test_a_blocked_a2_is_named_and_the_rest_is_still_made(scored, asset):
    absent = {"fit_a2.persons": [Absence("2025.foundation", "blocked", "R-hat 2")]}
    tables = built(asset, dict(scored), absent=absent)
    assert len(tables[asset]) and "a2" not in tables[asset].to_numpy(dtype=str)
    assert tables[f"{asset}.absent"][["model", "reason"]].to_numpy().tolist() == [["a2", "R-hat 2"]]


def test_each_trait_is_correlated_with_its_own_measures(scored):
    theta, a2 = np.random.default_rng(1).normal(size=(2, 100))
    fits = {
        "fit_t1c.persons": persons(SPEED**3, "arithmetic"),
        "fit_j1.persons": persons(theta, "theta"),
        "fit_a2.persons": persons(a2, "theta"),
    }
    table = built("achievement_comparisons", scored | fits)["achievement_comparisons"]
    expected = {("j1", "a2"): np.corrcoef(theta, a2)[0, 1]}
    m0 = norm.ppf((rankdata(REACHED) - 0.5) / 100)
    measures = {"m0": m0, "a2": a2, "valid_rate": REACHED, "trailing_rate": -REACHED}
    for model, speed in {"t1b": SPEED, "t1c": SPEED**3}.items():
        expected |= {(model, name): np.corrcoef(speed, v)[0, 1] for name, v in measures.items()}
    assert table.set_index(["model", "against"])["correlation"].to_dict() == pytest.approx(expected)


def test_changes_of_quintile_are_counted_by_speed(scored):
    # Imputation sends the slowest fifth from the top to the bottom, and everyone else up one.
    theta = {"ignorable": -SPEED, "latent_regression": -SPEED}
    theta["imputation"] = -SPEED - 10 * (np.arange(100) < 20)
    scores = pd.concat(
        pd.DataFrame({"student_id": IDS, "theta": values, "method": method})
        for method, values in theta.items()
    ).assign(term=TERM, probe="AADD")
    scores = scores.astype(dict.fromkeys(["student_id", "term", "probe", "method"], "category"))
    table = built("not_reached_shifts", scored | {"not_reached_scores": scores})
    pairs = table["not_reached_shifts"].groupby(["from_method", "to_method"])
    imputed = pairs.get_group(("ignorable", "imputation"))
    assert imputed[["n_down", "n_up"]].to_numpy().tolist() == [[20, 0]] + [[0, 20]] * 4
    assert imputed["mean_shift"].tolist() == pytest.approx([-10, 0, 0, 0, 0])
    assert pairs.get_group(("ignorable", "latent_regression"))["n_changed"].sum() == 0
