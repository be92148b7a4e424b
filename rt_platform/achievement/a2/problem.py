"""A2's rows as the data, starting values and metric of its Stan program."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from rt_platform.achievement.a2.lattice import lattice_for
from rt_platform.achievement.a2.program import PROGRAM
from rt_platform.achievement.a2.rough import RoughFit, rough_fit
from rt_platform.achievement.a2.rows import A2Design, ProbePatterns, probe_patterns
from rt_platform.base.policy.model import Policy
from rt_platform.models import THETA
from rt_platform.sampling.fit import Problem
from rt_platform.sampling.terms import term_mean_label

# In these coordinates 7 steps cross the posterior. It bends, and needs 15, where the testlet
# variances have standard errors above this.
LOOSE_VARIANCE_SE = 0.3


def a2_problem(rows: pd.DataFrame, policy: Policy) -> tuple[Problem, pd.DataFrame]:
    """The sampling problem, and its items in Stan's order."""
    design = A2Design.of(rows, term_means=policy.priors.term_means)
    items, scores = design.items, design.scores
    partial = items["partial"].to_numpy()
    probes = list(probe_patterns(scores, items.iloc[design.item_of]))
    testlets = [probe.probe for probe in probes if design.has_testlets]
    rough, sloped = rough_fit(design, policy), design.sloped_probes(policy)
    lattice = lattice_for(rough.person_information, rough.theta_variance)
    coordinates, centre, spread = _coordinates(design, rough, sloped)
    data = {
        "n_items": len(items),
        "n_steps": int(partial.sum()),
        "n_terms": len(design.term_basis),
        "n_offerings": len(design.item_of),
        "n_testlets": len(testlets),
        "n_sloped": len(sloped),
        "sloped": sloped + 1,
        "n_persons": len(rough.theta_information),
        "n_points": len(lattice),
        "lattice": lattice,
        "item_of": design.item_of + 1,
        "term_of": design.term_of + 1,
        "probe_of": design.probe_of + 1,
        "step_of": (partial * partial.cumsum())[design.item_of],
        "offering_total": np.bincount(scores.item, scores.points),
        "middle_total": np.bincount(design.item_of[scores.item], scores.points == 1)[partial],
        **_ragged_patterns(probes),
        **policy.a2.model_dump(),
        "term_mean_sd": policy.priors.term_mean_sd,
        **coordinates,
        "fused": 1,
    }
    loose = testlets and np.median(rough.testlet_variance_se) > LOOSE_VARIANCE_SE
    labels = items["probe"].astype(str) + " " + items["item_id"].astype(str)
    problem = Problem(
        PROGRAM,
        data=data,
        scalars={"b0": "b0", "sigma_b": "sigma_b", "sd_person[theta]": "sd_person"}
        | {f"sd_testlet[{probe}]": f"sd_testlet[{n}]" for n, probe in enumerate(testlets, 1)}
        | {
            f"discrimination[{probes[probe].probe}]": f"discrimination[{n}]"
            for n, probe in enumerate(sloped, 1)
        }
        | {term_mean_label(t, THETA): f"term_mean[{n}]" for n, t in enumerate(design.terms, 1)},
        items={"b": list(labels)} | ({"step": list(labels[partial])} if partial.any() else {}),
        inits=lambda rng: _jittered(centre, spread, rng),
        inverse_metric=np.hstack(list(spread.values())) ** 2,
        shortcuts={"max_treedepth": 4 if loose else 3},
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


def _coordinates(
    design: A2Design, rough: RoughFit, sloped: np.ndarray
) -> tuple[dict[str, Any], ...]:
    """The data that set Stan's coordinates; then, in them and in Stan's order, each parameter's
    rough centre, and its rough SD.
    """
    n_items, n_contrasts = len(design.items), design.term_basis.shape[1]
    items, contrasts = slice(n_items), slice(n_items, n_items + n_contrasts)
    # Terms may be linked firmly or loosely, so the contrasts are turned until they are independent.
    _, axes = np.linalg.eigh(rough.covariance[contrasts, contrasts])
    turn = block_diag(axes, np.eye(len(rough.estimate) - contrasts.stop))
    others = rough.estimate[n_items:] @ turn
    other_sds = np.sqrt(np.diag(turn.T @ rough.covariance[n_items:, n_items:] @ turn))
    pull = (rough.slope + rough.information @ rough.estimate)[items]
    testlets = slice(None if design.has_testlets else 0)
    variance = rough.testlet_variance[testlets].copy()
    variance_se = rough.testlet_variance_se[testlets].copy()
    variance_se[sloped] /= 1 + variance[sloped]
    variance[sloped] = np.log1p(variance[sloped])
    data = {
        "term_basis": design.term_basis @ axes,
        "rough_information": (rough.information + rough.information.T)[items, items] / 2,
        "rough_pull": np.c_[pull, -rough.information[items, n_items:] @ turn],
        "testlet_variance_se": variance_se,
    }

    item_reliability = 1 - np.diag(rough.covariance)[items] / rough.item_variance
    item_reliability = item_reliability.clip(min=0)
    person_reliability = 1 - 1 / (1 + rough.theta_variance * rough.theta_information)
    probe_sd = rough.discrimination * np.sqrt(rough.theta_variance + rough.testlet_variance)
    centre = {
        "item_mean": rough.estimate[items].mean(),
        "sigma_b": np.log(rough.item_variance) / 2,
        "sd_person": np.log(rough.theta_variance) / 2,
        "testlet_raw": variance / variance_se,
        "log_probe_sd": np.log(probe_sd[sloped]),
        "term_contrast": others[:n_contrasts],
        "step": others[n_contrasts:],
        "item_raw": np.zeros(n_items),
    }
    testlet_spread = 1.25 + 2.5 * variance_se  # a large standard error is itself too small,
    testlet_spread[sloped] = 1  # unless it comes from the discrimination
    spread = {
        "item_mean": np.sqrt(rough.item_variance / n_items + rough.covariance[items, items].mean()),
        "sigma_b": 1 / np.sqrt(1 + 2 * np.sum(item_reliability**2)),
        "sd_person": 1 / np.sqrt(1 + np.sum(person_reliability**2)),
        "testlet_raw": testlet_spread,
        "log_probe_sd": 1.25 * rough.log_probe_sd_se[sloped],  # which takes the steps as known
        "term_contrast": other_sds[:n_contrasts],
        "step": other_sds[n_contrasts:],
        "item_raw": np.ones(n_items),
    }
    # Without the last bits, which vary with BLAS's threads and would move every draw.
    return tuple(
        {name: np.round(values, 6) + 0 for name, values in part.items()}
        for part in (data, centre, spread)
    )


def _jittered(
    centre: dict[str, Any], spread: dict[str, Any], rng: np.random.Generator
) -> dict[str, Any]:
    """Starting values more dispersed than the posterior, so that R-hat means something."""
    inits = {name: rng.normal(centre[name], 1.5 * spread[name]) for name in centre}
    return inits | {name: np.exp(inits[name]) for name in ("sigma_b", "sd_person")}
