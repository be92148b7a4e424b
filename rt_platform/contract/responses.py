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
from rt_platform.base.policy.deliveries import SetAside
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.result import Result
from rt_platform.contract import repeats, resits
from rt_platform.contract.cross_checks import totals
from rt_platform.contract.interpretation import interpret
from rt_platform.contract.set_aside import rows_set_aside
from rt_platform.contract.tables import FILES, PLACE, RESPONSES, STUDENTS, TIME_FAULTS

logger = logging.getLogger(__name__)


def build_responses(
    files: Sequence[SourceFile], policy: Policy, withdrawn: Withdrawn, roster: Roster = NO_ROSTER
) -> Result:
    """The tables of `responses` for any of a term's files, and the evidence for its rules."""
    wanted = Wanted.of("responses", policy)
    entries = {entry.file: entry for entry in policy.responses.set_aside}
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
    is_withdrawn = _rows_of(delivered, withdrawn)
    rows, judged = _compare_rows(*interpret(_without(delivered, is_withdrawn), delivery, policy))
    evidence = {
        "rows": judged,
        "roster_counts": beside_roster(rows, roster),
        "year_levels_named": year_levels_named(rows, delivery.headers, policy),
    }
    rows = with_schools(rows, roster)
    counted = _without(rows, rows["skipped_as"].eq("superseded").to_numpy())
    students = repeats.students(counted, policy.responses.subgroups)

    blanked = [delivered.loc[is_withdrawn, PLACE].assign(skipped_as="withdrawn")]
    blanked += [
        places.assign(source_file=name, skipped_as="set_aside")
        for name, (_, places) in aside.items()
    ]
    rows = _with_blanked(rows, pd.concat(blanked))
    listing = _listing(delivery, rows, {name: entry for name, (entry, _) in aside.items()})
    evidence["files"] = _file_evidence(listing, delivery, judged)
    evidence["totals"] = totals(len(delivered), int(rows["skipped_as"].ne("set_aside").sum()))
    return Result(
        {RESPONSES.name: rows, STUDENTS.name: students, FILES.name: listing},
        evidence=evidence,
        notes={"files": len(listing), "students": len(students), **roster.notes},
    )


def _rows_of(rows: pd.DataFrame, withdrawn: Withdrawn) -> np.ndarray:
    ids = rows["student_id"]
    return spread(np.asarray(withdrawn(distinct(ids)), dtype=bool), ids, False)


def _without(rows: pd.DataFrame, dropped: np.ndarray) -> pd.DataFrame:
    if not dropped.any():
        return rows
    rows = rows[~dropped].reset_index(drop=True)
    return rows.assign(**{name: in_use(rows[name]) for name in rows.select_dtypes("category")})


def _compare_rows(rows: pd.DataFrame, judged: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Mark the rows that give way, and set beside each judged row those that it must match."""
    attempt = judged["attempt"].fillna(1)
    has_resits = len(attempt) and attempt.min() < attempt.max()
    keys = rows[list(repeats.RESPONSE)]
    keys = keys.assign(attempt=attempt.astype("category")) if has_resits else keys
    original = repeats.first_rows(keys, list(keys))
    skips = {"duplicate": original != np.arange(len(rows))}
    if has_resits:
        skips["superseded"] = resits.superseded(rows, attempt, skips["duplicate"])
    student = repeats.first_rows(rows, ["student_id"])
    lookalike = repeats.lookalike_rows(rows)
    answer = pd.util.hash_pandas_object(rows[list(repeats.ANSWER)], index=False).to_numpy()
    judged = judged.assign(
        answer=answer,
        original_answer=answer[original],
        differs_in=repeats.first_difference(rows, original),
        student_year_level=rows["year_level"].array[student],
        lookalike_id=rows["student_id"].array[lookalike],
    )
    for name, places in {"original": original, "student": student, "lookalike": lookalike}.items():
        judged[f"{name}_file"] = rows["source_file"].array[places]
        judged[f"{name}_row"] = rows["source_row"].array[places]

    time_faults = {fault: rows["time_fault"] == fault for fault in TIME_FAULTS}
    time_faults["repeat_differs"] = repeats.differs(rows["rt_sec"], original)
    marked = rows.assign(
        time_fault=first_that_applies(time_faults, rows.index),
        skipped_as=first_that_applies(skips, rows.index),
    )
    return marked, judged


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
    unfound = {
        file: ", ".join(sorted(lacking))
        for file, header in delivery.headers.items()
        if (lacking := header.wanted.layout.columns.keys() - {"rt", *header.held, *header.values})
    }
    n_scores = judged["score_cell"].notna().groupby(judged["source_file"], observed=True).sum()
    files = listing["source_file"]
    return listing.assign(
        is_ended=~files.isin(delivery.unended),
        unfound=files.map(unfound),
        n_scores=files.map(n_scores.to_dict()).astype(float),
    )
