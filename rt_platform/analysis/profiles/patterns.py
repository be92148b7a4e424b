"""The rapid pattern: several rapid rows, which were often wrong."""

import numpy as np
from numpy.typing import ArrayLike

from rt_platform.base.policy.profiles import Profiles


def rapid_pattern(
    n_rows: ArrayLike, n_rapid: ArrayLike, n_rapid_correct: ArrayLike, rules: Profiles
) -> np.ndarray:
    """Whether each child's counts make a rapid pattern. The arrays broadcast together."""
    often_wrong = np.divide(n_rapid_correct, np.maximum(n_rapid, 1)) <= rules.rapid_max_accuracy
    return often_rapid(n_rows, n_rapid, rules) & np.asarray(often_wrong)


def often_rapid(n_rows: ArrayLike, n_rapid: ArrayLike, rules: Profiles) -> np.ndarray:
    """The part of the pattern that looks at times alone."""
    rapid = np.asarray(n_rapid)
    share = rapid / np.maximum(np.asarray(n_rows), 1)
    return (rapid >= rules.rapid_min_rows) & (share >= rules.rapid_min_share)
