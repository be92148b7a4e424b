"""Who a model is fitted on, and who keeps the scores that a frozen calibration gave them."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from rt_platform.base.schema.columns import PERSON
from rt_platform.base.schema.table import Column
from rt_platform.sampling.strata import stratified_sample

SAMPLER, SCORER = "sampler", "scorer"

# For a persons table's `extra` columns.
ESTIMATED_BY = Column(
    "estimated_by",
    "text",
    "sampler: from the fit's own draws. scorer: from a sample's calibration, or a frozen one.",
    allowed=(SAMPLER, SCORER),
)
ROWS_DIGEST = Column(
    "rows_digest", "integer", "A hash of the child's responses; it changes when they do."
)


def calibration_rows(rows: pd.DataFrame, max_persons: int) -> pd.DataFrame:
    """All the rows, or past `max_persons` those of a sample stratified by school and term.

    A family that the sample misses brings in its own children, so that they can be scored.
    """
    person = rows.groupby(PERSON, observed=True).ngroup().to_numpy()
    first_rows = np.unique(person, return_index=True)[1]
    if len(first_rows) <= max_persons:
        return rows
    persons = rows.iloc[first_rows].reindex(columns=[*PERSON, "school_id"])
    chosen = stratified_sample(persons, max_persons)
    missed = ~rows["family"].isin(rows["family"][chosen[person]].unique())
    others = np.unique(person[missed])
    chosen[others] = stratified_sample(persons.iloc[others], max_persons // 10)
    return rows[chosen[person]]


def person_digests(rows: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """student_id, term and rows_digest: a hash of these columns, whatever the rows' order."""
    # 40 bits a row, so that a sum stays exact in a spreadsheet.
    hashes = pd.util.hash_pandas_object(rows[list(columns)], index=False).to_numpy() >> 24
    keyed = rows[PERSON].assign(rows_digest=hashes.astype(np.int64))
    digests = keyed.groupby(PERSON, observed=True, as_index=False)["rows_digest"].sum()
    return digests.astype(dict.fromkeys(PERSON, str))


def keep_scored(
    rows: pd.DataFrame,
    columns: Sequence[str],
    earlier: pd.DataFrame,
    score: Callable[[pd.DataFrame], pd.DataFrame],
) -> pd.DataFrame:
    """`earlier` estimates where those `columns` are unchanged; `score(rows)` for the rest."""
    digests = person_digests(rows, columns)
    kept = earlier.merge(digests)
    scored = pd.MultiIndex.from_frame(rows[PERSON]).isin(pd.MultiIndex.from_frame(kept[PERSON]))
    if scored.all():
        return kept
    new = score(rows[~scored]).assign(estimated_by=SCORER).merge(digests, on=PERSON)
    return pd.concat([kept, new], ignore_index=True)
