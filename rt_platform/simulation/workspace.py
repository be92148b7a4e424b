"""Write a simulated school year into a workspace's inbox, and the true values beside it."""

import logging
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from rt_platform.achievement.tables import AT_RISK
from rt_platform.base.policy.screener import DEFAULT_PROBES, DEFAULT_YEAR_LEVELS
from rt_platform.base.schema.partition import TERM_PATTERN
from rt_platform.errors import InputError
from rt_platform.simulation.forms import FORMS, TASKS, draw_items, term_number
from rt_platform.simulation.outcomes import NORMS, REFERENCE_DATE, simulate_outcomes
from rt_platform.simulation.school_days import ORDINARY, SchoolDays, draw_events
from rt_platform.simulation.sittings import sit_probe
from rt_platform.simulation.students import (
    OTHER_LANGUAGE,
    THETA_GROWTH,
    draw_schools,
    draw_students,
    draw_term_traits,
    true_traits,
)
from rt_platform.simulation.worlds import (
    as_answered,
    clustered_languages,
    draw_curriculum,
    issued_bands,
)

FileFormat = Literal["csv", "parquet"]

TERMS = ("2025-T1", "2025-T3", "2025-T4")
SUBGROUPS = ("sex", "language")
TRUTH_COLUMNS = ["student_id", "school_id", "year_level", "theta", "speed", "kind", *SUBGROUPS]
TRUTH_COLUMNS += ["class_id", "number_line_style", "device_slowing", "sits_arithmetic"]
SITTING_COLUMNS = ["student_id", "term", "year_level", "probe", "event", "older_form"]
SITTING_COLUMNS += ["state", "n_reached", "seconds"]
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
    outcome_options: Mapping[str, float] | None = None,
    speed_effect: float = 0.0,
    copying: float = 0.0,
    teaching: Mapping[str, float] | None = None,
    language_clustering: float = 0.0,
    curriculum_sd: float = 0.0,
    days: SchoolDays = ORDINARY,
    harder: float = 0.0,
    trade_off: float = 0.0,
    tail_df: float = math.inf,
    speed_spread: float = 1.0,
    time_allowed: float = 1.0,
    slower_devices: float = 1.0,
    wrong_keys: Sequence[str] = (),
    biased_items: Mapping[str, float] | None = None,
    sitting: int = 1,
) -> dict[str, Any]:
    """Simulate `students` children in each year level; return the policy keys that they need.

    A term's files are the same whichever other terms are simulated. docs/simulator.md gives the
    options.
    """
    _refuse_impossible(students, seed, year_levels, terms)
    teaching = teaching or {}
    _refuse_impossible_world(terms, copying, teaching, language_clustering, curriculum_sd)
    schools = draw_schools(students, _stream(seed, "schools"), days)
    items = pd.concat(draw_items(level, _stream(seed, "items", level)) for level in year_levels)
    items = _with_faults(items.assign(b=items["b"] + harder), wrong_keys, biased_items or {})
    curriculum = draw_curriculum(
        schools["school_id"], items["item_id"], curriculum_sd, _stream(seed, "curriculum")
    )
    children = {
        level: _children(level, students, schools, language_clustering, seed).assign(
            device_slowing=lambda child: np.where(child["language"] == "other", slower_devices, 1),
            trade_off=trade_off,
            tail_df=tail_df,
            time_allowed=time_allowed,
            speed=lambda child: speed_spread * child["speed"],
        )
        for level in year_levels
    }
    traits, sittings, at_risk = [], [], {}
    for term in terms:
        logger.info("Simulating %s", term)
        sitters: dict[tuple[str, str], pd.DataFrame] = {}
        for level in year_levels:
            now = draw_term_traits(children[level], term, _stream(seed, "sitters", level, term))
            events = draw_events(now, term, days, _stream(seed, "events", level, term))
            sitters |= {(level, probe): now.join(events[probe]) for probe in events}
            traits.append(true_traits(now[next(iter(events.values()))["event"] != "absent_term"]))
        seen = []
        for name, rows, sat in _exports(schools, sitters, items, curriculum, term, seed, sitting):
            sittings.append(sat)
            if term in teaching or (copying and term == max(terms)):
                seen.append(rows)
            if len(rows):
                _write(rows, root / "inbox/responses" / term / f"{name}.{file_format}")
        if seen:
            bands = issued_bands(as_answered(pd.concat(seen, ignore_index=True)), term)
            at_risk[term] = bands.set_index("student_id")["band"].isin(AT_RISK)
    truth = pd.concat(children.values(), ignore_index=True)[TRUTH_COLUMNS]
    _write(truth, root / "truth/students.csv")
    _write(pd.concat(traits), root / "truth/persons.csv")
    _write(pd.concat(sittings)[SITTING_COLUMNS], root / "truth/sittings.csv")
    _write(items, root / "truth/items.csv")
    if outcomes:
        ids = truth["student_id"]
        if copying:
            truth["at_risk"] = ids.map(at_risk[max(terms)])
        if teaching:
            truth["taught"] = sum(sd * ids.map(at_risk[t]).eq(True) for t, sd in teaching.items())
        options = {"speed_effect": speed_effect, "copying": copying, **(outcome_options or {})}
        _write_outcomes(root, truth, seed, options, file_format)
    return _policy(time_allowed)


