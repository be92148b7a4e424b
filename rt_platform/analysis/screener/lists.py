"""Each school's children in a term."""

import pandas as pd

from rt_platform.achievement import tables as issued
from rt_platform.achievement.tables import AT_RISK
from rt_platform.analysis.screener import list_tables as listed
from rt_platform.base.inputs.cells import loose_ids, spelt_as
from rt_platform.base.inputs.coded import is_among
from rt_platform.base.inputs.schools import one_spelling

FEWEST_ELSEWHERE = 10  # children; with fewer, their share says little and shows too much
_STATUS_OF_REASON = {
    **dict.fromkeys([issued.SIT_AGAIN, "rare_probes_only", "form_without_cuts"], listed.SIT_AGAIN),
    **dict.fromkeys([*issued.HELD, *listed.TOO_FEW], listed.HELD),
}


def school_lists(bands: pd.DataFrame, roster: pd.DataFrame, unread: pd.Series) -> pd.DataFrame:
    """Everyone who sat, is held or was enrolled in the term, at the school that they were in.

    `roster` places each child in the term. It outranks the export for those who were enrolled
    then. A school that an `unread` file is named for has its children with no result held.
    """
    screened, placed = bands.set_index("student_id"), roster.set_index("student_id")
    ids = screened.index.union(placed.index[placed["is_enrolled"].astype(bool)])
    screened, placed = screened.reindex(ids), placed.reindex(ids)
    enrolled_at = placed["school_id"].where(placed["is_enrolled"].eq(True))
    schools = enrolled_at.fillna(screened["school_id"]).fillna(placed["school_id"])
    schools = one_spelling(schools, roster["school_id"])
    placed = placed.where(placed["school_id"] == schools)
    is_held = loose_ids(schools).isin(loose_ids(unread)) & screened["reason"].isna()
    has_band = screened["band"].notna()
    status = screened["reason"].map(_STATUS_OF_REASON).astype("str").fillna(listed.NOT_ASSESSED)
    status = status.mask(is_held, listed.HELD).mask(has_band, listed.BANDED)
    return screened.assign(
        school_id=schools,
        # A band is of the year level that the child sat with.
        year_level=screened["year_level"].fillna(placed["year_level"]),
        class_id=placed["class_id"],
        region=placed["region"].groupby(schools).transform("first"),
        status=status,
        band_source=screened["band_source"].where(has_band),
        on_roster=is_among(ids.to_series(), roster["student_id"]) if len(roster) else None,
        not_assessed=status == listed.NOT_ASSESSED,
        **dict.fromkeys(["second_look", *listed.PROFILE_COLUMNS]),
    ).reset_index()


def with_history(rows: pd.DataFrame, earlier: pd.DataFrame) -> pd.DataFrame:
    """Add `band_before` and `terms_at_risk`, from the lists of every earlier term."""
    sittings = earlier.dropna(subset="band").sort_values("term", ascending=False)
    child, ids = sittings["student_id"], rows["student_id"]
    run = sittings["band"].isin(AT_RISK).groupby(child).cummin().groupby(child).sum()
    terms_at_risk = (ids.map(run).fillna(0) + 1) * rows["band"].isin(AT_RISK)
    return rows.assign(
        band_before=ids.map(sittings.drop_duplicates("student_id").set_index("student_id")["band"]),
        terms_at_risk=terms_at_risk.where(rows["band"].notna()),
    )


def like_children(rows: pd.DataFrame) -> pd.DataFrame:
    """For each term and school: of its `n` children who were at risk before and have a band now,
    how many `still` are, and how many would be `expected`, with its `sd`, at other schools' rates.

    Like children have the same year level and earlier band. Where too few of them are elsewhere,
    nothing is expected.
    """
    before = rows[rows["band_before"].isin(AT_RISK) & rows["band"].notna()]
    alike, school = ["term", "year_level", "band_before"], ["term", "school_id"]
    own = (
        before.assign(still=before["band"].isin(AT_RISK))
        .groupby([*alike, "school_id"], dropna=False)["still"]
        .agg(n="size", still="sum")
    )
    others = own.groupby(alike).transform("sum") - own
    rate = (others["still"] / others["n"]).where(others["n"] >= FEWEST_ELSEWHERE)
    # The others' rate is an estimate too.
    variance = own["n"] * rate * (1 - rate) * (1 + own["n"] / others["n"])
    parts = own.assign(expected=own["n"] * rate, variance=variance)
    sums = parts.groupby(school, dropna=False).sum(skipna=False)
    return sums.assign(sd=sums.pop("variance") ** 0.5).reset_index()


def unscreened(bands: pd.DataFrame, roster: pd.DataFrame) -> pd.DataFrame:
    """The roster's rows that no band has, each beside any like id that the roster lacks."""
    screened, listed_ids = bands["student_id"], roster["student_id"]
    strangers, rows = (
        screened[~is_among(screened, listed_ids)],
        roster[~is_among(listed_ids, screened)],
    )
    return rows.assign(screened_as=spelt_as(rows["student_id"], strangers))
