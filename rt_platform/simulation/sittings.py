"""What children do on a probe, and how the test platform records it.

Arrays have a row for each child and a column for each item, in the order shown.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from rt_platform.base.policy.deliveries import Responses
from rt_platform.base.policy.screener import DEFAULT_PROBES
from rt_platform.simulation.forms import TASKS
from rt_platform.simulation.school_days import NOT_SAT

GUESSED_SHARE = 0.6  # of a rapid guesser's timed items
GUESS_MEDIAN_SEC = 1.1
CHANCE = 0.25
CHOOSES_WRONG_KEY = 1 / 3  # of those who are wrong
CLICK_MEDIAN_SEC = 1.3
ESTIMATE_MEDIAN_SEC, ESTIMATE_MISS = 1.8, 0.03  # of a fast estimator; the line is 1 long
LEGACY_SLOWING = 1.6
# Shares of reached rows.
OMITTED, STALLED, ZERO_TIME, MISSING_TIME = 0.01, 0.0005, 0.004, 0.003

CHILD_COLUMNS = ["student_id", "school_id", "year_level", "sex", "language"]


def sit_probe(
    children: pd.DataFrame,
    items: pd.DataFrame,
    curriculum: pd.DataFrame,
    term: str,
    rng: np.random.Generator,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The export's rows for some children with their events, and the truth of each sitting.

    Every child's answers are drawn, sat or not, so that an event changes nobody else's rows.
    """
    probe, year_level = items[["probe", "year_level"]].iloc[0]
    if _is_legacy(probe, year_level, term):
        items = items.assign(beta=items["beta"] + np.log(LEGACY_SLOWING))
    current = items[~items["older_form"]]
    event = children["event"]
    sits, resits = ~event.isin(NOT_SAT), event == "resat"
    practice = _practise(children, probe, rng)[sits & (DEFAULT_PROBES[probe].timing == "timed")]
    rows, truth = _attempt(children, current, curriculum, sits & ~children["older_form"], rng)
    attempts = [practice, rows]

    def sit_again(who: pd.Series, older: bool, **columns: object) -> pd.DataFrame:
        shown = items[items["older_form"] == older]
        rows, counted = _attempt(children[who].assign(**columns), shown, curriculum, who[who], rng)
        truth.loc[who] = counted
        return rows

    if (who := sits & children["older_form"]).any():
        attempts.append(sit_again(who, older=True))
    for older in (False, True):
        if (who := resits & (children["older_form"] == older)).any():
            attempts.append(sit_again(who, older, event="none").assign(attempt=2))
    return pd.concat(attempts, ignore_index=True), truth.assign(
        student_id=children["student_id"],
        term=term,
        year_level=year_level,
        probe=probe,
        event=event,
        older_form=children["older_form"] & sits,
    )


def _is_legacy(probe: str, year_level: str, term: str) -> bool:
    forms = Responses().legacy_forms
    return (probe, year_level, term) in {(form.probe, form.year_level, form.term) for form in forms}


def _practise(children: pd.DataFrame, probe: str, rng: np.random.Generator) -> pd.DataFrame:
    return children[CHILD_COLUMNS].assign(
        probe=probe,
        item_id=f"{probe}_Prac1",
        position=pd.array([None] * len(children), dtype="Int64"),
        is_practice=True,
        attempt=1,
        score=(rng.random(len(children)) < 0.9).astype(float),
        rt=pd.array(np.ceil(rng.lognormal(np.log(9), 0.4, len(children))), dtype="Int64"),
    )


