"""What several outcome assets read, and the form of their results."""

import pandas as pd

from rt_platform.base.schema.result import Result
from rt_platform.engine.graph.recipe import Read
from rt_platform.outcomes.patterns import RECORD
from rt_platform.outcomes.tables.columns import PACKS

STUDENT = ("student_id", "school_id", "year_level")
RECORDS = (*STUDENT, "pat_type", "scale_score", "percentile", "tested_on", "gated")
GATED_RECORDS = Read("outcome_evidence.pat", ("student_id", *RECORD))
ELIGIBILITY_REASONS = Read("outcome_eligibility", ("student_id", "reason"))


def both_packs(*columns: str) -> tuple[Read, ...]:
    return tuple(Read(f"outcome_pack_{pack.lower()}", columns) for pack in PACKS)


def pat_types_of(records: pd.DataFrame) -> pd.DataFrame:
    return records[["pat_type"]].drop_duplicates()


def result_of(
    asset: str,
    table: pd.DataFrame,
    parts: dict[str, pd.DataFrame],
    notes: dict[str, str | int] | None = None,
    **evidence: pd.DataFrame,
) -> Result:
    tables = {asset: table, **{f"{asset}.{part}": rows for part, rows in parts.items()}}
    return Result(tables, evidence=evidence, notes=notes or {})
