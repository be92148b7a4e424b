"""What children do on a probe, and how the test platform records it.

Arrays have a row for each child and a column for each item, in the order shown.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from rt_platform.base.policy.deliveries import Responses
from rt_platform.base.policy.screener import DEFAULT_PROBES
from rt_platform.simulation.forms import FORMS, TASKS, term_number

GUESSED_SHARE = 0.6  # of a rapid guesser's timed items
GUESS_MEDIAN_SEC = 1.1
CHANCE = 0.25
TIME_LEFT_IF_INTERRUPTED = (0.3, 0.5)
LEGACY_SLOWING = 1.6
# Shares of reached rows.
OMITTED, STALLED, ZERO_TIME, MISSING_TIME = 0.01, 0.0005, 0.004, 0.003

CHILD_COLUMNS = ["student_id", "school_id", "year_level", "sex", "language"]


def sit_form(
    sitters: pd.DataFrame, items: pd.DataFrame, term: str, rng: np.random.Generator
) -> pd.DataFrame:
    """The export's rows for some children of one year level in one term."""
    year_level = items["year_level"].iloc[0]
    rows = []
    for probe in FORMS[year_level][term_number(term)]:
        shown = items[items["probe"] == probe]
        if _is_legacy(probe, year_level, term):
            shown = shown.assign(beta=shown["beta"] + np.log(LEGACY_SLOWING))
        is_arithmetic = DEFAULT_PROBES[probe].family == "arithmetic"
        children = sitters[sitters["sits_arithmetic"]] if is_arithmetic else sitters
        if DEFAULT_PROBES[probe].timing == "timed":
            rows.append(_practise(children, probe, rng))
        rows.append(_sit_probe(children, shown, probe, rng))
    return pd.concat(rows, ignore_index=True)


def _is_legacy(probe: str, year_level: str, term: str) -> bool:
    forms = Responses().legacy_forms
    return (probe, year_level, term) in {(form.probe, form.year_level, form.term) for form in forms}


def _practise(children: pd.DataFrame, probe: str, rng: np.random.Generator) -> pd.DataFrame:
    return children[CHILD_COLUMNS].assign(
        probe=probe,
        item_id=f"{probe}_Prac1",
        position=pd.array([None] * len(children), dtype="Int64"),
        is_practice=True,
        score=(rng.random(len(children)) < 0.9).astype(float),
        rt=pd.array(np.ceil(rng.lognormal(np.log(9), 0.4, len(children))), dtype="Int64"),
    )


def _sit_probe(
    children: pd.DataFrame, items: pd.DataFrame, probe: str, rng: np.random.Generator
) -> pd.DataFrame:
    score, seconds = _respond(children, items, probe, rng)
    reached = _reached(children, seconds, probe, rng)
    score[~reached | (rng.random(score.shape) < OMITTED)] = np.nan
    recorded = np.where(reached, _record(seconds, probe, rng), np.nan)
    child, item = np.nonzero(reached | _column(children["exports_blank_rows"]))
    return (
        children[CHILD_COLUMNS]
        .iloc[child]
        .assign(
            probe=probe,
            item_id=items["item_id"].array[item],
            position=pd.array(items["position"].to_numpy()[item], dtype="Int64"),
            is_practice=False,
            score=score[child, item],
            rt=pd.array(recorded[child, item], dtype="Int64"),
        )
    )


def _respond(
    children: pd.DataFrame, items: pd.DataFrame, probe: str, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The score and the true time that each child would have on each item, given time enough."""
    definition, shape = DEFAULT_PROBES[probe], (len(children), len(items))
    testlet = rng.normal(0, 0.3, (len(children), 1))
    logit = _column(children["theta"]) + testlet - items["b"].to_numpy()
    speed = _column(children[definition.family if definition.timing == "timed" else "pooled"])
    seconds = rng.lognormal(items["beta"].to_numpy() - speed, TASKS[definition.family].sigma_rt)
    if definition.continuous:
        miss = np.abs(rng.normal(0, 0.1 * np.exp(-0.45 * logit)))
        return np.clip(1 - miss, 0, 1).round(3), seconds
    p_right = expit(logit)
    if definition.timing == "timed":
        guessed = _column(children["kind"] == "rapid_guesser") & (rng.random(shape) < GUESSED_SHARE)
        p_right[guessed] = CHANCE
        seconds[guessed] = rng.lognormal(np.log(GUESS_MEDIAN_SEC), 0.3, guessed.sum())
        seconds[rng.random(shape) < STALLED] += definition.cap_sec
    return (rng.random(shape) < p_right).astype(float), seconds


def _reached(
    children: pd.DataFrame, seconds: np.ndarray, probe: str, rng: np.random.Generator
) -> np.ndarray:
    """A child reaches the items begun within the limit, which an interruption cuts short."""
    time_left = np.where(
        children["kind"] == "interrupted", rng.uniform(*TIME_LEFT_IF_INTERRUPTED, len(children)), 1
    )
    begun_at = seconds.cumsum(axis=1) - seconds
    return begun_at < TASKS[DEFAULT_PROBES[probe].family].limit_sec * time_left[:, None]


def _record(seconds: np.ndarray, probe: str, rng: np.random.Generator) -> np.ndarray:
    """Round to the nearest second and cap, then lose a few times as real logs do."""
    recorded = np.minimum(seconds.round(), DEFAULT_PROBES[probe].cap_sec or np.inf)
    recorded[rng.random(seconds.shape) < ZERO_TIME] = 0
    recorded[rng.random(seconds.shape) < MISSING_TIME] = np.nan
    return recorded


def _column(values: pd.Series) -> np.ndarray:
    return values.to_numpy()[:, None]
