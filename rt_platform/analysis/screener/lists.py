"""Each school's children in a term, and those whose band deserves a second look."""

import pandas as pd

from rt_platform.achievement.tables import AT_RISK
from rt_platform.analysis.screener.list_tables import BANDED, FROM_M0, HELD, NOT_ASSESSED, SIT_AGAIN
from rt_platform.base.inputs.cells import loose_ids

FEWEST_LIKE_CHILDREN = 10  # elsewhere; with fewer, their share says little and shows too much


def school_lists(
    bands: pd.DataFrame, enrolled: pd.DataFrame, roster: pd.DataFrame, held: pd.DataFrame
) -> pd.DataFrame:
    """Everyone who was screened, or `enrolled` in the term. The roster outranks the export.

    A row of `held` with a school and no id stands for all that school's children with no result.
    """
    screened, placed = bands.set_index("student_id"), enrolled.set_index("student_id")
    waiting = held.dropna(subset="student_id").drop_duplicates("student_id").set_index("student_id")
    ids = screened.index.union(placed.index)
    screened, placed = screened.reindex(ids), placed.reindex(ids)
    schools = one_spelling(placed["school_id"].fillna(screened["school_id"]), placed["school_id"])
    held_whole = loose_ids(held.loc[held["student_id"].isna(), "school_id"].dropna())
    is_held = ids.isin(waiting.index) | (
        loose_ids(schools).isin(held_whole) & screened["reason"].isna()
    )
    has_band = screened["band"].notna()
    status = pd.Series(NOT_ASSESSED, ids).case_when(
        [(has_band, BANDED), (is_held, HELD), (screened["reason"] == SIT_AGAIN, SIT_AGAIN)]
    )
    return screened.assign(
        school_id=schools,
        # A band is of the year level that the child sat with.
        year_level=screened["year_level"].fillna(placed["year_level"]),
        class_id=placed["class_id"],
        region=placed["region"].groupby(schools).transform("first"),
        status=status,
        band_source=pd.Series(FROM_M0, ids).where(has_band),
        on_roster=ids.isin(roster["student_id"]) if len(roster) else None,
        not_assessed=(status == NOT_ASSESSED) & ~(screened["n_scorable"] > 0),
        second_look=None,
    ).reset_index()


def one_spelling(schools: pd.Series, preferred: pd.Series) -> pd.Series:
    """Give schools that differ only in case or leading zeros their commonest preferred spelling."""
    counts = pd.concat(
        [
            s.value_counts().sort_index().sort_values(ascending=False, kind="stable")
            for s in (preferred, schools)
        ]
    )
    spellings = pd.Series(counts.index, counts.index, dtype="str").drop_duplicates()
    return schools.map(spellings.groupby(loose_ids(spellings)).transform("first")).astype("str")


def with_history(listed: pd.DataFrame, earlier: pd.DataFrame) -> pd.DataFrame:
    """Add `band_before` and `terms_at_risk`, from the lists of every earlier term."""
    sittings = earlier.dropna(subset="band").sort_values("term", ascending=False)
    child, ids = sittings["student_id"], listed["student_id"]
    run = sittings["band"].isin(AT_RISK).groupby(child).cummin().groupby(child).sum()
    terms_at_risk = (ids.map(run).fillna(0) + 1) * listed["band"].isin(AT_RISK)
    return listed.assign(
        band_before=ids.map(sittings.drop_duplicates("student_id").set_index("student_id")["band"]),
        terms_at_risk=terms_at_risk.where(listed["band"].notna()),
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
    rate = (others["still"] / others["n"]).where(others["n"] >= FEWEST_LIKE_CHILDREN)
    # The others' rate is an estimate too.
    variance = own["n"] * rate * (1 - rate) * (1 + own["n"] / others["n"])
    parts = own.assign(expected=own["n"] * rate, variance=variance)
    sums = parts.groupby(school, dropna=False).sum(skipna=False)
    return sums.assign(sd=sums.pop("variance") ** 0.5).reset_index()


def unscreened(bands: pd.DataFrame, roster: pd.DataFrame) -> pd.DataFrame:
    """The roster's rows that no band has, each beside any like id that the roster lacks."""
    strangers = bands.loc[~bands["student_id"].isin(roster["student_id"]), "student_id"]
    rows = roster[~roster["student_id"].isin(bands["student_id"])]
    spellings = dict(zip(loose_ids(strangers), strangers, strict=True))
    return rows.assign(screened_as=loose_ids(rows["student_id"]).map(spellings))


def second_looks(children: pd.DataFrame, probability: float) -> pd.Series:
    """Whether A2 is this sure that a child lies on the other side of the term's at-risk line.

    The line is the θ under which, by their posteriors, as many children lie as are at risk.
    """
    from scipy.optimize import brentq
    from scipy.special import ndtr

    at_risk = children["band"].isin(AT_RISK)
    if at_risk.nunique() < 2:
        return pd.Series(False, children.index)
    mean, sd = children["theta"], children["theta_sd"]
    ends = (mean - 8 * sd).min(), (mean + 8 * sd).max()
    line = brentq(lambda theta: ndtr((theta - mean) / sd).mean() - at_risk.mean(), *ends)
    below = ndtr((line - mean) / sd)
    return below.mask(at_risk, 1 - below) >= probability
