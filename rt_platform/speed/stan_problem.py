"""A model and its rows, as the data and parameter names of speed.stan."""

from itertools import combinations
from operator import itemgetter
from typing import Any

import numpy as np

from rt_platform.base.policy.sampling import Priors
from rt_platform.sampling.problem import Problem
from rt_platform.speed.approximation import Approximation, approximate
from rt_platform.speed.design import Design
from rt_platform.speed.modes import collective_modes
from rt_platform.speed.program import PROGRAM
from rt_platform.speed.start import guesses


def stan_problem(design: Design, priors: Priors) -> Problem:
    approximation = approximate(design)
    start = guesses(design, approximation)
    variances = [guess.variance.ravel("F") for guess in start.values()]
    labels = list(design.items["probe"] + "/" + design.items["item_id"])
    return Problem(
        PROGRAM,
        data={
            **priors.model_dump(include={"b0_sd", "item_sd_rate"}),
            **_observed(design),
            **_rounded(_approximate_likelihoods(design, approximation)),
            **_rounded(_modes(design, approximation)),
        },
        scalars=_scalars(design),
        items=dict.fromkeys(["beta", "b"] if design.model.joint else ["beta"], labels),
        persons={"traits": itemgetter("traits")},
        inits=lambda rng: _rounded({name: guess.draw(rng) for name, guess in start.items()}),
        inverse_metric=np.concatenate(variances).astype(np.float32),
        shortcuts=_shortcuts(design),
        digits=7,
        name=design.model.asset,
    )


def _rounded(arrays: dict[str, Any]) -> dict[str, Any]:
    """Without the last bits, which vary with BLAS's threads and would move every draw."""
    return {name: np.round(values, 6) + 0 for name, values in arrays.items()}  # + 0 clears −0.0


def _shortcuts(design: Design) -> dict[str, float]:
    """15 steps cross a standard normal; 31 only mirror each draw, and the gate waits on the tails.

    Steps shrink as the dimension grows, so a large fit accepts fewer of them to keep them long.
    """
    large = len(design.persons) * len(design.traits) > 2000
    return {"max_treedepth": 4, **({"adapt_delta": 0.7} if large else {})}


def _scalars(design: Design) -> dict[str, str]:
    traits = list(enumerate(design.traits, start=1))
    scalars = {
        "beta0": "intercept[1]",
        "sigma_beta": "item_sd[1]",
        **{f"sigma_rt[{speed}]": f"sigma_rt[{f}]" for f, speed in enumerate(design.speeds, 1)},
        **{f"sd_person[{trait}]": f"sd_person[{k}]" for k, trait in traits},
    }
    if design.model.joint:
        scalars |= {"b0": "intercept[2]", "sigma_b": "item_sd[2]"}
        scalars |= {f"cor[{x},{y}]": f"cor[{j},{k}]" for (j, x), (k, y) in combinations(traits, 2)}
    if design.model.flag:
        scalars["gamma_rapid"] = "gamma_rapid[1]"
    return scalars


def _observed(design: Design) -> dict[str, Any]:
    exact = design.lower == design.upper
    kind = 4 * design.item + 2 * design.rapid + exact
    last = np.flatnonzero(np.diff(kind, append=-1))
    return {
        "joint": int(design.model.joint),
        "flagged": int(design.model.flag is not None),
        "n_persons": len(design.persons),
        "n_items": len(design.items),
        "n_speeds": len(design.speeds),
        "n_runs": len(last),
        "n_rows": len(kind),
        "run_end": last + 1,
        "run_item": design.item[last] + 1,
        "run_speed": design.speed[last] + 1,
        "run_exact": exact[last].astype(int),
        "run_rapid": design.rapid[last],
        "person": design.person + 1,
        "rt_lower": design.lower,
        "rt_upper": design.upper,
        "score": design.score,
    }


def _approximate_likelihoods(design: Design, approximation: Approximation) -> dict[str, Any]:
    sides = approximation.sides
    rapid = np.concatenate(
        [
            np.bincount(design.item, side.weight * design.rapid * (side is approximation.accuracy))
            for side in sides
        ]
    )
    pull = np.concatenate([side.items.pull for side in sides])
    return {
        "person_information": np.hstack([side.persons.information for side in reversed(sides)]),
        "person_pull": np.hstack([side.persons.pull for side in reversed(sides)]),
        "item_information": np.concatenate([side.items.information for side in sides]),
        "item_pull": pull + approximation.gamma_rapid * rapid,
        "item_rapid_information": rapid,
    }


def _modes(design: Design, approximation: Approximation) -> dict[str, Any]:
    modes = collective_modes(design, approximation)
    locations = np.concatenate([side.items.mean for side in approximation.sides])
    return {
        "n_modes": len(modes),
        "mode_direction": np.array([mode.direction for mode in modes]),
        "mode_stretch": np.column_stack([(mode.stretch - 1) * mode.direction for mode in modes]),
        "mode_gauge": np.array([mode.gauge for mode in modes]),
        "mode_origin": np.array([mode.gauge @ locations for mode in modes]),
        "mode_loading": np.column_stack([mode.loading for mode in modes]),
        "mode_trait": np.array([mode.trait + 1 for mode in modes]),
    }
