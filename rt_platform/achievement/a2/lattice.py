"""The evenly spaced points over which θ and the testlet effects are summed."""

import numpy as np
from scipy.special import softmax

# Summing a normal curve of SD w at spacing h is wrong by about 2·exp(−2π²w²/h²): 3e-4 here.
SPACING_PER_SD = 1.5
MAX_SPACING = 0.4
MIN_HALF_WIDTH = 6.0
HALF_WIDTH_PER_SD = 5.0


def lattice_for(person_information: np.ndarray, theta_variance: float) -> np.ndarray:
    """Fine enough for the best-measured child, and wide enough for the population."""
    spacing = min(MAX_SPACING, round(SPACING_PER_SD / np.sqrt(person_information.max() + 1), 4))
    half_width = max(MIN_HALF_WIDTH, HALF_WIDTH_PER_SD * np.sqrt(theta_variance))
    half = 2 * (int(np.ceil(half_width / spacing)) // 2 + 1)  # the kernel takes points in fours
    return spacing * np.arange(-half, half)


def lattice_normal(sd: float, lattice: np.ndarray) -> np.ndarray:
    """Weights of Normal(0, sd) with the exact variance, as in the Stan function of this name."""
    spacing = lattice[1] - lattice[0]
    weight = softmax(np.maximum(-0.5 * (lattice / sd) ** 2, -150))
    moved = max(sd**2 - weight @ lattice**2, 0) / (2 * spacing**2) if sd < spacing else 0
    return np.convolve(weight, [moved, 1 - 2 * moved, moved], mode="same")


def transition(sd: float, lattice: np.ndarray) -> np.ndarray:
    """P(θ + testlet effect | θ), with θ in the rows. A sum past either end is taken at that end."""
    size = len(lattice)
    theta, effect = np.indices((size, size))
    cell = theta * size + np.clip(theta + effect - size // 2, 0, size - 1)
    weight = lattice_normal(sd, lattice)[effect]
    return np.bincount(cell.ravel(), weight.ravel(), size**2).reshape(size, size)
