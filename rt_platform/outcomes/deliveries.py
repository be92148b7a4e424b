"""From delivered files to PAT records, teacher ratings and a roster.

Each delivered row is kept, or is in the ledger with one reason, or blocks the delivery.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from rt_platform.base.inputs.cells import beside_cells, dates, names, numbers
from rt_platform.base.inputs.delivery import read_delivery
from rt_platform.base.inputs.inbox import SourceFile, Withdrawn
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.outcomes import MISSING_TYPE
from rt_platform.base.schema.result import Result
from rt_platform.outcomes.agreement import place
from rt_platform.outcomes.norms import distance_days, stated_norms
from rt_platform.outcomes.tables.deliveries import DUPLICATE, NO_RESULT, WITHDRAWN
from rt_platform.outcomes.type_gate import included_types

STUDENT = ["student_id", "school_id", "year_level"]
ORIGIN = ["source_file", "source_row"]


def pat_records(
    files: Sequence[SourceFile], year: str, policy: Policy, withdrawn: Withdrawn
) -> Result:
    required, optional = [*STUDENT, "scale_score", "tested_on"], ["pat_type", "percentile", "se"]
    cells = read_delivery(files, policy.pat, "pat", required, optional)
    cells, gone = _consenting(cells, withdrawn)
    score, percentile, se = (
        numbers(cells, column, policy.pat) for column in ("scale_score", "percentile", "se")
    )
    tested_on = dates(cells["tested_on"]).values
    spellings = {name: each.aliases for name, each in policy.outcomes.pat_types.items()}
    pat_type = names(cells["pat_type"], {**spellings, MISSING_TYPE: []})
    rows = _identified(cells, policy).assign(
        pat_type=pat_type.values.astype("str").mask(cells["pat_type"].isna(), MISSING_TYPE),
        scale_score=score.values,
        percentile=percentile.values,
        se=se.values.fillna(0),
        tested_on=tested_on,
        gated=lambda rows: rows["pat_type"].isin(included_types(policy)),
    )
    blank = score.values.isna() & ~score.unreadable
    norm = rows[["year_level"]].join(stated_norms(policy), on="year_level")
    norm_z = (score.values - norm["norm_mean"]) / norm["norm_sd"]
    judged = rows.assign(
        **beside_cells(cells, scale_score=score, percentile=percentile, se=se),
        # An excluded type is on another scale, and enters no pack.
        norm_sds=norm_z.abs().where(rows["gated"]),
        distance_days=distance_days(tested_on, year, policy).where(rows["gated"]),
    )
    sitting = ["student_id", "tested_on", "pat_type", "scale_score"]
    return _accounted("pat_records", rows, gone, blank, sitting, judged[~blank])


def teacher_ratings(files: Sequence[SourceFile], policy: Policy, withdrawn: Withdrawn) -> Result:
    cells = read_delivery(files, policy.ratings, "ratings", [*STUDENT, "rating"])
    cells, gone = _consenting(cells, withdrawn)
    rating = numbers(cells, "rating", policy.ratings)
    rows = _identified(cells, policy).assign(rating=rating.values)
    blank = rating.values.isna() & ~rating.unreadable
    judged = rows.assign(**beside_cells(cells, rating=rating))
    return _accounted("teacher_ratings", rows, gone, blank, ["student_id"], judged)


def roster(files: Sequence[SourceFile], policy: Policy, withdrawn: Withdrawn) -> Result:
    subgroups = policy.responses.subgroups
    cells = read_delivery(files, policy.roster, "roster", STUDENT, subgroups)
    cells, gone = _consenting(cells, withdrawn)
    rows = _identified(cells, policy).join(cells[subgroups].astype("str"))
    return _accounted("roster", rows, gone, pd.Series(False, rows.index), ["student_id"], rows)


def redact(tables: Mapping[str, pd.DataFrame], withdrawn: Withdrawn) -> dict[str, pd.DataFrame]:
    """The stored tables of one of these three assets, as a withdrawal leaves them."""
    asset = min(tables, key=len)
    ledger = f"{asset}.excluded"
    redacted = {
        name: rows[~withdrawn(rows["student_id"])]
        for name, rows in tables.items()
        if name != ledger
    }
    gone = tables[asset].drop(redacted[asset].index)[ORIGIN].assign(reason=WITHDRAWN)
    return {**redacted, ledger: pd.concat([tables[ledger], gone], ignore_index=True)}


def _consenting(cells: pd.DataFrame, withdrawn: Withdrawn) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that may be read, and where the others were."""
    gone = np.asarray(withdrawn(cells["student_id"]), dtype=bool)
    return cells[~gone], cells.loc[gone, ORIGIN]


def _identified(cells: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    """Who and where each row is. An unknown year level becomes blank."""
    spellings = {name: level.aliases for name, level in policy.year_levels.items()}
    rows = cells[[*STUDENT, *ORIGIN]].assign(
        year_level=names(cells["year_level"], spellings).values
    )
    return rows.astype(dict.fromkeys([*STUDENT, "source_file"], "str"))


def _accounted(
    asset: str,
    rows: pd.DataFrame,
    gone: pd.DataFrame,
    blank: pd.Series,
    key: list[str],
    judged: pd.DataFrame,
) -> Result:
    """The asset's tables, and the frames that its rules judge."""
    results = rows[~blank]
    repeated = results.drop(columns=ORIGIN).duplicated()
    kept = results[~repeated]
    left_out = {WITHDRAWN: gone, NO_RESULT: rows[blank], DUPLICATE: results[repeated]}
    ledger = pd.concat([part[ORIGIN].assign(reason=why) for why, part in left_out.items()])
    return Result(
        tables={
            asset: kept,
            f"{asset}.excluded": ledger,
            f"{asset}.students": rows.drop_duplicates(STUDENT),
        },
        evidence={"students": rows, "results": judged, "repeats": _repeats(kept, key)},
        notes={
            "delivered rows": len(rows) + len(gone),
            **{f"excluded as {why}": len(part) for why, part in left_out.items()},
        },
    )


def _repeats(kept: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """Each row beside the first with its key, and the first column in which the two differ."""
    rows = kept.dropna(subset=key)
    rows = rows[rows.duplicated(key, keep=False)]
    first = rows.loc[
        rows.index.to_series().groupby([rows[name] for name in key]).transform("first")
    ]
    first = first.set_axis(rows.index)
    differs = (rows.ne(first) & (rows.notna() | first.notna())).drop(columns=ORIGIN)
    return rows[ORIGIN].assign(
        other_place=place(first), column=differs.idxmax(axis=1), agrees=~differs.any(axis=1)
    )
