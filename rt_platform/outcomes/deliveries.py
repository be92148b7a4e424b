"""From delivered files to PAT records, teacher ratings and a roster.

Each delivered row is kept, or is in the ledger with one reason, or blocks the delivery.
"""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from rt_platform.base.inputs.captions import beside_captions, year_levels_named
from rt_platform.base.inputs.cells import beside_cells, dates, labelled, names, numbers, percentiles
from rt_platform.base.inputs.coded import holds, matches
from rt_platform.base.inputs.delivery import Delivery
from rt_platform.base.inputs.enrolments import NO_ROSTER, Roster, beside_roster
from rt_platform.base.inputs.inbox import Withdrawn
from rt_platform.base.inputs.schools import one_spelling
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.names import plain
from rt_platform.base.policy.outcomes import MISSING_TYPE
from rt_platform.base.schema.columns import ORIGIN
from rt_platform.base.schema.result import Result
from rt_platform.outcomes.mentions import place
from rt_platform.outcomes.norms import distance_days, stated_norms
from rt_platform.outcomes.tables.deliveries import (
    DUPLICATE,
    NO_RESULT,
    NOT_KEPT,
    OTHER_YEAR_LEVEL,
    SUPERSEDED,
    WITHDRAWN,
)
from rt_platform.outcomes.type_gate import included_types

STUDENT = ["student_id", "school_id", "year_level"]
FRAME = ["pat_type", "year_level"]
MIN_IN_A_FRAME = 3  # fewer could all truly be at the first percentile
Gone = dict[str, pd.DataFrame]  # by reason, the rows that are never judged


