"""J1 in PyMC, tuned as a careful user would tune it, for nutpie to sample."""

from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt

from benchmarks.literal import literal_data


def j1(rows: pd.DataFrame) -> pm.Model:
    """The SDs' lower bounds are left out: no draw comes near them."""
    data: dict[str, Any] = literal_data(rows)
    person, item, family = (data[name] - 1 for name in ("person", "item", "family"))
    n_traits = 1 + data["n_families"]
    with pm.Model() as model:
        b0, beta0 = pm.Normal("b0", 0, 1.5), pm.Normal("beta0", np.log(5), 1)
        b, beta = (_centred(name, data["n_items"]) for name in ("b", "beta"))
        sigma_rt = pm.Exponential("sigma_rt", 1, shape=data["n_families"])
        factor, cor, sd = pm.LKJCholeskyCov(
            "factor", n=n_traits, eta=2, sd_dist=pm.Exponential.dist(1, shape=n_traits)
        )
        pm.Deterministic("sd_person", sd)
        pm.Deterministic("cor", cor[np.triu_indices(n_traits, 1)])
        traits = (pm.Normal("z", shape=(data["n_persons"], n_traits)) @ factor.T).ravel()
        theta, speed = traits[person * n_traits], traits[person * n_traits + 1 + family]
        pm.Bernoulli("score", logit_p=b0 + theta - b[item], observed=data["score"])
        location, scale = beta0 + beta[item] - speed, sigma_rt[family] * np.sqrt(2)
        lower, upper = (
            (np.log(data[name]) - location) / scale for name in ("rt_lower", "rt_upper")
        )
        # From the nearer tail: far quicker than a difference of log CDFs, and as exact here.
        near, far = pt.maximum(lower, -upper), pt.maximum(upper, -lower)
        pm.Potential("time", pt.log(pt.erfc(near) - pt.erfc(far)).sum())
    return model


def _centred(name: str, size: int) -> pt.TensorVariable:
    """Centred, since most items have hundreds of rows."""
    return pm.ZeroSumNormal(name, pm.Exponential(f"sigma_{name}", 1), shape=size)
