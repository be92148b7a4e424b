"""J1 in PyMC, tuned as a careful user would tune it, for nutpie to sample."""

from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt

from benchmarks.literal import literal_data


def j1(rows: pd.DataFrame) -> pm.Model:
    """The SDs' lower bounds are left out: no draw comes near them.

    The persons' mean is split from their spread, and the items are sampled with that mean added.
    The data fix those sums, so no intercept has to wait for thousands of persons to move.
    """
    data: dict[str, Any] = literal_data(rows)
    person, item, family = (data[name] - 1 for name in ("person", "item", "family"))
    n_traits, n_persons = 1 + data["n_families"], data["n_persons"]
    family_of_item = family[np.unique(item, return_index=True)[1]]
    with pm.Model() as model:
        sigma_rt = pm.Exponential("sigma_rt", 1, shape=data["n_families"])
        factor, cor, sd = pm.LKJCholeskyCov(
            "factor", n=n_traits, eta=2, sd_dist=pm.Exponential.dist(1, shape=n_traits)
        )
        pm.Deterministic("sd_person", sd)
        pm.Deterministic("cor", cor[np.triu_indices(n_traits, 1)])
        mean = factor @ pm.Normal("mean", shape=n_traits) / np.sqrt(n_persons)
        # Centred, as nutpie's warm-up stalls otherwise. The potential swaps in their covariance.
        traits = pm.ZeroSumNormal("traits", shape=(n_traits, n_persons))
        squares = (traits**2).sum() - ((pt.linalg.inv(factor) @ traits) ** 2).sum()
        pm.Potential("population", squares / 2 - (n_persons - 1) * pt.log(pt.diag(factor)).sum())
        theta, speed = traits.ravel()[person], traits.ravel()[(1 + family) * n_persons + person]

        easiness, intensity = (pm.Flat(n, shape=data["n_items"]) for n in ("easiness", "intensity"))
        _item_prior("b", easiness - mean[0], pm.Normal.dist(0, 1.5))
        _item_prior("beta", intensity + mean[1 + family_of_item], pm.Normal.dist(np.log(5), 1))
        pm.Bernoulli("score", logit_p=easiness[item] + theta, observed=data["score"])
        location, per_unit = intensity[item] - speed, (np.sqrt(0.5) / sigma_rt)[family]
        lower, upper = (
            (np.log(data[name]) - location) * per_unit for name in ("rt_lower", "rt_upper")
        )
        # From the nearer tail: far quicker than a difference of log CDFs, and as exact here.
        near, far = pt.maximum(lower, -upper), pt.maximum(upper, -lower)
        pm.Potential("time", pt.log(pt.erfc(near) - pt.erfc(far)).sum())
    return model


def _item_prior(name: str, values: pt.TensorVariable, of_mean: pt.TensorVariable) -> None:
    """An intercept, which is their mean, and effects about it that sum to zero."""
    mean, sigma = pm.Deterministic(f"{name}0", values.mean()), pm.Exponential(f"sigma_{name}", 1)
    effects = -((values - mean) ** 2).sum() / (2 * sigma**2) - (values.size - 1) * pt.log(sigma)
    pm.Potential(f"{name}_prior", pm.logp(of_mean, mean) + effects)
