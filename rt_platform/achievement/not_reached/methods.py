"""Three treatments of not-reached items, after Tijmstra and Bolsinova."""

import numpy as np

from rt_platform.achievement.not_reached.two_pl import Patterns, Terms, TwoPL, calibrate, eap
from rt_platform.base.policy.achievement import NotReached


def three_methods(
    correct: np.ndarray,
    seen: np.ndarray,
    not_reached: np.ndarray,
    priors: NotReached | None = None,
    terms: Terms | None = None,
) -> tuple[dict[str, tuple[np.ndarray, np.ndarray]], TwoPL]:
    """Each method's EAPs and SDs, and the ignorable calibration, from child × item booleans.

    Imputed zeros enter the scores and never the calibration. An omitted item, which is neither
    seen nor not reached, stays missing under every method.
    """
    observed = Patterns(correct, seen, terms)
    ignorable = calibrate(observed, priors)
    regressed = calibrate(observed, priors, latent_regression=True, start=ignorable)
    scores = {
        "ignorable": eap(observed, ignorable),
        "latent_regression": eap(observed, regressed),
        "imputation": eap(Patterns(correct & seen, seen | not_reached, terms), ignorable),
    }
    return scores, ignorable