def _attempt(
    children: pd.DataFrame,
    items: pd.DataFrame,
    curriculum: pd.DataFrame,
    sits: pd.Series,
    rng: np.random.Generator,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    probe = items["probe"].iloc[0]
    taught = curriculum[items["item_id"]].loc[children["school_id"]].to_numpy()
    score, seconds = _respond(children, items, taught, probe, rng)
    seconds *= _column(children["device_slowing"])
    limit = TASKS[DEFAULT_PROBES[probe].family].limit_sec * _column(children["time_allowed"])
    begun_at = seconds.cumsum(axis=1) - seconds
    reached = _reached(children, begun_at, limit) & _column(sits)
    score[~reached | (rng.random(score.shape) < OMITTED)] = np.nan
    recorded = np.where(reached, _record(seconds, probe, rng), np.nan)
    child, item = np.nonzero(reached | _column(children["exports_blank_rows"] & sits))
    rows = (
        children[CHILD_COLUMNS]
        .iloc[child]
        .assign(
            probe=probe,
            item_id=items["item_id"].array[item],
            position=pd.array(items["position"].to_numpy()[item], dtype="Int64"),
            is_practice=False,
            attempt=1,
            score=score[child, item],
            rt=pd.array(recorded[child, item], dtype="Int64"),
        )
    )
    had_time = (~reached & (begun_at < limit)).any(axis=1)
    states = {"not_sat": ~sits, "finished": reached.all(axis=1), "stopped_early": had_time}
    truth = {
        "state": np.select(list(states.values()), list(states), "timed_out"),
        "n_reached": reached.sum(axis=1),
        "seconds": (seconds * reached).sum(axis=1),
    }
    return rows, pd.DataFrame(truth, index=children.index)


def _respond(
    children: pd.DataFrame,
    items: pd.DataFrame,
    taught: np.ndarray,
    probe: str,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The score and the true time that each child would have on each item, given time enough."""
    definition, shape = DEFAULT_PROBES[probe], (len(children), len(items))
    testlet = rng.normal(0, 0.3, (len(children), 1))
    bias = _column(children["language"] == "other") * items["bias"].to_numpy()
    logit = _column(children["theta"]) + testlet - items["b"].to_numpy() - bias + taught
    speed = _column(children[definition.family if definition.timing == "timed" else "pooled"])
    usual, sigma = items["beta"].to_numpy() - speed, TASKS[definition.family].sigma_rt
    if np.isfinite(tail_df := children["tail_df"].max()):
        seconds = np.exp(usual + sigma * rng.standard_t(tail_df, shape))
    else:
        seconds = rng.lognormal(usual, sigma)
    if definition.continuous:
        return _place_on_line(children, logit, seconds, rng)
    if definition.timing == "timed":
        p_right = expit(logit - _column(children["trade_off"]) * speed)
        guessed = _column(children["kind"] == "rapid_guesser") & (rng.random(shape) < GUESSED_SHARE)
        p_right[guessed] = CHANCE
        seconds[guessed] = rng.lognormal(np.log(GUESS_MEDIAN_SEC), 0.3, guessed.sum())
        seconds[rng.random(shape) < STALLED] += definition.cap_sec
    else:
        p_right = expit(logit)
    p_scored = np.where(items["wrong_key"], (1 - p_right) * CHOOSES_WRONG_KEY, p_right)
    return (rng.random(shape) < p_scored).astype(float), seconds


def _place_on_line(
    children: pd.DataFrame, logit: np.ndarray, seconds: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A rapid clicker's mark has nothing to do with the target; a fast estimator's is close."""
    style = _column(children["number_line_style"])
    styles = [style == "rapid_clicker", style == "fast_estimator"]
    error, haste = rng.standard_normal(logit.shape), rng.lognormal(0, 0.3, logit.shape)
    anywhere = rng.random(logit.shape) - rng.random(logit.shape)
    miss = np.select(styles, [anywhere, ESTIMATE_MISS * error], 0.1 * np.exp(-0.45 * logit) * error)
    seconds = np.select(styles, [CLICK_MEDIAN_SEC * haste, ESTIMATE_MEDIAN_SEC * haste], seconds)
    return np.clip(1 - np.abs(miss), 0, 1).round(3), seconds


def _reached(children: pd.DataFrame, begun_at: np.ndarray, limit_sec: np.ndarray) -> np.ndarray:
    """A child reaches the items begun within the limit, unless they stop or their device does."""
    crashes = _column(children["event"].isin(["crashed", "resat"]))
    lost = crashes & (np.arange(begun_at.shape[1]) >= _column(children["crashes_after"]))
    return (begun_at < limit_sec * _column(children["time_used"])) & ~lost


def _record(seconds: np.ndarray, probe: str, rng: np.random.Generator) -> np.ndarray:
    """Round to the nearest second and cap, then lose a few times as real logs do."""
    recorded = np.minimum(seconds.round(), DEFAULT_PROBES[probe].cap_sec or np.inf)
    recorded[rng.random(seconds.shape) < ZERO_TIME] = 0
    recorded[rng.random(seconds.shape) < MISSING_TIME] = np.nan
    return recorded


def _column(values: pd.Series) -> np.ndarray:
    return values.to_numpy()[:, None]
