"""A quick normal approximation to A2's posterior, from which the sampler takes its coordinates.

Each sweep is one Newton step on items, term means, persons and testlet effects together. The
last two are eliminated from the equations person by person, and what is left is the information
about the items with the persons integrated out.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from rt_platform.achievement.a2.rows import A2Design
from rt_platform.base.policy.model import Policy

SWEEPS = 20
MIN_VARIANCE, MIN_TESTLET_VARIANCE, MAX_VARIANCE = 0.1, 0.03, 25


@dataclass(frozen=True)
class RoughFit:
    """`estimate` and its two matrices run over each easiness, then term contrast, then step."""

    estimate: np.ndarray
    information: np.ndarray  # from the scores alone
    covariance: np.ndarray  # given the priors too
    slope: np.ndarray  # of the log likelihood, at the estimate
    item_variance: float
    theta_variance: float
    testlet_variance: np.ndarray  # by probe
    testlet_variance_se: np.ndarray
    discrimination: np.ndarray  # by probe
    log_probe_sd_se: np.ndarray  # by probe: of the log SD of its log odds
    row_residual: np.ndarray
    row_information: np.ndarray
    row_leverage: np.ndarray  # the row's share of what is known of the child in that probe
    person_information: np.ndarray  # about θ plus a testlet effect, over all the person's probes
    theta_information: np.ndarray  # by person, with the testlet effects integrated out


def rough_fit(design: A2Design, policy: Policy) -> RoughFit:
    """The estimates after a fixed number of sweeps. A large testlet variance falls short."""
    scores, n_items, priors = design.scores, len(design.items), policy.a2
    by_item, by_term, by_middle = _columns(design)
    partial = design.items["partial"].to_numpy()[design.item_of[scores.item]]
    # A sitting is a person's rows in one probe.
    n_probes = design.probe_of.max() + 1
    codes = scores.person * n_probes + design.probe_of[scores.item]
    codes, sitting = np.unique(codes, return_inverse=True)
    person, probe = np.divmod(codes, n_probes)
    rows_of_sitting, sittings_of_person = _membership(sitting), _membership(person)

    estimate = np.zeros(by_item.shape[1])
    theta, effect, spread = np.zeros(person[-1] + 1), np.zeros(len(person)), np.zeros(len(person))
    item_variance = theta_variance = 1.0
    testlet_variance = np.full(n_probes, 0.5 * design.has_testlets)
    discrimination, sloped = np.ones(n_probes), design.sloped_probes(policy)
    log_discrimination_variance = np.zeros(n_probes)
    n_contrasts = design.term_basis.shape[1]
    other_sds = np.repeat(
        [policy.priors.term_mean_sd, priors.step_sd], [n_contrasts, design.items["partial"].sum()]
    )
    for _ in range(SWEEPS):
        steepness = discrimination[probe]
        by_points = by_item + _times(steepness[sitting], by_term)
        log_odds = by_points @ estimate + (steepness * (theta[person] + effect))[sitting]
        mean, variance, middle, with_middle, middle_variance = _moments(
            log_odds, (steepness * spread)[sitting], by_middle @ estimate, partial
        )
        weighted = _times(variance, by_points) + _times(with_middle, by_middle)
        information = by_points.T @ weighted + by_middle.T @ (
            _times(with_middle, by_points) + _times(middle_variance, by_middle)
        )
        slope = by_points.T @ (scores.points - mean) + by_middle.T @ ((scores.points == 1) - middle)

        of_sitting = _times(steepness, rows_of_sitting @ weighted)
        within = steepness**2 * (rows_of_sitting @ variance)
        residual = steepness * (rows_of_sitting @ (scores.points - mean))
        kept = 1 / (1 + testlet_variance[probe] * within)  # the share that reaches θ
        effect_variance = testlet_variance[probe] * kept
        effect_step = effect_variance * residual - kept * effect
        of_person = (sittings_of_person @ _times(kept, of_sitting)).toarray()
        theta_information = sittings_of_person @ (kept * within)
        own_variance = 1 / (theta_information + 1 / theta_variance)
        theta_slope = sittings_of_person @ (residual - within * effect_step)
        theta_step = own_variance * (theta_slope - theta / theta_variance)
        information -= of_sitting.T @ _times(effect_variance, of_sitting)
        information = information.toarray() - (of_person.T * own_variance) @ of_person
        slope -= of_sitting.T @ effect_step + of_person.T @ theta_step

        about_mean = (np.eye(n_items) - 1 / n_items) / item_variance
        prior = linalg.block_diag(
            about_mean + (n_items * priors.b0_sd) ** -2, np.diag(np.power(other_sds, -2.0))
        )
        covariance = np.linalg.inv(information + prior)
        change = _damped(covariance @ (slope - prior @ estimate))
        estimate += change
        theta_step = _damped(theta_step - own_variance * (of_person @ change))
        theta += theta_step
        effect += _damped(
            effect_step - effect_variance * (of_sitting @ change + within * theta_step[person])
        )
        spread = np.sqrt(effect_variance + kept**2 * own_variance[person])

        # MacKay's update: the estimates' squares over their reliabilities. It outruns EM's.
        reliability = 1 - own_variance / theta_variance
        theta_variance = _bounded(theta @ theta / reliability.sum())
        precision = within * kept * (1 - within * kept * own_variance[person])  # of each effect
        if len(sloped):
            # Regress what each sitting says of θ on what the child's other probes say.
            surplus = effect / testlet_variance[probe]
            others = theta[person] - own_variance[person] * within * kept * surplus / precision
            tie = priors.discrimination_sd**-2
            known = np.bincount(probe, precision * others**2) + tie
            rise = (np.bincount(probe, surplus * others) - tie * np.log(discrimination)) / known
            discrimination[sloped] *= np.exp(np.clip(rise[sloped], -0.2, 0.2))
            log_discrimination_variance[sloped] = 1 / known[sloped]
        if design.has_testlets:
            reliabilities = testlet_variance * np.bincount(probe, precision)
            squares = np.bincount(probe, effect**2)
            testlet_variance = np.clip(squares / reliabilities, MIN_TESTLET_VARIANCE, MAX_VARIANCE)
        unknown = np.diag(covariance)[:n_items].mean() - covariance[:n_items, :n_items].mean()
        item_variance = _bounded(estimate[:n_items].var() + unknown)
    probe_variance = theta_variance + testlet_variance
    alone = 1 / (probe_variance[probe] + 1 / within)  # each sitting's precision, by itself
    return RoughFit(
        estimate=estimate,
        information=information,
        covariance=covariance,
        slope=slope - information @ change,
        item_variance=float(item_variance),
        theta_variance=float(theta_variance),
        testlet_variance=testlet_variance,
        testlet_variance_se=np.sqrt(
            1 / (1 + np.bincount(probe, precision**2) / 2)
            + 4 * probe_variance**2 * log_discrimination_variance
        ),
        discrimination=discrimination,
        log_probe_sd_se=1 / np.sqrt(4 + 2 * probe_variance**2 * np.bincount(probe, alone**2)),
        row_residual=scores.points - mean,
        row_information=variance,
        row_leverage=variance * (steepness * spread)[sitting] ** 2,
        person_information=sittings_of_person @ within,
        theta_information=theta_information,
    )


def _columns(design: A2Design) -> list[sparse.csr_array]:
    """How each parameter enters each row's log odds: of every point through its item and through
    its term, and of the middle score.
    """
    partial = design.items["partial"].to_numpy()
    items = _membership(design.item_of).T
    terms = sparse.csr_array(design.term_basis[design.term_of])
    steps = items @ sparse.eye_array(len(partial), format="csc")[:, partial]
    blocks = sparse.block_diag([items, terms, steps], format="csr")
    return [blocks[part * len(design.item_of) + design.scores.item] for part in range(3)]


def _moments(
    log_odds: np.ndarray, spread: np.ndarray, step: np.ndarray, partial: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Of each row: the mean and variance of its points, the chance of exactly one point, that
    event's covariance with the points, and its variance.

    Each is averaged over one SD either side of the child's estimate. Taken at the estimate
    itself, they would shrink every parameter towards zero.
    """
    odds = np.exp([log_odds - spread, log_odds + spread])
    one, two = odds * np.exp(step), partial * odds**2
    p_one, p_two = one / (1 + one + two), two / (1 + one + two)
    mean = p_one + 2 * p_two
    moments = mean, p_one + 4 * p_two - mean**2, p_one, p_one * (1 - mean), p_one * (1 - p_one)
    return tuple((below + above) / 2 for below, above in moments)


def _membership(group: np.ndarray) -> sparse.csr_array:
    """The matrix that sums members into their groups."""
    return sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group)))))


def _times(factor: np.ndarray, rows: sparse.csr_array) -> sparse.csr_array:
    return sparse.diags_array(factor) @ rows


def _damped(change: np.ndarray) -> np.ndarray:
    return np.clip(change, -1, 1)


def _bounded(variance: float) -> float:
    return min(max(variance, MIN_VARIANCE), MAX_VARIANCE)
