"""What each cell of a screener export means, and which cells are at fault."""

import re

import numpy as np
import pandas as pd

from rt_platform.base.inputs import cells
from rt_platform.base.inputs.coded import first_that_applies, holds, recode
from rt_platform.base.policy.model import Policy
from rt_platform.contract.tables import PLACE, ROW_KEY

YEAR_SUFFIX = r"[_ -](19|20)\d\d"
UNITS_PER_SECOND = {"s": 1, "ms": 1000}
MAX_POSITION = 100_000


def interpret(
    delivered: pd.DataFrame, timeless_files: list[str], policy: Policy
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Typed rows from delivered text, and for the rules each parsed value beside its cell.

    A cell that cannot be read becomes null.
    """
    levels = {name: level.aliases for name, level in policy.year_levels.items()}
    year_level = cells.names(delivered["year_level"], levels).values
    probes = {name: probe.aliases for name, probe in policy.probes.items()}
    probe = cells.names(delivered["probe"], probes, YEAR_SUFFIX).values
    families = {name: probe.family for name, probe in policy.probes.items()}
    score = cells.scores(delivered, "score", policy.responses)
    position = _positions(delivered, policy)
    attempted = cells.booleans(delivered["is_attempted"])
    practice = cells.booleans(delivered["is_practice"])
    marked = _has_marker(delivered["item_id"], policy.responses.practice_markers)
    rows = delivered.drop(columns="rt").assign(
        year_level=year_level,
        probe=probe,
        family=recode(probe, lambda names: names.map(families)),
        score=score.values,
        position=position.values,
        is_attempted=attempted.values.fillna(score.values.notna()),
        is_practice=practice.values.fillna(False) | marked,
        **_times(delivered, timeless_files, policy),
    )
    read = cells.beside_cells(
        delivered, score=score, position=position, is_attempted=attempted, is_practice=practice
    )
    return rows, rows[[*PLACE, *ROW_KEY]].assign(**read)


def _positions(delivered: pd.DataFrame, policy: Policy) -> cells.Parsed:
    number, unreadable = cells.numbers(delivered, "position", policy.responses)
    is_place = (number.abs() < 2**53) & (number == np.floor(number))
    places = pd.arrays.IntegerArray(
        number.where(is_place, 0).to_numpy(np.int64), ~is_place.to_numpy()
    )
    return cells.Parsed(pd.Series(places, number.index), unreadable | (number.notna() & ~is_place))


def _has_marker(item_ids: pd.Series, markers: list[str]) -> np.ndarray:
    if not markers:
        return np.zeros(len(item_ids), dtype=bool)
    any_marker = "|".join(map(re.escape, markers))
    return holds(item_ids, lambda ids: ids.str.contains(any_marker, case=False))


def _times(
    delivered: pd.DataFrame, timeless_files: list[str], policy: Policy
) -> dict[str, pd.Series]:
    """Faults in time are recorded, not raised: they must not hold back the live bands."""
    per_second = UNITS_PER_SECOND[policy.responses.rt_unit]
    rt_sec, unreadable = cells.seconds(delivered, "rt", policy.responses, per_second)
    faults = {
        "no_column": delivered["source_file"].isin(timeless_files),
        "unreadable": unreadable,
        "negative": rt_sec < 0,
    }
    return {"rt_sec": rt_sec, "time_fault": first_that_applies(faults, delivered.index)}