def pat_records(
    delivery: Delivery, year: str, policy: Policy, withdrawn: Withdrawn, enrolled: Roster
) -> Result:
    cells, gone = _consenting(delivery, withdrawn)
    score, se = (numbers(cells, column, delivery.layouts) for column in ("scale_score", "se"))
    percentile = percentiles(cells, "percentile", delivery.layouts)
    tested_on = dates(cells["tested_on"]).values
    spellings = {name: each.aliases for name, each in policy.outcomes.pat_types.items()}
    pat_type = names(cells["pat_type"], {**spellings, MISSING_TYPE: []})
    rows = _identified(cells, policy, enrolled).assign(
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
    made = _accounted("pat_records", rows, gone, {NO_RESULT: blank}, sitting, rows)
    return _with_evidence(
        made,
        enrolled,
        results=judged[~blank],
        percentile_scales=_percentile_scales(judged[~blank]),
        **_file_evidence(rows, blank, delivery, policy, enrolled),
        pat_types_named=beside_captions(rows, "pat_type", delivery.headers, spellings),
    )


def _percentile_scales(rows: pd.DataFrame) -> pd.DataFrame:
    """Each file's highest percentile in each frame, and whether 1 or less would be a fault.

    One file may be of a few children who are all at the floor, so its sign is a fraction.
    """
    rows = rows.dropna(subset=["percentile", *FRAME])
    is_fraction = (rows["percentile"] % 1 > 0) & ~matches(rows["percentile_cell"], "[<≤].*")
    frames = rows.groupby(FRAME)["percentile"]
    is_flat = (frames.transform("max") <= 1) & (frames.transform("size") >= MIN_IN_A_FRAME)
    files = rows.assign(is_telling=is_fraction | is_flat).groupby(["source_file", *FRAME])
    return files.agg(highest=("percentile", "max"), is_telling=("is_telling", "any")).reset_index()


def teacher_ratings(
    delivery: Delivery, year: str, policy: Policy, withdrawn: Withdrawn, enrolled: Roster
) -> Result:
    """Of a child's dated ratings the nearest the reference date counts, or the later of two."""
    cells, gone = _consenting(delivery, withdrawn)
    rating = labelled(cells, "rating", delivery.layouts, policy.ratings.labels)
    rated_on = dates(cells["rated_on"])
    rows = _identified(cells, policy, enrolled).assign(
        rating=rating.values, rated_on=rated_on.values
    )
    blank = rating.values.isna() & ~rating.unreadable
    rated = rows[~blank].assign(nearness=-distance_days(rated_on.values[~blank], year, policy))
    # An undated rating could be the nearest, so it leaves the choice to whoever delivered it.
    is_dated = rated["rated_on"].notna().groupby(rated["student_id"], dropna=False).transform("all")
    gives_way = _outranked(rated[is_dated], ["nearness", "rated_on"], rows.index)
    left_out = {NO_RESULT: blank, SUPERSEDED: gives_way}
    return _with_evidence(
        _accounted("teacher_ratings", rows, gone, left_out, ["student_id"], rows[~gives_way]),
        enrolled,
        results=rows.assign(**beside_cells(cells, rating=rating, rated_on=rated_on)),
        **_file_evidence(rows, blank, delivery, policy, enrolled),
    )


def roster(delivery: Delivery, year: str, policy: Policy, withdrawn: Withdrawn) -> Result:
    """Each child's enrolments in order, and the latest of them that begins by the year's end."""
    cells, gone = _consenting(delivery, withdrawn)
    is_other = _of_other_year_levels(cells["year_level"], policy)
    cells, gone[OTHER_YEAR_LEVEL] = cells[~is_other], cells[is_other]
    n_others = len(gone[OTHER_YEAR_LEVEL]) + len(gone[NOT_KEPT])
    days = {name: dates(cells[name]) for name in ("enrolled_on", "left_on")}
    texts = ["class_id", "region", *policy.responses.subgroups]
    rows = _identified(cells, policy).assign(
        **{name: cells[name].astype("str") for name in texts}
        | {name: parsed.values for name, parsed in days.items()}
    )
    numbered = rows.assign(enrolment=_enrolment_numbers(rows, policy.roster.in_order_of_enrolment))
    has_begun = ~(rows["enrolled_on"].dt.year > int(year))
    gives_way = _outranked(numbered.assign(begun=has_begun), ["begun", "enrolment"], rows.index)
    made = _accounted("roster", rows, gone, {SUPERSEDED: gives_way}, ["student_id"], rows)
    enrolments = numbered.drop_duplicates(numbered.columns.difference(ORIGIN))
    headers = {plain(cell) for header in delivery.headers.values() for cell in header.cells}
    printed = pd.DataFrame({"header": policy.roster.names}, dtype="str")
    evidence = {
        "repeats": _repeats(enrolments, ["student_id", "enrolment"]),
        "results": rows.assign(**beside_cells(cells, **days)),
        "year_levels_named": year_levels_named(rows, delivery.headers, policy),
        "screened": pd.DataFrame({"n_screened": [len(cells)], "n_others": n_others}),
        "unnumbered": _unnumbered(gone[OTHER_YEAR_LEVEL], rows, policy),
        "headers": delivery.unfound,
        "printed": printed.assign(is_found=printed["header"].map(plain).isin(headers)),
    }
    tables = {**made.tables, "roster.enrolments": enrolments}
    return replace(made, tables=tables, evidence={**made.evidence, **evidence})


def _of_other_year_levels(levels: pd.Series, policy: Policy) -> np.ndarray:
    """Whether each is unknown, and lacks a screened level's number, which `Yr 1` and `1/2` have."""
    spellings = {name: level.aliases for name, level in policy.year_levels.items()}
    listed = " ".join(each for name, aliases in spellings.items() for each in (name, *aliases))
    screened = set(map(int, re.findall(r"\d+", listed)))

    def has_other_numbers(text: str) -> bool:
        return screened.isdisjoint(map(int, re.findall(r"\d+", re.sub(r"\.0+$", "", text))))

    is_unknown = names(levels, spellings).unreadable.to_numpy()
    return is_unknown & holds(levels, lambda texts: texts.map(has_other_numbers))


def _unnumbered(others: pd.DataFrame, rows: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    """A file's first row of each level with no number, such as Kindy or a slip of the keys.

    Beside it are the number of rows like it, and of screened levels that the file lacks.
    """
    worded = others[matches(others["year_level"], r"\D+")].groupby(["source_file", "year_level"])
    first = worded["source_row"].agg(source_row="min", n_alike="size").reset_index()
    n_levels = rows.groupby("source_file")["year_level"].nunique()
    n_found = n_levels.reindex(first["source_file"].astype("str"), fill_value=0).to_numpy()
    return first.assign(n_lacking=len(policy.year_levels) - n_found)


def _enrolment_numbers(rows: pd.DataFrame, by_row: bool) -> pd.Series:
    """By first day, where a blank comes first; then by last day, where it comes last."""
    order = {
        "began": rows["enrolled_on"].fillna(pd.Timestamp.min.ceil("D")),
        "ended": rows["left_on"].fillna(pd.Timestamp.max.floor("D")),
        "row": rows.index if by_row else 0,
    }
    rank = rows.assign(**order).groupby(list(order)).ngroup()
    return rank.groupby(rows["student_id"], dropna=False).rank(method="dense").astype(int)


def _consenting(delivery: Delivery, withdrawn: Withdrawn) -> tuple[pd.DataFrame, Gone]:
    """The rows that may be read, and where the others were."""
    cells = delivery.rows
    gone = np.asarray(withdrawn(cells["student_id"]), dtype=bool)
    return cells[~gone], {WITHDRAWN: cells.loc[gone, ORIGIN], NOT_KEPT: delivery.not_kept}


def _identified(cells: pd.DataFrame, policy: Policy, enrolled: Roster = NO_ROSTER) -> pd.DataFrame:
    """Who and where each row is. An unknown year level becomes blank."""
    spellings = {name: level.aliases for name, level in policy.year_levels.items()}
    rows = cells[[*STUDENT, *ORIGIN]].assign(
        year_level=names(cells["year_level"], spellings).values,
        school_id=one_spelling(cells["school_id"], enrolled.enrolments["school_id"]),
    )
    return rows.astype(dict.fromkeys([*STUDENT, "source_file"], "str"))


def _outranked(rows: pd.DataFrame, by: list[str], index: pd.Index) -> pd.Series:
    """Whether the child has a row that is later in these columns, where a blank comes first."""
    ordered = rows.sort_values(by, na_position="first")
    rank = (~ordered.duplicated(by)).cumsum()
    best = rank.groupby(ordered["student_id"]).transform("max")
    return (rank < best).reindex(index, fill_value=False)


def _accounted(
    asset: str,
    rows: pd.DataFrame,
    gone: Gone,
    reasons: Mapping[str, pd.Series],
    key: list[str],
    named: pd.DataFrame,
) -> Result:
    """The asset's tables, with the rows that each reason marks in the ledger."""
    results = rows[~np.logical_or.reduce(list(reasons.values()))]
    repeated = results.drop(columns=ORIGIN).duplicated()
    kept = results[~repeated]
    left_out = {**gone, **{why: rows[marked] for why, marked in reasons.items()}}
    left_out[DUPLICATE] = results[repeated]
    ledger = pd.concat([part[ORIGIN].assign(reason=why) for why, part in left_out.items()])
    return Result(
        tables={
            asset: kept,
            f"{asset}.excluded": ledger,
            f"{asset}.students": named.drop_duplicates(STUDENT),
        },
        evidence={"students": rows, "repeats": _repeats(kept, key)},
        notes={
            "delivered rows": len(rows) + sum(map(len, gone.values())),
            **{f"excluded as {why}": len(part) for why, part in left_out.items()},
        },
    )


def _with_evidence(made: Result, enrolled: Roster, **frames: pd.DataFrame) -> Result:
    return replace(
        made, evidence={**made.evidence, **frames}, notes={**made.notes, **enrolled.notes}
    )


def _file_evidence(
    rows: pd.DataFrame, blank: pd.Series, delivery: Delivery, policy: Policy, enrolled: Roster
) -> dict[str, pd.DataFrame]:
    files = (~blank).groupby(rows["source_file"]).agg(n_rows="size", n_scores="sum")
    # A file with no rows has no score. One whose children have all withdrawn is not judged.
    empty = sorted(delivery.headers.keys() - set(delivery.rows["source_file"].unique()))
    files = files.reindex([*files.index, *empty], fill_value=0).rename_axis("source_file")
    return {
        "files": files.reset_index(),
        "headers": delivery.unfound,
        "roster_counts": beside_roster(rows, enrolled),
        "year_levels_named": year_levels_named(rows, delivery.headers, policy),
    }


def _repeats(kept: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """Each row beside the first with its key, and the first column in which the two differ."""
    rows = kept.dropna(subset=key)
    first = rows.loc[
        rows.index.to_series().groupby([rows[name] for name in key]).transform("first")
    ]
    first = first.set_axis(rows.index)
    differs = (rows.ne(first) & (rows.notna() | first.notna())).drop(columns=ORIGIN)
    content, first_content = (
        pd.util.hash_pandas_object(each.drop(columns=ORIGIN), index=False) for each in (rows, first)
    )
    return rows[ORIGIN].assign(
        other_place=place(first),
        column=differs.idxmax(axis=1),
        content=content,
        first_content=first_content,
    )
