"""A calibration and response rows as the plain arrays that the likelihood takes.

After the calibration's items comes one stand-in for each speed, for items that it has not seen.
Their effects are integrated over the items' population, so they weigh less than known items.
"""

from collections.abc import Callable
from operator import itemgetter

import numpy as np
import pandas as pd

from rt_platform.scoring.calibration import Calibration
from rt_platform.scoring.likelihood import Accuracy, Draw, Responses
from rt_platform.scoring.residual import Residual, Shape

# E expit(x + σZ) ≈ expit(x / √(1 + cσ²)) (Zeger, Liang and Albert, 1988).
ATTENUATION = (16 * np.sqrt(3) / (15 * np.pi)) ** 2


def code_rows(calibration: Calibration, rows: pd.DataFrame, person: np.ndarray) -> Responses:
    """`person` numbers each row's person-administration from 0."""
    item, speed = calibration.item_index(rows), calibration.speed_index(rows)
    if (speed < 0).any():
        raise ValueError("the rows hold a family that the calibration has no speed for")
    seen = (item >= 0) & (calibration.item_speed[item] == speed)
    with np.errstate(divide="ignore"):  # a lower bound of 0 is legal
        log_lower = np.log(rows["rt_lower"].to_numpy(float))
    term = np.empty(int(person.max()) + 1, dtype=np.intp)
    term[person] = pd.Index(calibration.terms).get_indexer(pd.Index(rows["term"]))
    return Responses(
        n_persons=len(term),
        term=term,
        person=person,
        item=np.where(seen, item, len(calibration.items) + speed),
        speed=speed + calibration.model.joint,
        log_lower=log_lower,
        log_upper=np.log(rows["rt_upper"].to_numpy(float)),
        score=rows["score"].to_numpy(float) if calibration.model.joint else np.zeros(len(rows)),
        rapid=rows["rapid"].to_numpy(bool) if calibration.model.flag else np.zeros(len(rows), bool),
    )


def posterior_mean(calibration: Calibration) -> Draw:
    """Every parameter at its mean over all the draws."""
    return _draw(calibration, lambda values: values.mean(axis=0))


def thinned_draws(calibration: Calibration, n: int) -> list[Draw]:
    """Draws spread evenly over the chains."""
    chosen = np.linspace(0, len(calibration.beta0) - 1, n).round().astype(int)
    return [_draw(calibration, itemgetter(index)) for index in chosen]


def _draw(calibration: Calibration, pick: Callable[[np.ndarray], np.ndarray]) -> Draw:
    sigma_rt, sd = pick(calibration.sigma_rt), pick(calibration.sd_person)
    stand_ins = np.zeros(len(sigma_rt))
    accuracy = None
    if calibration.b0 is not None and calibration.b is not None and calibration.sigma_b is not None:
        flatter = 1 / np.sqrt(1 + ATTENUATION * pick(calibration.sigma_b) ** 2)
        accuracy = Accuracy(
            easiness=pick(calibration.b0) - np.append(pick(calibration.b), stand_ins),
            slope=np.append(np.ones(len(calibration.items)), stand_ins + flatter),
            gamma_rapid=0
            if calibration.gamma_rapid is None
            else float(pick(calibration.gamma_rapid)),
        )
    speed, shape = calibration.item_speed, None
    if calibration.shape is not None and calibration.reference is not None:
        skew, tail_weight, spread_slope = pick(calibration.shape)
        shape = Shape.of(skew, tail_weight, spread_slope, calibration.reference)
    return Draw(
        intensity=pick(calibration.beta0) + np.append(pick(calibration.beta), stand_ins),
        residual=Residual(
            np.append(sigma_rt[speed], np.hypot(sigma_rt, pick(calibration.sigma_beta))),
            shape and shape[np.append(speed, np.arange(len(sigma_rt)))],
        ),
        term_mean=np.vstack([pick(calibration.term_mean), np.zeros(len(sd))]),
        covariance=pick(calibration.correlation) * np.outer(sd, sd),
        accuracy=accuracy,
    )
