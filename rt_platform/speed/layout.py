"""The parameters that all persons share, as the one vector that speed.stan samples."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Self

import numpy as np

from rt_platform.speed.design import Design

# Each SD is its lower bound plus the exponential of its entry.
LEAST_SIGMA_RT, LEAST_SD = 0.05, 0.01


@dataclass(frozen=True)
class Layout:
    """Each block's places in that vector."""

    location: np.ndarray  # by side and item: beta0 + beta, then if joint b0 − b
    item_mean: np.ndarray  # by side
    gamma: np.ndarray
    contrast: np.ndarray  # between terms
    residual: np.ndarray  # by parameter and speed: sigma_rt, then skew, tail and spread slope
    item_sd: np.ndarray
    population: np.ndarray  # the traits' SDs, then Fisher's z of their partial correlations

    @property
    def size(self) -> int:
        return int(self.population[-1]) + 1

    @property
    def n_linear(self) -> int:
        """The entries before the items' SDs, which move each response's expected value."""
        return int(self.item_sd[0])

    @classmethod
    def of(cls, design: Design) -> Self:
        model, n_traits = design.model, len(design.traits)
        sides, pairs = 1 + model.joint, model.joint * n_traits * (n_traits - 1) // 2
        shapes = [
            (sides, len(design.items)),
            (sides,),
            (int(model.flag is not None),),
            (design.contrasts.shape[1],),
            (4 if model.shaped else 1, len(design.speeds)),
            (sides,),
            (n_traits + pairs,),
        ]
        sizes = [int(np.prod(shape)) for shape in shapes]
        blocks = zip(shapes, sizes, accumulate(sizes), strict=True)
        return cls(*(np.arange(end - size, end).reshape(shape) for shape, size, end in blocks))
