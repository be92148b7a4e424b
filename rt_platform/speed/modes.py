"""Directions in which many items can move together while their persons move to match.

Only the persons' prior resists such a move, so the posterior is far wider along it than any one
item suggests. Stretching these few directions is what lets the intercepts mix.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rt_platform.speed.approximation import Approximation, Side
from rt_platform.speed.design import Design

_MOST_FOR_A_TRAIT = 8
_LEAST_OVERLAP = 0.4  # below this a direction is under 1.3 times as wide as the rest


@dataclass(frozen=True)
class Mode:
    trait: int
    direction: np.ndarray  # a unit vector over item locations, each in units of its own SD
    stretch: float  # the posterior SD along it
    gauge: np.ndarray  # gauge · locations is how far along it the items stand
    loading: np.ndarray  # what one unit of that adds to each person's pull


def collective_modes(design: Design, approximation: Approximation) -> list[Mode]:
    sides = approximation.sides
    modes = []
    for number, side in enumerate(sides):
        first_trait = int(design.model.joint and side is approximation.time)
        # Zeros at the other side's locations.
        padding = (number * len(design.items), (len(sides) - number - 1) * len(design.items))
        for column in range(side.persons.pull.shape[1]):
            modes += _modes_of_trait(design, side, column, first_trait + column, padding)
    return modes


def _modes_of_trait(
    design: Design, side: Side, column: int, trait: int, padding: tuple[int, int]
) -> list[Mode]:
    """With the persons integrated out, the items' precision is I − overlap: a Schur complement."""
    own = side.trait == column
    item_sd = np.sqrt(side.items.variance)
    person, item = design.person[own], design.item[own]
    shape = (len(design.persons), len(design.items))
    coupling = sparse.csr_array((side.weight[own] * item_sd[item], (person, item)), shape)
    overlap = coupling.T @ sparse.diags_array(side.persons.variance[:, column]) @ coupling
    values, vectors = np.linalg.eigh(overlap.toarray())
    vectors *= np.where(vectors.sum(axis=0) < 0, -1, 1)  # LAPACK's choice of sign is arbitrary
    count = int(np.clip((values > _LEAST_OVERLAP).sum(), 1, _MOST_FOR_A_TRAIT))
    return [
        Mode(
            trait=trait,
            direction=np.pad(vector, padding),
            stretch=(1 - value) ** -0.5,
            gauge=np.pad(vector / item_sd, padding),
            loading=-side.sign * (coupling @ vector),
        )
        for value, vector in zip(values[-count:], vectors.T[-count:], strict=True)
    ]
