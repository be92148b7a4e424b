"""From a term's files to its responses. No fault in a time can block or change the rest."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from rt_platform.base.inputs.coded import distinct, first_that_applies, in_use, recode, spread
from rt_platform.base.inputs.delimited import ends_in_mid_line
from rt_platform.base.inputs.delivery import Delivery, read_files
from rt_platform.base.inputs.header import Wanted
from rt_platform.base.inputs.inbox import SourceFile, Withdrawn
from rt_platform.base.policy.deliveries import OPTIONAL_RESPONSE_COLUMNS, RESPONSE_COLUMNS
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.result import Result
from rt_platform.contract import repeats
from rt_platform.contract.cross_checks import totals
from rt_platform.contract.interpretation import interpret
from rt_platform.contract.set_aside import rows_set_aside
from rt_platform.contract.tables import FILES, PLACE, RESPONSES, STUDENTS, TIME_FAULTS

logger = logging.getLogger(__name__)


def build_responses(files: Sequence[SourceFile], policy: Policy, withdrawn: Withdrawn) -> Result:
    """The tables of `responses` for any of a term's files, and the evidence for its rules."""
    settings = policy.responses
    optional = (*OPTIONAL_RESPONSE_COLUMNS, *settings.subgroups)
    wanted = Wanted(settings, "responses", RESPONSE_COLUMNS, optional, forgiven=("rt",))
    aside = {entry.file for entry in settings.set_aside}
    logger.info("Reading %d files", len(files))
    used = [file for file in files if file.name not in aside]
    delivery = read_files(used, wanted)

    is_withdrawn = _rows_of(delivery.rows, withdrawn)
    kept = _without(delivery.rows, is_withdrawn)
    rows, judged = interpret(kept, delivery.lacking.get("rt", []), policy)
    rows, judged = _compare_rows(rows, judged)
    students = repeats.students(rows, settings.subgroups)

    blanked = [delivery.rows.loc[is_withdrawn, PLACE].assign(skipped_as="withdrawn")]
    blanked += [
        rows_set_aside(file, wanted).assign(skipped_as="set_aside")
        for file in files
        if file.name in aside
    ]
    rows = _with_blanked(rows, pd.concat(blanked))
    listing = _listing(files, rows, policy)
    return Result(
        {RESPONSES.name: rows, STUDENTS.name: students, FILES.name: listing},
        evidence={
            "rows": judged,
            "files": _file_evidence(listing, used, delivery, policy),
            "totals": totals(len(delivery.rows), int(rows["skipped_as"].ne("set_aside").sum())),
        },
        notes={"files": len(files), "students": len(students)},
    )


def redact(tables: Mapping[str, pd.DataFrame], withdrawn: Withdrawn) -> dict[str, pd.DataFrame]:
    """The tables of `responses` as they would be had these students withdrawn before the build."""
    rows, students = tables[RESPONSES.name], tables[STUDENTS.name]
    gone = _rows_of(rows, withdrawn)
    blanked = rows.loc[gone, PLACE].assign(skipped_as="withdrawn")
    return {
        **tables,
        RESPONSES.name: _with_blanked(_without(rows, gone), blanked),
        STUDENTS.name: _without(students, _rows_of(students, withdrawn)),
    }


def _rows_of(rows: pd.DataFrame, withdrawn: Withdrawn) -> np.ndarray:
    ids = rows["student_id"]
    return spread(np.asarray(withdrawn(distinct(ids)), dtype=bool), ids, False)


def _without(rows: pd.DataFrame, dropped: np.ndarray) -> pd.DataFrame:
    if not dropped.any():
        return rows
    rows = rows[~dropped].reset_index(drop=True)
    return rows.assign(**{name: in_use(rows[name]) for name in rows.select_dtypes("category")})


def _compare_rows(rows: pd.DataFrame, judged: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Mark the duplicates, and set beside each judged row the earlier ones that it must match."""
    original = repeats.first_rows(rows, repeats.RESPONSE)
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
        skipped_as=first_that_applies({"duplicate": original != np.arange(len(rows))}, rows.index),
    )
    return marked, judged


def _with_blanked(rows: pd.DataFrame, blanked: pd.DataFrame) -> pd.DataFrame:
    """Add rows that have only a file, a row number and a reason."""
    if blanked.empty:
        return rows
    given = {
        name: union_categoricals([_coded(rows[name]), _coded(blanked[name])], sort_categories=True)
        for name in ("source_file", "skipped_as")
    }
    numbers = np.concatenate([rows["source_row"], blanked["source_row"]])
    longer = rows.reset_index(drop=True).reindex(pd.RangeIndex(len(numbers)))
    return longer.assign(**given, source_row=numbers)


def _coded(column: pd.Series) -> pd.Series:
    return recode(column, lambda texts: texts)


def _listing(files: Sequence[SourceFile], rows: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    names = pd.Series([file.name for file in files], dtype=str)
    counts = rows["source_file"].value_counts().to_dict()
    entries = policy.responses.set_aside
    return pd.DataFrame(
        {
            "source_file": names,
            "n_rows": [counts.get(name, 0) for name in names],
            "set_aside_reason": names.map({entry.file: entry.reason for entry in entries}),
            "approved_by": names.map({entry.file: entry.approved_by for entry in entries}),
        }
    )


def _file_evidence(
    listing: pd.DataFrame, used: Sequence[SourceFile], delivery: Delivery, policy: Policy
) -> pd.DataFrame:
    unfound: dict[str, list[str]] = {}
    for name in policy.responses.columns.keys() - {"rt"}:
        for file in delivery.lacking.get(name, []):
            unfound.setdefault(file, []).append(name)
    unended = [file.name for file in used if ends_in_mid_line(file)]
    return listing.assign(
        is_ended=~listing["source_file"].isin(unended),
        unfound=listing["source_file"].map({f: ", ".join(sorted(n)) for f, n in unfound.items()}),
    )
