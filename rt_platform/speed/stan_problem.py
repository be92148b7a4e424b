"""A model and its rows, as the data and parameter names of speed.stan."""

from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from rt_platform.base.policy.sampling import Priors
from rt_platform.models import SHAPE_PARAMETERS
from rt_platform.sampling.problem import Problem
from rt_platform.sampling.terms import term_mean_label
from rt_platform.speed.approximation import approximate
from rt_platform.speed.coordinates import coordinates, person_traits
from rt_platform.speed.design import Design
from rt_platform.speed.layout import Layout
from rt_platform.speed.program import PROGRAM

# Chains start this many posterior SDs apart, so that R-hat can see one that fails to arrive.
_JITTER = 2.0
# How far a trajectory turns each shared parameter, in radians. A little over a quarter turn leaves
# both a draw and its square nearly independent of the last, even if the scale is rather low.
_TURN = 1.8
_LEAST_PERSON_TURN = 1.05
# A rejection repeats a draw. With many more, one of hundreds of R-hats often misses 1.01 by chance.
_ACCEPTANCE, _SHAPED_ACCEPTANCE = 0.85, 0.9


def stan_problem(design: Design, priors: Priors) -> Problem:
    layout = Layout.of(design)
    data = {
        **priors.model_dump(exclude={"term_means"}),
        **_observed(design),
        **coordinates(layout, approximate(design, layout, priors)),
    }
    persons = len(design.persons), len(design.traits)
    labels = list(design.items["probe"] + "/" + design.items["item_id"])
    return Problem(
        PROGRAM,
        data=data,
        scalars=scalars(design),
        items=dict.fromkeys(["beta", "b"] if design.model.joint else ["beta"], labels),
        persons={"traits": partial(person_traits, data, design.person_term)},
        inits=lambda rng: {
            "z_shared": rng.normal(0, _JITTER, layout.size),
            "z_person": rng.standard_normal(persons),
        },
        inverse_metric=_inverse_metric(layout.size, persons[0] * persons[1]),
        shortcuts={"max_treedepth": 4},
        trajectory=_TURN,
        min_acceptance=_SHAPED_ACCEPTANCE if design.model.shaped else _ACCEPTANCE,
        digits=7,
        name=design.model.asset,
    )


def _inverse_metric(n_shared: int, n_traits: int) -> np.ndarray:
    """Thousands of persons would set the step size, though the gate asks far less of them.

    A parameter's share of the energy error goes as the fourth power of its pace. So persons are
    slowed until their share is about the others', and the steps grow to match.
    """
    pace = np.clip((n_shared / n_traits) ** 0.25, _LEAST_PERSON_TURN / _TURN, 1)
    return np.repeat([1, round(pace**2, 3)], [n_shared, n_traits])


def scalars(design: Design) -> dict[str, str]:
    """Each scalar parameter's label, and its element in Stan."""
    traits, model = list(enumerate(design.traits, start=1)), design.model
    by_speed = ("sigma_rt", *(SHAPE_PARAMETERS if model.shaped else ()))
    speeds = list(enumerate(design.speeds, start=1))
    cells = [term_mean_label(term, trait) for trait in design.traits for term in design.terms]
    named = {
        "beta0": "intercept[1]",
        "sigma_beta": "item_sd[1]",
        **{f"{name}[{speed}]": f"{name}[{f}]" for name in by_speed for f, speed in speeds},
        **{f"sd_person[{trait}]": f"sd_person[{k}]" for k, trait in traits},
        **{cells[n]: f"term_mean[{n + 1}]" for n in np.flatnonzero(design.contrasts.any(axis=1))},
    }
    if model.joint:
        named |= {"b0": "intercept[2]", "sigma_b": "item_sd[2]"}
        named |= {f"cor[{x},{y}]": f"cor[{j},{k}]" for (j, x), (k, y) in combinations(traits, 2)}
    if model.flag:
        named["gamma_rapid"] = "gamma_rapid[1]"
    return named


def _observed(design: Design) -> dict[str, Any]:
    exact = design.lower == design.upper
    kind = 4 * (design.item * len(design.terms) + design.term) + 2 * design.rapid + exact
    last = np.flatnonzero(np.diff(kind, append=-1))
    return {
        "joint": int(design.model.joint),
        "flagged": int(design.model.flag is not None),
        "shaped": int(design.model.shaped),
        "n_persons": len(design.persons),
        "n_items": len(design.items),
        "n_speeds": len(design.speeds),
        "n_terms": len(design.terms),
        "reference": design.reference,
        "n_contrasts": design.contrasts.shape[1],
        "contrasts": design.contrasts,
        "n_runs": len(last),
        "n_rows": len(kind),
        "run_end": last + 1,
        "run_item": design.item[last] + 1,
        "run_term": design.term[last] + 1,
        "run_speed": design.speed[last] + 1,
        "run_exact": exact[last].astype(int),
        "run_rapid": design.rapid[last],
        "person": design.person + 1,
        "rt_lower": design.lower,
        "rt_upper": design.upper,
        "score": design.score,
    }
