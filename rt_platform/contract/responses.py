"""From a term's files to its responses. No fault in a time can block or change the rest."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from rt_platform.base.inputs.captions import year_levels_named
from rt_platform.base.inputs.coded import distinct, first_that_applies, in_use, recode, spread
from rt_platform.base.inputs.delivery import Delivery, read_files
from rt_platform.base.inputs.enrolments import NO_ROSTER, Roster, beside_roster, with_schools
from rt_platform.base.inputs.inbox import SourceFile, Withdrawn
from rt_platform.base.inputs.wanted import Wanted
from rt_platform.base.policy.decisions import SetAside
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.result import Result
from rt_platform.contract import held, repeats, resits
from rt_platform.contract.cross_checks import totals
from rt_platform.contract.interpretation import interpret
from rt_platform.contract.lookalikes import lookalikes, respelt_from_roster
from rt_platform.contract.set_aside import parts_set_aside, rows_set_aside
from rt_platform.contract.tables import (
    ATTEMPTS,
    FILES,
    HELD,
    OTHER_YEAR_LEVEL,
    PARTS_SET_ASIDE,
    PLACE,
    RESPONSES,
    SET_ASIDE,
    STUDENTS,
    TIME_FAULTS,
)

logger = logging.getLogger(__name__)


def build_responses(
    files: Sequence[SourceFile], policy: Policy, withdrawn: Withdrawn, roster: Roster = NO_ROSTER
) -> Result:
    """The tables of `responses` for any of a term's files, and the evidence for its rules."""
    wanted, entries = Wanted.of("responses", policy), policy.responses.files_set_aside
    logger.info("Reading %d files", len(files))
    delivery = read_files(files, wanted, passed_over=entries)
    found = rows_set_aside(files, entries, wanted)
    aside = {name: (entries[listed], places) for listed, name, places in found}
    return responses_from(delivery, policy, withdrawn, roster, aside)


def responses_from(
    delivery: Delivery,
    policy: Policy,
    withdrawn: Withdrawn,
    roster: Roster,
    aside: Mapping[str, tuple[SetAside, pd.DataFrame]] | None = None,
) -> Result:
    """The same, from files that have been read."""
    aside, delivered = aside or {}, delivery.rows
    term = next(iter([*delivery.headers, *aside]), "").partition("/")[0]
    is_withdrawn = _rows_of(delivered, withdrawn)
    consenting = _without(delivered, is_withdrawn)
    rows, judged = interpret(consenting, delivery, policy)
    placed = with_schools(rows, roster)
    placed = placed.assign(class_id=classes(placed, roster))
    has_classes = _has_classes(roster.current) or _has_classes(placed)
    is_aside, parts = parts_set_aside(placed, consenting, policy, term, has_classes=has_classes)
    parts_aside = placed[is_aside]
    rows, judged, placed = (_without(each, is_aside) for each in (rows, judged, placed))

    rows, repeated, attempts = _compare_rows(rows, judged["attempt"].fillna(1), policy)
    misplaced = held.in_other_year_level(rows, roster)
    is_misplaced = rows["student_id"].isin(misplaced["student_id"]) & rows["skipped_as"].isna()
    headers = {name: delivery.headers[name] for name in distinct(rows["source_file"])}
    evidence = {
        "rows": judged.assign(**repeats.first_of_student(rows)),
        "repeats": repeated,
        "roster_counts": beside_roster(rows, roster),
        "year_levels_named": year_levels_named(rows, headers, policy),
        "lookalikes": lookalikes(judged, roster, policy, term),
        "respelt": respelt_from_roster(rows, roster, policy, term),
        "misplaced": misplaced,
    }
    rows = rows.assign(
        school_id=placed["school_id"],
        skipped_as=rows["skipped_as"]
        .cat.add_categories(OTHER_YEAR_LEVEL)
        .mask(is_misplaced, OTHER_YEAR_LEVEL),
    )
    counts = ~rows["skipped_as"].isin(["superseded", OTHER_YEAR_LEVEL]).to_numpy()
    students = repeats.students(rows, counts, policy.responses.subgroups)

    files_aside = [places.assign(source_file=name) for name, (_, places) in aside.items()]
    answers_aside = parts_aside[parts_aside["score"].notna()]
    waiting = held.set_aside([answers_aside, *files_aside], students, roster, policy, withdrawn)
    blanked = [delivered.loc[is_withdrawn, PLACE].assign(skipped_as="withdrawn")]
    blanked += [delivery.not_kept.assign(skipped_as="not_kept")]
    blanked += [
        each.filter(PLACE).assign(skipped_as=SET_ASIDE) for each in (parts_aside, *files_aside)
    ]
    rows = _with_blanked(rows, pd.concat(blanked))
    listing = _listing(delivery, rows, {name: entry for name, (entry, _) in aside.items()})
    evidence["files"] = _file_evidence(listing, delivery, judged)
    evidence["totals"] = totals(
        len(delivered) + len(delivery.not_kept), len(rows) - sum(map(len, files_aside))
    )
    evidence["parts_set_aside"] = parts
    tables = {
        RESPONSES.name: rows,
        STUDENTS.name: students,
        FILES.name: listing,
        PARTS_SET_ASIDE.name: parts,
        HELD.name: pd.concat([misplaced, waiting]).drop_duplicates("student_id"),
        ATTEMPTS.name: attempts,
    }
    notes: dict[str, str | int | float] = {
        "files": len(listing),
        "students": len(students),
        **roster.notes,
    }
    return Result(tables, evidence=evidence, notes=notes)


