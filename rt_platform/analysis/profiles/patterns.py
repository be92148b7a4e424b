"""The rapid pattern: several rapid rows, which were often wrong."""

import numpy as np
from numpy.typing import ArrayLike

from rt_platform.base.policy.profiles import Profiles


def rapid_pattern(
    n_rows: ArrayLike, n_rapid: ArrayLike, n_rapid_correct: ArrayLike, rules: Profiles
) -> np.ndarray:
    """Whether each child's counts make a rapid pattern. The arrays broadcast together."""
    rapid = np.asarray(n_rapid)
    return (
        (rapid >= rules.rapid_min_rows)
        & (rapid / np.maximum(n_rows, 1) >= rules.rapid_min_share)
        & (np.asarray(n_rapid_correct) / np.maximum(rapid, 1) <= rules.rapid_max_accuracy)
    )
