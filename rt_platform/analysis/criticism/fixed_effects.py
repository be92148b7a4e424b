"""T1 FE: least squares of log time on person and item, with no prior and no censoring."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rt_platform.base.schema.columns import ITEM, PERSON, SHADOW_ONLY


@dataclass(frozen=True)
class FixedEffects:
    scalars: pd.DataFrame
    persons: pd.DataFrame
    items: pd.DataFrame


def fit_fixed_effects(rows: pd.DataFrame) -> FixedEffects:
    """Fit log t = β0 + β_i − speed_p to rows of student_id, term, probe, item_id and rt_sec.

    Groups that share no item cannot be compared from their times. Speeds average zero within
    each linked group, as if the groups were equally fast, and the items take the difference.
    """
    person, persons = _coded(rows, PERSON)
    item, items = _coded(rows, ITEM)
    log_time = np.log(rows["rt_sec"].to_numpy(float))
    component, intensity = _solve_items(person, item, log_time)

    speed = np.bincount(person, intensity[item] - log_time) / persons["n_rows"].to_numpy()
    persons["component"] = pd.Series(component[item]).groupby(person).first()
    offset = pd.Series(speed).groupby(persons["component"]).mean().to_numpy()
    speed, intensity = speed - offset[persons["component"]], intensity - offset[component]

    residual = log_time - intensity[item] + speed[person]
    freedom = len(rows) - len(persons) - len(items) + len(offset)
    sigma = np.sqrt(residual @ residual / freedom) if freedom > 0 else np.nan
    scalars = {
        "beta0": intensity.mean(),
        "sigma_beta": intensity.std(),
        "sd_person[pooled]": speed.std(),
        "sigma_rt[pooled]": sigma,
    }
    return FixedEffects(
        pd.DataFrame(scalars.items(), columns=["parameter", "mean"]),
        persons.assign(
            trait="pooled", mean=speed, sd=sigma / np.sqrt(persons["n_rows"]), use=SHADOW_ONLY
        ),
        items.assign(
            parameter="beta",
            mean=intensity - intensity.mean(),
            sd=sigma / np.sqrt(items["n_rows"]),
            component=component,
        ),
    )


def _coded(rows: pd.DataFrame, key: list[str]) -> tuple[np.ndarray, pd.DataFrame]:
    groups = rows.groupby(key, observed=True)
    return groups.ngroup().to_numpy(), groups.size().reset_index(name="n_rows")


def _solve_items(
    person: np.ndarray, item: np.ndarray, log_time: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each item's linked group and its effect, from the normal equations without the persons."""
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components
    from scipy.sparse.linalg import spsolve

    sat = sparse.csr_array((np.ones(len(person)), (person, item)))
    rows_of_person = np.bincount(person)
    shared = sat.T @ sparse.diags_array(1 / rows_of_person) @ sat
    normal = sparse.diags_array(np.bincount(item).astype(float)) - shared
    within_person = log_time - (np.bincount(person, log_time) / rows_of_person)[person]

    _, label = connected_components(shared, directed=False)
    # Each group's level is free. A penalty on its first item picks the solution with that at 0.
    pinned = np.zeros(len(label))
    pinned[np.unique(label, return_index=True)[1]] = 1
    effects = spsolve(
        (normal + sparse.diags_array(pinned)).tocsc(), np.bincount(item, within_person)
    )
    largest_first = np.argsort(-np.bincount(label[item]), kind="stable")
    return np.argsort(largest_first)[label], effects
