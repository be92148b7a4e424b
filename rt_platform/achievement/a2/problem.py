"""A2's rows as the data, starting values and metric of its Stan program."""

from typing import Any

import numpy as np
import pandas as pd

from rt_platform.achievement.a2.lattice import lattice_for
from rt_platform.achievement.a2.program import PROGRAM
from rt_platform.achievement.a2.rough import RoughFit, rough_fit
from rt_platform.achievement.a2.rows import ITEM, ProbePatterns, Scores, numbered, probe_patterns
from rt_platform.base.policy.achievement import A2Priors
from rt_platform.base.schema.columns import PERSON
from rt_platform.sampling.fit import Problem

ROUGH_TESTLET_VARIANCE = 0.15


def a2_problem(rows: pd.DataFrame, priors: A2Priors) -> tuple[Problem, pd.DataFrame]:
    """The sampling problem, and its items in Stan's order."""
    persons, person = numbered(rows, PERSON)
    items, item = numbered(rows, ITEM)
    # In a fixed order, so that the sums, and with them the seed, do not depend on the rows' order.
    scores = Scores(person, item, rows["points"].to_numpy())[np.lexsort((item, person))]
    partial = items["partial"].to_numpy()
    probes = list(probe_patterns(scores, items))
    # Unless someone sat two probes, a testlet effect cannot be told from θ.
    testlets = probes if sum(len(probe.persons) for probe in probes) > len(persons) else []
    rough = rough_fit(scores, partial)
    lattice = lattice_for(rough.person_information, rough.theta_variance)
    data = {
        "n_items": len(items),
        "n_steps": int(partial.sum()),
        "n_testlets": len(testlets),
        "n_persons": len(persons),
        "n_points": len(lattice),
        "lattice": lattice,
        "step_of": partial * partial.cumsum(),
        "item_total": np.bincount(scores.item, scores.points),
        "middle_total": np.bincount(scores.item, scores.points == 1)[partial],
        **_ragged_patterns(probes),
        **priors.model_dump(),
        "rough_easiness": rough.easiness,
        "rough_information": rough.item_information,
        "shift_stretch": np.sqrt(1 + rough.theta_variance * rough.person_information.mean()) - 1,
        "testlet_variance_se": np.array([_variance_se(p, scores, rough) for p in testlets]),
        "fused": 1,
    }
    labels = items["probe"].astype(str) + " " + items["item_id"].astype(str)
    centre, spread = _rough_posterior(rough, partial, data["testlet_variance_se"], priors)
    problem = Problem(
        PROGRAM,
        data=data,
        scalars={"b0": "b0", "sigma_b": "sigma_b", "sd_person[theta]": "sd_person"}
        | {f"sd_testlet[{p.probe}]": f"sd_testlet[{n}]" for n, p in enumerate(testlets, start=1)},
        items={"b": list(labels)} | ({"step": list(labels[partial])} if partial.any() else {}),
        inits=lambda rng: _jittered(centre, spread, rng),
        inverse_metric=np.hstack(list(spread.values())) ** 2,
    )
    return problem, items


def _ragged_patterns(probes: list[ProbePatterns]) -> dict[str, Any]:
    """All probes' patterns laid end to end, numbered from 1."""
    first_set = _starts([len(probe.sets) for probe in probes])
    first_pattern = _starts([len(probe.pattern_set) for probe in probes])
    person = np.concatenate([probe.persons for probe in probes])
    pattern = np.concatenate([p.pattern_of_person + first_pattern[n] for n, p in enumerate(probes)])
    return {
        "n_probes": len(probes),
        "n_sets": int(first_set[-1] - 1),
        "n_patterns": int(first_pattern[-1] - 1),
        "set_start": _starts(np.concatenate([probe.sets.sum(axis=1) for probe in probes])),
        "set_item": np.concatenate([probe.items[probe.sets.nonzero()[1]] + 1 for probe in probes]),
        "probe_start": first_pattern,
        "pattern_set": np.concatenate([p.pattern_set + first_set[n] for n, p in enumerate(probes)]),
        "pattern_score": np.concatenate([probe.pattern_score for probe in probes]),
        "person_start": _starts(np.bincount(person)),
        "person_pattern": pattern[np.argsort(person, kind="stable")],
    }


def _starts(sizes: list[int] | np.ndarray) -> np.ndarray:
    return np.cumsum([1, *sizes])


def _variance_se(probe: ProbePatterns, scores: Scores, rough: RoughFit) -> float:
    """The rough standard error of a testlet variance, from how well each effect is measured."""
    own = np.isin(scores.item, probe.items)
    within = np.bincount(scores.person, rough.row_information * own)[probe.persons]
    elsewhere = rough.person_information[probe.persons] - within
    noise = ROUGH_TESTLET_VARIANCE + 1 / within + 1 / (elsewhere + 1 / rough.theta_variance)
    return float(np.sqrt(1 / (1 + np.sum(noise**-2) / 2)))


def _rough_posterior(
    rough: RoughFit, partial: np.ndarray, variance_se: np.ndarray, priors: A2Priors
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The centre and SD of each parameter on Stan's unconstrained scale, in Stan's order."""
    item_variance = max(float(np.cov(rough.easiness, aweights=rough.item_information + 1)), 0.1)
    item_reliability = 1 - 1 / (1 + item_variance * rough.item_information)
    person_reliability = 1 - 1 / (1 + rough.theta_variance * rough.person_information)
    centre = {
        "item_mean": np.average(rough.easiness, weights=item_reliability),
        "sigma_b": np.log(item_variance) / 2,
        "sd_person": np.log(rough.theta_variance) / 2,
        "testlet_raw": ROUGH_TESTLET_VARIANCE / variance_se,
        "step": rough.step[partial],
        "item_raw": np.zeros(len(partial)),
    }
    spread = {
        "item_mean": np.sqrt(item_variance / (1 + item_reliability.sum())),
        "sigma_b": 1 / np.sqrt(1 + 2 * np.sum(item_reliability**2)),
        "sd_person": 1 / np.sqrt(1 + np.sum(person_reliability**2)),
        "testlet_raw": np.full(len(variance_se), 1.5),
        "step": 1 / np.sqrt(rough.step_information[partial] + priors.step_sd**-2),
        "item_raw": np.ones(len(partial)),
    }
    return centre, spread


def _jittered(
    centre: dict[str, Any], spread: dict[str, Any], rng: np.random.Generator
) -> dict[str, Any]:
    """Starting values more dispersed than the posterior, so that R-hat means something."""
    inits = {name: rng.normal(centre[name], 1.5 * spread[name]) for name in centre}
    return inits | {name: np.exp(inits[name]) for name in ("sigma_b", "sd_person")}
