import numpy as np
import pandas as pd
import pytest

from rt_platform.analysis.criticism.fixed_effects import fit_fixed_effects


def sittings(persons, items, probe="MQ", seed=0):
    """A ragged design: each child reaches the first few items."""
    rng = np.random.default_rng(seed)
    cells = [(p, i) for p in range(persons) for i in range(rng.integers(1, items + 1))]
    return pd.DataFrame(
        {
            "student_id": [f"{probe}{p:02}" for p, _ in cells],
            "term": "2025-T3",
            "probe": probe,
            "item_id": [f"i{i}" for _, i in cells],
            "rt_sec": rng.lognormal(1.6, 0.5, len(cells)),
        }
    )


def test_effects_are_those_of_least_squares_on_dummies():
    rows = sittings(30, 6)
    design = pd.get_dummies(rows[["student_id", "item_id"]], dtype=float).to_numpy()
    solution, _, rank, _ = np.linalg.lstsq(design, np.log(rows["rt_sec"]))
    slowness, intensity = solution[:30], solution[30:]
    residual = np.log(rows["rt_sec"]) - design @ solution

    fit = fit_fixed_effects(rows)

    scalars = fit.scalars.set_index("parameter")["mean"]
    assert fit.persons["mean"].to_numpy() == pytest.approx(slowness.mean() - slowness)
    assert fit.items["mean"].to_numpy() == pytest.approx(intensity - intensity.mean())
    assert scalars["beta0"] == pytest.approx(intensity.mean() + slowness.mean())
    assert scalars["sigma_rt[pooled]"] ** 2 == pytest.approx(
        (residual**2).sum() / (len(rows) - rank)
    )


def test_groups_that_share_no_item_are_fitted_as_if_alone_and_marked():
    small, large = sittings(8, 3, "AA"), sittings(30, 6, "MQ")
    together = fit_fixed_effects(pd.concat([small, large])).persons
    for component, rows in enumerate([large, small]):
        alone = fit_fixed_effects(rows).persons["mean"].to_numpy()
        assert together.loc[together["component"] == component, "mean"].to_numpy() == (
            pytest.approx(alone)
        )


def test_a_single_response_gives_no_speed_and_no_error_estimate():
    persons = fit_fixed_effects(sittings(1, 1)).persons
    assert persons["mean"].tolist() == [0]
    assert persons["sd"].isna().all()
