"""Write a simulated school year into a workspace's inbox, and the true values beside it."""

import logging
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from rt_platform.base.policy.screener import DEFAULT_YEAR_LEVELS
from rt_platform.base.schema.partition import TERM_PATTERN
from rt_platform.errors import InputError
from rt_platform.simulation.forms import FORMS, draw_items, term_number
from rt_platform.simulation.outcomes import NORMS, REFERENCE_DATE, simulate_outcomes
from rt_platform.simulation.sittings import sit_form
from rt_platform.simulation.students import (
    THETA_GROWTH,
    draw_schools,
    draw_sitters,
    draw_students,
    true_traits,
)

FileFormat = Literal["csv", "parquet"]

TERMS = ("2025-T1", "2025-T3", "2025-T4")
SUBGROUPS = ("sex", "language")
TRUTH_COLUMNS = ["student_id", "school_id", "year_level", "theta", "speed", "kind", *SUBGROUPS]
MIN_FILES = 3
MAX_SCHOOLS_PER_FILE = 200  # bounds memory

logger = logging.getLogger(__name__)


def simulate_workspace(
    root: Path,
    students: int = 150,
    seed: int = 1,
    *,
    year_levels: Sequence[str] = tuple(FORMS),
    terms: Sequence[str] = TERMS,
    file_format: FileFormat = "csv",
    outcomes: bool = True,
    speed_effect: float = 0.0,
) -> dict[str, Any]:
    """Simulate `students` children in each year level; return the policy keys that they need.

    A term's files are the same whichever other terms are simulated. `speed_effect` is the weight
    of standardised speed in the end-of-year outcome.
    """
    _refuse_impossible(students, seed, year_levels, terms)
    schools = draw_schools(students, _stream(seed, "schools"))
    items = {level: draw_items(level, _stream(seed, "items", level)) for level in year_levels}
    children = {
        level: draw_students(level, students, schools, _stream(seed, "students", level))
        for level in year_levels
    }
    traits = []
    for term in terms:
        logger.info("Simulating %s", term)
        sitters = {
            level: draw_sitters(children[level], term, _stream(seed, "sitters", level, term))
            for level in year_levels
        }
        traits += [true_traits(level_sitters) for level_sitters in sitters.values()]
        for name, rows in _exports(schools, sitters, items, term, seed):
            _write(rows, root / "inbox/responses" / term / f"{name}.{file_format}")
    truth = pd.concat(children.values(), ignore_index=True)[TRUTH_COLUMNS]
    _write(truth, root / "truth/students.csv")
    _write(pd.concat(traits), root / "truth/persons.csv")
    _write(pd.concat(items.values()), root / "truth/items.csv")
    if outcomes:
        _write_outcomes(root, truth, seed, speed_effect, file_format)
    return _policy()


def _write_outcomes(
    root: Path, students: pd.DataFrame, seed: int, speed_effect: float, file_format: FileFormat
) -> None:
    made = simulate_outcomes(students, _stream(seed, "outcomes"), speed_effect=speed_effect)
    for kind, frame in {"pat": made.pat, "ratings": made.ratings, "roster": made.roster}.items():
        _write(frame, root / "inbox" / kind / str(REFERENCE_DATE.year) / f"{kind}.{file_format}")
    _write(made.truth, root / "truth/outcomes.csv")


def _policy() -> dict[str, Any]:
    # A [year_levels] table replaces the default one whole, so it restates the aliases.
    year_levels = {
        level: {"aliases": list(DEFAULT_YEAR_LEVELS[level].aliases), "pat_mean": mean, "pat_sd": sd}
        for level, (mean, sd) in NORMS.items()
    }
    planned = {
        level: {f"T{number}": list(probes) for number, probes in forms.items()}
        for level, forms in FORMS.items()
    }
    return {
        "simulated": True,
        "responses": {"subgroups": list(SUBGROUPS)},
        "year_levels": year_levels,
        "monitoring": {"planned_probes": planned},
    }


def _refuse_impossible(
    students: int, seed: int, year_levels: Sequence[str], terms: Sequence[str]
) -> None:
    if students < 1 or seed < 0:
        raise InputError("Simulate at least one student, with a seed of 0 or more.")
    if not year_levels or not set(year_levels) <= set(FORMS):
        raise InputError(f"Simulate one or both of the year levels {' and '.join(FORMS)}.")
    if not terms or not all(
        re.fullmatch(TERM_PATTERN, term) and term_number(term) in THETA_GROWTH for term in terms
    ):
        raise InputError("Simulate term 1, 3 or 4, written as in 2025-T3.")


def _stream(seed: int, *purpose: str) -> np.random.Generator:
    """Random numbers for one purpose, which no other part of the simulation disturbs."""
    return np.random.default_rng([seed, *"/".join(purpose).encode()])


def _exports(
    schools: pd.DataFrame,
    sitters: dict[str, pd.DataFrame],
    items: dict[str, pd.DataFrame],
    term: str,
    seed: int,
) -> Iterator[tuple[str, pd.DataFrame]]:
    """A term's files by name, each holding a batch of schools."""
    n_files = max(MIN_FILES, math.ceil(len(schools) / MAX_SCHOOLS_PER_FILE))
    for number, batch in enumerate(np.array_split(schools["school_id"].to_numpy(), n_files), 1):
        name = f"export-{number:02d}"
        rows = pd.concat(
            sit_form(
                children[children["school_id"].isin(batch)],
                items[level],
                term,
                _stream(seed, "rows", level, term, name),
            )
            for level, children in sitters.items()
        )
        if len(rows):
            yield name, rows.sort_values("student_id", kind="stable")


def _write(frame: pd.DataFrame, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        frame.to_parquet(path, index=False)
    else:
        frame.to_csv(path, index=False, float_format="%.6g")
