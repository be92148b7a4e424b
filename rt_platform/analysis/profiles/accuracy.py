"""How sure we can be that a child's true accuracy is not high.

Slow children give the fewest rows, so an observed accuracy is weakest just where it would label.
True accuracies in a term and family are taken to follow a beta distribution. Children who gave
many rapid answers have one of their own: guessers among the rest would make a low true accuracy
look common, and so likely in a careful child who was unlucky.
"""

import numpy as np

SHAPES = ["accuracy_alpha", "accuracy_beta", "rapid_alpha", "rapid_beta"]
# Where children are all alike, or all right, the likelihood rises without end.
_LOG_SHAPE_BOUNDS = (np.log(0.01), np.log(200))


def fit_shapes(
    n_rows: np.ndarray, accuracy: np.ndarray, often_rapid: np.ndarray, least: int
) -> np.ndarray:
    """SHAPES for one term and family. Too few children of either kind take everyone's."""
    kinds = [kind | (kind.sum() < least) for kind in (~often_rapid, often_rapid)]
    return np.concatenate([fit_beta(n_rows[kind], accuracy[kind]) for kind in kinds])


def fit_beta(n_rows: np.ndarray, accuracy: np.ndarray) -> np.ndarray:
    """The beta-binomial's two shapes, by maximum likelihood."""
    from scipy.optimize import minimize
    from scipy.special import betaln, digamma

    answers = np.round([n_rows * accuracy, n_rows * (1 - accuracy)])
    counts, children = np.unique(answers, axis=1, return_counts=True)
    weight = children / children.sum()

    def cost(log_shapes: np.ndarray) -> tuple[float, np.ndarray]:
        before = np.exp(log_shapes)
        after = before[:, None] + counts
        slope = (digamma(after) - digamma(after.sum(axis=0))) @ weight
        slope -= digamma(before) - digamma(before.sum())
        return betaln(*before) - betaln(*after) @ weight, -slope * before

    found = minimize(cost, np.zeros(2), jac=True, bounds=[_LOG_SHAPE_BOUNDS] * 2, tol=1e-12)
    return np.exp(found.x)


def p_below(
    high: float, n_rows: np.ndarray, accuracy: np.ndarray, alpha: np.ndarray, beta: np.ndarray
) -> np.ndarray:
    """The probability that each child's true accuracy is under `high`."""
    from scipy.special import betainc

    right = n_rows * accuracy
    return betainc(alpha + right, beta + (n_rows - right), high)
