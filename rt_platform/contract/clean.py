"""Which rows are inside the RT contract, and the one reason why each of the others is not."""

import pandas as pd

from rt_platform.base.inputs.coded import first_that_applies
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.result import Result
from rt_platform.contract.tables import (
    CLEAN,
    CLEAN_RT_ROWS,
    EXCLUDED,
    LEDGER_SUMMARY,
    PLACE,
    REASONS,
    SKIPS,
)

LOST_TIMES = ("missing_rt", "zero_rt")
MIN_ROWS_FOR_A_FILE_MEDIAN = 20
WHOLE_WITHIN_SEC = 1e-9  # a spreadsheet's arithmetic can leave 4.999999999999999


def apply_contract(responses: pd.DataFrame, term: str, policy: Policy) -> Result:
    """The tables of `clean_rt_rows`, and the evidence for its rules."""
    reason = exclusion_reason(responses, term, policy)
    is_clean = reason.isna()
    clean = responses.loc[is_clean, list(CLEAN_RT_ROWS.column_names)]
    if policy.responses.rounding != "exact":
        clean = clean.assign(rt_sec=clean["rt_sec"].round())
    excluded = responses.loc[~is_clean, PLACE].assign(reason=reason[~is_clean].array)
    totals = {"delivered": len(responses), "clean": len(clean), "excluded": len(excluded)}
    timed = responses.loc[_has_timing(responses, "timed", policy), [*PLACE, "time_fault"]]
    return Result(
        {
            CLEAN_RT_ROWS.name: clean,
            EXCLUDED.name: excluded,
            LEDGER_SUMMARY.name: _summary(responses, reason),
        },
        evidence={
            "rows": _with_fractions(responses[[*PLACE, "time_fault", "rt_sec"]]),
            "timed_files": timed.drop_duplicates("source_file"),
            "medians": _medians(responses, is_clean),
            "lost_times": _lost_times(responses, reason),
        },
        notes=totals,
    )


def exclusion_reason(responses: pd.DataFrame, term: str, policy: Policy) -> pd.Series:
    """The first reason that applies to each row; null for a clean row."""
    is_attempted = responses["is_attempted"].to_numpy(dtype=bool, na_value=False)
    applies = {
        **{skip: responses["skipped_as"] == skip for skip in SKIPS},
        "practice": responses["is_practice"].to_numpy(dtype=bool, na_value=False),
        "speed_anchor": _has_timing(responses, "anchor", policy),
        "untimed": _has_timing(responses, "untimed", policy),
        "deferred": _has_timing(responses, "deferred", policy),
        "legacy_form": _is_legacy_form(responses, term, policy),
        "not_scorable": responses["score"].isna() | ~is_attempted,
        "missing_rt": responses["rt_sec"].isna(),
        "zero_rt": responses["rt_sec"] == 0,
    }
    return first_that_applies({reason: applies[reason] for reason in REASONS}, responses.index)


def _has_timing(responses: pd.DataFrame, timing: str, policy: Policy) -> pd.Series:
    return responses["probe"].isin([n for n, p in policy.probes.items() if p.timing == timing])


def _is_legacy_form(responses: pd.DataFrame, term: str, policy: Policy) -> pd.Series:
    found = pd.Series(False, responses.index)
    for form in policy.responses.legacy_forms:
        if form.term == term:
            found |= (responses["probe"] == form.probe) & (
                responses["year_level"] == form.year_level
            )
    return found


def _with_fractions(rows: pd.DataFrame) -> pd.DataFrame:
    """Add each time's distance from a whole second. One just over 0 is measured from 1."""
    rt_sec = rows["rt_sec"]
    whole = rt_sec.round().mask(rt_sec.between(0, 1, inclusive="right"), 1)
    return rows.assign(rt_fraction=(rt_sec - whole).abs())


def _summary(responses: pd.DataFrame, reason: pd.Series) -> pd.DataFrame:
    outcome = reason.cat.add_categories(CLEAN).fillna(CLEAN).rename("reason")
    groups = responses.groupby(["year_level", "probe", outcome], observed=True, dropna=False)
    return groups.size().reset_index(name="n_rows")


def _medians(responses: pd.DataFrame, is_clean: pd.Series) -> pd.DataFrame:
    """The median clean time of each probe and of each file, with a row that is typical of it.

    One school's file in the wrong unit would not move its probes' medians.
    """
    rows = responses.loc[is_clean & responses["time_fault"].isna(), ["probe", "rt_sec", *PLACE]]
    found = []
    for column, least in (("probe", 1), ("source_file", MIN_ROWS_FOR_A_FILE_MEDIAN)):
        for name, times in rows.groupby(column, observed=True)["rt_sec"]:
            if len(times) >= least:
                median = times.median()
                typical = (times - median).abs().idxmin()
                subject = name if column == "probe" else "its file"
                found.append([subject, median, *(rows.at[typical, place] for place in PLACE)])
    medians = pd.DataFrame(found, columns=["subject", "median_rt_sec", *PLACE])
    return medians.astype({"median_rt_sec": float})


def _lost_times(responses: pd.DataFrame, reason: pd.Series) -> pd.DataFrame:
    """Each timed probe's share of scorable rows with a zero or missing time, and the first."""
    # A time at fault has a rule of its own.
    is_lost = reason.isin(LOST_TIMES) & responses["time_fault"].isna()
    scorable = reason.isna() | reason.isin(LOST_TIMES)
    groups = is_lost[scorable].groupby(responses.loc[scorable, "probe"], observed=True)
    firsts = responses.loc[groups.idxmax(), ["probe", *PLACE]]
    return firsts.assign(lost_share=groups.mean().to_numpy(dtype=float))