def classes(rows: pd.DataFrame, roster: Roster) -> pd.Series:
    """Each row's class: the roster's, or else the export's, if class_id is among its subgroups."""
    if not _has_classes(roster.current):
        return rows.get("class_id", pd.Series(np.nan, rows.index, "category"))
    enrolled = roster.current.set_index("student_id")["class_id"]
    return recode(rows["student_id"], lambda ids: ids.map(enrolled).astype("string"))


def _has_classes(rows: pd.DataFrame) -> bool:
    return "class_id" in rows and bool(rows["class_id"].notna().any())


def _rows_of(rows: pd.DataFrame, withdrawn: Withdrawn) -> np.ndarray:
    ids = rows["student_id"]
    return spread(np.asarray(withdrawn(distinct(ids)), dtype=bool), ids, False)


def _without(rows: pd.DataFrame, dropped: np.ndarray) -> pd.DataFrame:
    if not dropped.any():
        return rows
    rows = rows[~dropped].reset_index(drop=True)
    return rows.assign(**{name: in_use(rows[name]) for name in rows.select_dtypes("category")})


def _compare_rows(
    rows: pd.DataFrame, attempt: pd.Series, policy: Policy
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Mark the rows that give way. Then come the repeated rows, and responses.attempts."""
    has_resits = len(attempt) and attempt.min() < attempt.max()
    keys = rows[list(repeats.RESPONSE)]
    keys = keys.assign(attempt=attempt.astype("category")) if has_resits else keys
    original = repeats.first_rows(keys, list(keys))
    skips = {"duplicate": original != np.arange(len(rows))}
    attempts = pd.DataFrame(columns=ATTEMPTS.column_names)
    if has_resits:
        share = policy.bands.cut_short_share
        skips["superseded"], attempts = resits.superseded(rows, attempt, skips["duplicate"], share)
    time_faults = {fault: rows["time_fault"] == fault for fault in TIME_FAULTS}
    time_faults["repeat_differs"] = repeats.differs(rows["rt_sec"], rows["rt_sec"].iloc[original])
    marked = rows.assign(
        time_fault=first_that_applies(time_faults, rows.index),
        skipped_as=first_that_applies(skips, rows.index),
    )
    repeat = np.flatnonzero(skips["duplicate"])
    return marked, repeats.beside_originals(rows, repeat, original[repeat]), attempts


def _with_blanked(rows: pd.DataFrame, blanked: pd.DataFrame) -> pd.DataFrame:
    """Add rows that have only a place and a reason."""
    if blanked.empty:
        return rows
    given = {
        name: union_categoricals([_coded(rows[name]), _coded(blanked[name])], sort_categories=True)
        for name in ("source_file", "source_column", "skipped_as")
    }
    numbers = np.concatenate([rows["source_row"], blanked["source_row"]])
    longer = rows.reset_index(drop=True).reindex(pd.RangeIndex(len(numbers)))
    return longer.assign(**given, source_row=numbers)


def _coded(column: pd.Series) -> pd.Series:
    return recode(column, lambda texts: texts)


def _listing(delivery: Delivery, rows: pd.DataFrame, aside: Mapping[str, SetAside]) -> pd.DataFrame:
    names = pd.Series(sorted({*delivery.headers, *aside}), dtype=str)
    counts = rows["source_file"].value_counts().to_dict()
    return pd.DataFrame(
        {
            "source_file": names,
            "n_rows": [counts.get(name, 0) for name in names],
            "set_aside_reason": names.map({name: each.reason for name, each in aside.items()}),
            "approved_by": names.map({name: each.approved_by for name, each in aside.items()}),
        }
    )


def _file_evidence(listing: pd.DataFrame, delivery: Delivery, judged: pd.DataFrame) -> pd.DataFrame:
    n_scores = judged["score_cell"].notna().groupby(judged["source_file"], observed=True).sum()
    files = listing["source_file"]
    unfound = files.map(delivery.unfound.set_index("source_file")["unfound"]).astype("str")
    return listing.assign(
        is_ended=~files.isin(delivery.unended),
        unfound=unfound,
        finds_practice=~unfound.str.contains("is_practice"),
        n_scores=files.map(n_scores.to_dict()).astype(float),
    )
