"""A term in a few numbers for each probe, school and item, with no student in them."""

import numpy as np
import pandas as pd

from rt_platform.contract.clean import LOST_TIMES
from rt_platform.contract.tables import CLEAN

PROBE = ["year_level", "probe"]
ITEM = [*PROBE, "item_id"]


def probe_summary(responses: pd.DataFrame, ledger: pd.DataFrame) -> pd.DataFrame:
    """`ledger` is `clean_rt_rows.summary`, which is empty while the clean rows are blocked."""
    rows = responses[[*PROBE, "student_id"]].assign(unused=~_is_scorable(responses))
    groups = rows[_is_test_row(responses)].groupby(PROBE, observed=True)
    probes = _plain(
        groups.agg(
            n_students=("student_id", "nunique"),
            n_rows=("unused", "size"),
            unused=("unused", "sum"),
        )
    )
    timed = ledger[ledger["reason"].isin([CLEAN, *LOST_TIMES])]
    timed = timed.assign(n_timed=timed["n_rows"], lost=timed["n_rows"] * (timed["reason"] != CLEAN))
    times = _plain(timed.groupby(PROBE)[["n_timed", "lost"]].sum())
    probes = probes.merge(times, how="left").fillna({"n_timed": 0, "lost": 0})
    return probes.assign(
        exclusion_rate=(probes["unused"] + probes["lost"]) / probes["n_rows"],
        lost_rt_rate=probes["lost"] / probes["n_timed"],
    )


def school_summary(students: pd.DataFrame) -> pd.DataFrame:
    return students.groupby("school_id").size().reset_index(name="n_students")


def item_summary(responses: pd.DataFrame, clean: pd.DataFrame) -> pd.DataFrame:
    scored = responses.loc[_is_scorable(responses) & _is_test_row(responses), [*ITEM, "score"]]
    scores = scored.groupby(ITEM, observed=True)["score"].agg(n_scored="size", accuracy="mean")
    logs = clean[ITEM].assign(log_rt=np.log(clean["rt_sec"])).groupby(ITEM, observed=True)
    times = logs["log_rt"].agg(n_clean="size", mean_log_rt="mean", sd_log_rt="std")
    return _plain(scores).merge(_plain(times), how="left").fillna({"n_clean": 0})


def _is_test_row(responses: pd.DataFrame) -> np.ndarray:
    """Withdrawn and set-aside rows have no probe, and are left out with the practice rows."""
    return ~responses["is_practice"].to_numpy(dtype=bool, na_value=True)


def _is_scorable(responses: pd.DataFrame) -> pd.Series:
    is_attempted = responses["is_attempted"].to_numpy(dtype=bool, na_value=False)
    return responses["skipped_as"].isna() & responses["score"].notna() & is_attempted


def _plain(grouped: pd.DataFrame) -> pd.DataFrame:
    return grouped.reset_index().astype(dict.fromkeys(grouped.index.names, str))
