"""A small real Stan problem, and chains made up to order."""

from dataclasses import replace
from operator import itemgetter
from pathlib import Path

import numpy as np

from rt_platform.base.policy.model import Policy
from rt_platform.sampling.draws import Chain, Moments
from rt_platform.sampling.problem import Problem
from rt_platform.sampling.program import Program

TOY = Program("toy.stan", folder=Path(__file__).parents[1] / "sampling")
# A third of the draws, where the sampler is not the point. Such a fit passes once it meets the
# default policy's limits for publishing.
SHORT_FITS = {
    "sampler": {"chains": 2, "draws": 400},
    "diagnostics": {"pass_r_hat": 1.05, "pass_ess": 100},
}
CENTRE = np.array([[1.0, 2, 3], [4, 5, 6]])


def toy_problem(two_modes=0, cliff=np.inf, **changes):
    problem = Problem(
        TOY,
        data={"two_modes": two_modes, "cliff": cliff, "centre": CENTRE},
        scalars={"mu": "mu", "cell[one,three]": "person[1,3]"},
        items={"weights": ["a", "b", "c"]},
        persons={"person": itemgetter("person")},
    )
    return replace(problem, **changes)


def sampler_policy(**settings):
    return Policy.model_validate({"sampler": settings})


def healthy_chains(draws=1000):
    """Four chains of independent standard normal draws."""
    rng = np.random.default_rng(1)
    return [
        Chain(
            stats={
                "lp": rng.normal(size=draws),
                "energy": rng.normal(size=draws),
                "diverging": np.zeros(draws),
                "tree_depth": np.full(draws, 3),
            },
            scalars={"mu": rng.normal(size=draws)},
            items={"b": rng.normal(size=(draws, 2))},
            log_prior=np.zeros(draws),
            persons={"theta": [Moments.of(rng.normal(size=(draws // 2, 5))) for _ in range(2)]},
            last={},
        )
        for _ in range(4)
    ]
