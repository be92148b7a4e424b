"""What each cell of a screener export means, and which cells are at fault."""

import re

import numpy as np
import pandas as pd

from rt_platform.base.inputs import cells
from rt_platform.base.inputs.coded import first_that_applies, holds, recode
from rt_platform.base.inputs.delivery import Delivery
from rt_platform.base.policy.model import Policy
from rt_platform.contract.tables import PLACE, ROW_KEY

YEAR_SUFFIX = r"[_ -](19|20)\d\d"
MAX_POSITION = 100_000


def interpret(
    delivered: pd.DataFrame, delivery: Delivery, policy: Policy
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Typed rows from delivered text, and for the rules each parsed value beside its cell.

    A cell that cannot be read becomes null.
    """
    levels = {name: level.aliases for name, level in policy.year_levels.items()}
    year_level = cells.names(delivered["year_level"], levels).values
    probes = {name: probe.aliases for name, probe in policy.probes.items()}
    probe = cells.names(delivered["probe"], probes, YEAR_SUFFIX).values
    families = {name: probe.family for name, probe in policy.probes.items()}
    score = cells.scores(delivered, "score", delivery.layouts)
    position = _whole_numbers(delivered, "position", delivery)
    attempt = _whole_numbers(delivered, "attempt", delivery)
    attempted = cells.booleans(delivered["is_attempted"])
    practice = cells.booleans(delivered["is_practice"])
    marked = _has_marker(delivered["item_id"], policy.responses.practice_markers)
    unstored = {"rt", "attempt"}.difference(policy.responses.subgroups)
    rows = delivered.drop(columns=list(unstored)).assign(
        year_level=year_level,
        probe=probe,
        family=recode(probe, lambda names: names.map(families)),
        score=score.values,
        position=position.values,
        is_attempted=attempted.values.fillna(score.values.notna()),
        is_practice=practice.values.fillna(False) | marked,
        **_times(delivered, delivery),
    )
    read = cells.beside_cells(
        delivered,
        score=score,
        position=position,
        attempt=attempt,
        is_attempted=attempted,
        is_practice=practice,
    )
    return rows, rows[[*PLACE, *ROW_KEY]].assign(**read)


def _whole_numbers(delivered: pd.DataFrame, column: str, delivery: Delivery) -> cells.Parsed:
    number, unreadable = cells.numbers(delivered, column, delivery.layouts)
    is_whole = (number.abs() < 2**53) & (number == np.floor(number))
    wholes = pd.arrays.IntegerArray(
        number.where(is_whole, 0).to_numpy(np.int64), ~is_whole.to_numpy()
    )
    return cells.Parsed(pd.Series(wholes, number.index), unreadable | (number.notna() & ~is_whole))


def _has_marker(item_ids: pd.Series, markers: list[str]) -> np.ndarray:
    if not markers:
        return np.zeros(len(item_ids), dtype=bool)
    any_marker = "|".join(map(re.escape, markers))
    return holds(item_ids, lambda ids: ids.str.contains(any_marker, case=False))


def _times(delivered: pd.DataFrame, delivery: Delivery) -> dict[str, pd.Series]:
    """Faults in time are recorded, not raised: they must not hold back the live bands."""
    rt_sec, unreadable = cells.seconds(delivered, "rt", delivery.layouts)
    faults = {
        "no_column": delivered["source_file"].isin(delivery.lacking("rt")),
        "unreadable": unreadable,
        "negative": rt_sec < 0,
    }
    return {"rt_sec": rt_sec, "time_fault": first_that_applies(faults, delivered.index)}