def _children(
    level: str, students: int, schools: pd.DataFrame, clustering: float, seed: int
) -> pd.DataFrame:
    children = draw_students(level, students, schools, _stream(seed, "students", level))
    if clustering:
        # One stream for every year level, so that a school has one mix of languages.
        rng = _stream(seed, "languages")
        languages = clustered_languages(children["school_id"], OTHER_LANGUAGE, clustering, rng)
        children["language"] = languages
    return children


def _with_faults(
    items: pd.DataFrame, wrong_keys: Sequence[str], biased_items: Mapping[str, float]
) -> pd.DataFrame:
    ids = items["item_id"]
    if unknown := sorted({*wrong_keys, *biased_items} - set(ids)):
        raise InputError(f"No simulated item is called {unknown[0]}. Ids are as in AADD_003.")
    if set(wrong_keys) & set(ids[items["family"] == "number_line"]):
        raise InputError("A number-line item has no key to get wrong. Choose another item.")
    return items.assign(wrong_key=ids.isin(wrong_keys), bias=ids.map(biased_items).fillna(0.0))


def _write_outcomes(
    root: Path,
    students: pd.DataFrame,
    seed: int,
    options: dict[str, float],
    file_format: FileFormat,
) -> None:
    made = simulate_outcomes(students, _stream(seed, "outcomes"), **options)
    roster = made.roster.merge(students[["student_id", "class_id"]])
    for kind, frame in {"pat": made.pat, "ratings": made.ratings, "roster": roster}.items():
        _write(frame, root / "inbox" / kind / str(REFERENCE_DATE.year) / f"{kind}.{file_format}")
    _write(made.truth, root / "truth/outcomes.csv")


def _policy(time_allowed: float) -> dict[str, Any]:
    # A [year_levels] table replaces the default one whole, so it restates the aliases.
    year_levels = {
        level: {"aliases": list(DEFAULT_YEAR_LEVELS[level].aliases), "pat_mean": mean, "pat_sd": sd}
        for level, (mean, sd) in NORMS.items()
    }
    planned = {
        level: {f"T{number}": list(probes) for number, probes in forms.items()}
        for level, forms in FORMS.items()
    }
    probes = {
        name: probe.model_dump(exclude_defaults=True) for name, probe in DEFAULT_PROBES.items()
    }
    for probe in probes.values():
        if math.isfinite(limit := TASKS[probe["family"]].limit_sec):
            probe["time_limit_sec"] = limit * time_allowed
    return {
        "simulated": True,
        "responses": {"subgroups": list(SUBGROUPS)},
        "year_levels": year_levels,
        "probes": probes,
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


def _refuse_impossible_world(
    terms: Sequence[str],
    copying: float,
    teaching: Mapping[str, float],
    language_clustering: float,
    curriculum_sd: float,
) -> None:
    if not (0 <= copying <= 1 and 0 <= language_clustering < 1 and curriculum_sd >= 0):
        raise InputError(
            "copying must be from 0 to 1, language_clustering from 0 to under 1, and "
            "curriculum_sd 0 or more."
        )
    if unknown := sorted(set(teaching) - set(terms)):
        raise InputError(f"Teaching cannot follow {unknown[0]}, which is not among the terms.")


def _stream(seed: int, *purpose: str) -> np.random.Generator:
    """Random numbers for one purpose, which no other part of the simulation disturbs."""
    return np.random.default_rng([seed, *"/".join(purpose).encode()])


def _exports(
    schools: pd.DataFrame,
    sitters: dict[tuple[str, str], pd.DataFrame],
    items: pd.DataFrame,
    curriculum: pd.DataFrame,
    term: str,
    seed: int,
    sitting: int,
) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    """A term's files, each a batch of schools: its name, its rows and the truth of its sittings."""
    n_files = max(MIN_FILES, math.ceil(len(schools) / MAX_SCHOOLS_PER_FILE))
    for number, batch in enumerate(np.array_split(schools["school_id"].to_numpy(), n_files), 1):
        name = f"export-{number:02d}"
        sat = [
            sit_probe(
                children[in_batch],
                items[(items["year_level"] == level) & (items["probe"] == probe)],
                curriculum,
                term,
                _stream(seed, "rows", level, term, name, probe, str(sitting)),
            )
            for (level, probe), children in sitters.items()
            if (in_batch := children["school_id"].isin(batch)).any()
        ]
        if sat:
            rows, truth = (pd.concat(frames) for frames in zip(*sat, strict=True))
            yield name, rows.sort_values("student_id", kind="stable"), truth


def _write(frame: pd.DataFrame, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        frame.to_parquet(path, index=False)
    else:
        frame.to_csv(path, index=False, float_format="%.6g")
